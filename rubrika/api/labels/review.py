"""Reviewing labels: the articles to look at, and the corrections made."""

from collections.abc import Sequence
from dataclasses import dataclass

from rubrika.api.labels.names import clean_name, existing_names, spelling_key
from rubrika.api.rows import Rows
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.articles.listing import read_articles
from rubrika.storage.articles.record import storable
from rubrika.storage.database import Location, open_store
from rubrika.storage.topics.corrections import Correction as Correction
from rubrika.storage.topics.corrections import list_corrections, write_correction
from rubrika.storage.topics.doubts import find_doubts
from rubrika.storage.topics.model_choice import find_scheme
from rubrika.storage.topics.names import offered_names, scheme_descriptions, shelf_topics
from rubrika.storage.topics.shelves import Shelf, find_article, find_shelves


@dataclass(frozen=True)
class Uncertain:
    article_id: int
    title: str | None
    source: str
    language: str | None
    topic: str
    """Empty where the model was too doubtful to give one."""
    score: float


@dataclass(frozen=True)
class Corrected:
    article_id: int
    topics: list[str]
    """As they were stored."""
    new_topics: list[str]
    """Those of them that did not exist before."""


class CorrectionConflict(RubrikaError):
    """Someone else corrected the article in the meantime. `topics` are its topics now."""

    def __init__(self, article_id: int, topics: list[str]) -> None:
        now = f"has the topics {', '.join(topics)}" if topics else "has no topic"
        super().__init__(
            f"nothing was saved: someone else has corrected article {article_id}, which now {now}"
        )
        self.topics = topics


def correct(
    article_id: int,
    topics: str | Sequence[str],
    *,
    scheme: str | None = None,
    seen: int | None = None,
    db: Location = None,
) -> Corrected:
    """Give an article and its copies topics that outrank the editor's and the model's. None withdraws them.

    With `seen`, the `correction` of the article as it was read, it raises `CorrectionConflict` in place of
    overwriting a different correction made since.
    """
    typed = [name for name in ([topics] if isinstance(topics, str) else topics) if clean_name(name)]
    with open_store(db) as store, store.write() as connection:
        source, language, *_ = find_article(connection, article_id)
        scheme = find_scheme(connection, scheme)
        [article] = read_articles(connection, [article_id], scheme)
        current = [label.topic for label in article.topics]
        offered = offered_names(connection, Shelf(source, language), scheme) if typed else [set()]
        offered[0].update(current)
        names, new = existing_names(typed, offered)
        if scheme and new:
            known = ", ".join(sorted(offered[0])[:30]) + ", …" * (len(offered[0]) > 30)
            raise UsageError(f"the scheme {scheme} has no topic {new[0]!r}; it has {known}")
        if seen not in (None, article.correction) and names != (current if article.correction else []):
            raise CorrectionConflict(article_id, current)
        write_correction(connection, article_id, names, scheme)
    return Corrected(article_id, names, new)


def offered_topics(article_id: int, *, scheme: str | None = None, db: Location = None) -> list[str]:
    """The topics to choose from for an article: the scheme's in its order, else those of its source."""
    with open_store(db) as store, store.read() as connection:
        source, language, *_ = find_article(connection, article_id)
        if scheme := find_scheme(connection, scheme):
            return list(scheme_descriptions(connection, scheme))
        return sorted(
            shelf_topics(connection, Shelf(source, language)), key=lambda name: (spelling_key(name), name)
        )


def corrections(
    source: str | None = None,
    *,
    scheme: str | None = None,
    limit: int | None = 50,
    offset: int = 0,
    db: Location = None,
) -> Rows[Correction]:
    """The corrections made, the latest first. Without `scheme`, those for schemes are among them."""
    with open_store(db) as store, store.read() as connection:
        if source is not None:
            find_shelves(connection, source := storable(source))
        scheme = scheme and find_scheme(connection, scheme)
        return Rows(list_corrections(connection, source, scheme or None, limit, offset), Correction)


def least_certain(
    source: str | None = None,
    *,
    scheme: str | None = None,
    limit: int = 20,
    offset: int = 0,
    after: tuple[float, int] | None = None,
    db: Location = None,
) -> list[Uncertain]:
    """Among the exported articles, the uncorrected ones whose best topic the model is least sure of.

    `after` is the `score` and `article_id` of the last one seen. Corrections do not shift that place.
    """
    with open_store(db) as store, store.read() as connection:
        scheme = find_scheme(connection, scheme)
        if source is not None:
            find_shelves(connection, source := storable(source))
        doubts = find_doubts(connection, source, scheme, offset + limit, after)
        found = []
        for score, article_id, topic in doubts[offset:]:
            source, language, title, _ = find_article(connection, article_id)
            found.append(Uncertain(article_id, title, source, language, topic, score))
    return found
