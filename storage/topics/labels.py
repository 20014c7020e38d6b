"""What a model has still to label, its labels, and users' corrections."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import ColumnElement, Connection, LargeBinary, Row, cast, delete, func, insert, select, update

from rubrika.errors import RubrikaError
from rubrika.storage.articles.record import USER, storable
from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.tables.articles import article_topics, articles, sources
from rubrika.storage.tables.models import labellings

Scored: TypeAlias = Sequence[tuple[str, float]]

_LARGE = 50_000


class Shelf(NamedTuple):
    """A source's articles in one language: what a model learns from, and what it labels."""

    source: str
    language: str | None

    def __str__(self) -> str:
        return f"{self.source} ({self.language or 'unknown language'})"

    @property
    def condition(self) -> ColumnElement[bool]:
        return (articles.c.source == self.source) & (articles.c.language == self.language)


class Batch(NamedTuple):
    ids: Sequence[int]
    revisions: Sequence[int]
    texts: Sequence[bytes | str]


def find_shelves(connection: Connection, source: str | None = None) -> list[Shelf]:
    """The shelves of one source or of all, a source's main one first."""
    names = sorted(connection.scalars(select(sources.c.name)))
    if not names:
        raise RubrikaError("the store has no articles; crawl or import first")
    if source is not None and (source := storable(source)) not in names:
        raise RubrikaError(f"there is no source named {source!r}; the store has {', '.join(names)}")
    shelves = []
    for name in names if source is None else [source]:
        sizes = {
            shelf: count_articles(connection, shelf, most=_LARGE) for shelf in _candidates(connection, name)
        }
        shelves += sorted(filter(sizes.get, sizes), key=lambda shelf: (-sizes[shelf], shelf.language or ""))
    return shelves


def last_revision(connection: Connection) -> int:
    return connection.scalar(select(func.max(articles.c.revision))) or 0


def list_shelves(connection: Connection) -> dict[Shelf, int]:
    """Every shelf with its size."""
    return {shelf: count_articles(connection, shelf) for shelf in find_shelves(connection)}


def _candidates(connection: Connection, source: str) -> Iterator[Shelf]:
    """Each language is one step in the index, where DISTINCT would read all of it."""
    yield Shelf(source, None)
    language, following = "", select(func.min(articles.c.language)).where(articles.c.source == source)
    while language := connection.scalar(following.where(articles.c.language > language)) or "":
        yield Shelf(source, language)


def count_articles(
    connection: Connection, shelf: Shelf, *conditions: ColumnElement[bool], most: int | None = None
) -> int:
    """Counting stops at `most`."""
    found = select(articles.c.revision).where(shelf.condition, *conditions).limit(most)
    return connection.execute(select(func.count()).select_from(found.subquery())).scalar_one()


def headed_text(connection: Connection) -> ColumnElement[Any]:
    """The title and the text as classifiers read them. SQLite hands over its UTF-8 without decoding it."""
    text = func.coalesce(articles.c.title + "\n", "") + articles.c.text
    return cast(text, LargeBinary) if connection.dialect.name == "sqlite" else text


def of_origin(origin: str) -> ColumnElement[bool]:
    """For use beside article ids. Given a bare `origin = ?`, SQLite walks all of that origin's labels."""
    return article_topics.c.origin + "" == origin


def find_article(connection: Connection, article_id: int) -> Row[str, str | None, str | None, str]:
    """Its source, language, title and text."""
    query = select(articles.c.source, articles.c.language, articles.c.title, articles.c.text)
    # Neither database can compare a number beyond 64 bits.
    if 0 < article_id < 2**63 and (
        row := connection.execute(query.where(articles.c.id == article_id)).first()
    ):
        return row
    raise RubrikaError(f"there is no article with id {article_id}; `rubrika search` shows ids")


def labels_of(connection: Connection, article_id: int, origin: str) -> list[str]:
    query = select(article_topics.c.topic).where(article_topics.c.article_id == article_id, of_origin(origin))
    return list(connection.scalars(query.order_by(article_topics.c.rank)))


def labelled_through(connection: Connection, model: str, source: str) -> int:
    query = select(labellings.c.through_revision)
    return connection.scalar(query.where(labellings.c.model == model, labellings.c.source == source)) or 0


def count_unlabelled(connection: Connection, model: str, source: str, language: str | None) -> int:
    newer = articles.c.revision > labelled_through(connection, model, source)
    return count_articles(connection, Shelf(source, language), newer)


def read_batch(connection: Connection, shelf: Shelf, after: int, limit: int) -> Batch | None:
    """The next articles in order of revision."""
    query = select(articles.c.id, articles.c.revision, headed_text(connection))
    query = query.where(shelf.condition, articles.c.revision > after).order_by(articles.c.revision)
    rows = connection.execute(query.limit(limit)).all()
    return Batch(*zip(*rows, strict=True)) if rows else None


def write_labels(
    connection: Connection, model: str, source: str, batch: Batch, labels: Sequence[Scored]
) -> int:
    """Store a batch's labels and move the mark past it. Returns how many, from its start, were done already.

    Another process may be doing the same work, and may be ahead.
    """
    through = labelled_through(connection, model, source)
    done = sum(revision <= through for revision in batch.revisions)
    if not (ids := batch.ids[done:]):
        return done
    if through:
        # An edited or corrected article comes round again.
        connection.execute(
            delete(article_topics).where(
                among(connection, article_topics.c.article_id, ids), of_origin(model)
            )
        )
    rows = (
        (id_, topic, model, score, rank)
        for id_, scored in zip(ids, labels[done:], strict=True)
        for rank, (topic, score) in enumerate(scored, 1)
    )
    insert_rows(connection, article_topics, ("article_id", "topic", "origin", "score", "rank"), rows)
    connection.execute(delete(labellings).where(labellings.c.model == model, labellings.c.source == source))
    connection.execute(
        insert(labellings).values(model=model, source=source, through_revision=batch.revisions[-1])
    )
    return done


def lowest_scores(
    connection: Connection, shelf: Shelf, model: str, limit: int
) -> list[tuple[float, int, str]]:
    """Score, id and best topic of the uncorrected articles whose best topic scores lowest."""
    labels = article_topics.c
    query = select(labels.score, labels.article_id, labels.topic).where(
        of_origin(model),
        labels.rank == 1,
        labels.article_id.in_(select(articles.c.id).where(shelf.condition)),
        labels.article_id.not_in(select(labels.article_id).where(labels.origin == USER).correlate(None)),
    )
    return list(map(tuple, connection.execute(query.order_by(labels.score, labels.article_id).limit(limit))))


def write_correction(connection: Connection, article_id: int, topics: Sequence[str]) -> None:
    """Replace the user's topics. The new revision tells training and export that something changed."""
    find_article(connection, article_id)
    if labels_of(connection, article_id, USER) == list(topics):
        return
    connection.execute(
        delete(article_topics).where(article_topics.c.article_id == article_id, of_origin(USER))
    )
    rows = [(article_id, topic, USER, 1.0, rank) for rank, topic in enumerate(topics, 1)]
    insert_rows(connection, article_topics, ("article_id", "topic", "origin", "score", "rank"), rows)
    revision = last_revision(connection) + 1
    connection.execute(update(articles).where(articles.c.id == article_id).values(revision=revision))
