"""Finding a topic by its name, and describing one."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from math import log
from typing import Unpack

from sqlalchemy import Connection

from rubrika.api.queries import ArticleFilters
from rubrika.api.rows import Rows
from rubrika.errors import RubrikaError
from rubrika.storage.articles import statistics
from rubrika.storage.articles.listing import read_openings, select_ids
from rubrika.storage.articles.selection import Selection
from rubrika.storage.articles.statistics import TopicMonth, TopicSize
from rubrika.storage.database import Location, open_store
from rubrika.storage.topics.model_choice import find_scheme
from rubrika.storage.topics.names import scheme_descriptions, topic_names
from rubrika.storage.topics.shelves import Shelf, sample_ids
from rubrika.text.folding import fold
from rubrika.text.tokens import tokenise

_TYPICAL_WORDS = 20
_SAMPLE = 150
_OPENING_CHARACTERS = 1000
_COMPARED_SHELVES = 6


@dataclass(frozen=True)
class TopicMatch:
    topic: str
    articles: int


@dataclass(frozen=True, kw_only=True)
class TopicDescription:
    topic: str
    description: str | None
    """What its scheme says of it."""
    articles: int
    words: int
    months: Rows[TopicMonth]
    sources: Rows[TopicSize]
    """By source, language and origin, the largest first."""
    typical_words: dict[str, list[str]]
    """By language: common in its latest articles, and not in the rest of their sources."""


def find_topics(
    part: str, *, limit: int | None = 50, db: Location = None, **filters: Unpack[ArticleFilters]
) -> Rows[TopicMatch]:
    """The topics with `part` in their name, whatever its case and accents: whole matches, then by size."""
    selection, wanted = Selection(**filters), _plain(part)
    with open_store(db) as store, store.read() as connection:
        scheme = find_scheme(connection, selection.scheme)
        names = topic_names(connection, scheme, every_origin=bool(selection.origins))
        names = [name for name in names if (wanted in _plain(name) if wanted else part.strip() in name)]
        sizes = statistics.count_by_topic(connection, replace(selection, topics=names)) if names else {}
    ranked = sorted(sizes, key=lambda name: (_plain(name) != wanted, -sizes[name], name))
    return Rows((TopicMatch(name, sizes[name]) for name in ranked[:limit]), TopicMatch)


def describe_topic(topic: str, *, db: Location = None, **filters: Unpack[ArticleFilters]) -> TopicDescription:
    """A topic's size, its course over time, its sources and its typical words."""
    selection = Selection(topics=topic, **filters)
    [topic] = selection.topics
    with open_store(db) as store, store.read() as connection:
        months, sources = statistics.count_months_and_sources(connection, selection)
        scheme = find_scheme(connection, selection.scheme)
        descriptions = scheme_descriptions(connection, scheme) if scheme else {}
        if not sources and topic not in {*descriptions, *topic_names(connection, scheme, every_origin=True)}:
            raise RubrikaError(f"there is no topic {topic!r}; `rubrika topics --find` looks for one")
        sources.sort(key=lambda size: -size.articles)
        return TopicDescription(
            topic=topic,
            description=descriptions.get(topic) or None,
            articles=sum(size.articles for size in sources),
            words=sum(size.words for size in sources),
            months=Rows(months, TopicMonth),
            sources=Rows(sources, TopicSize),
            typical_words=_typical_words(connection, selection, sources),
        )


def _plain(name: str) -> str:
    return " ".join(fold(name).split())


def _typical_words(
    connection: Connection, selection: Selection, sizes: list[TopicSize]
) -> dict[str, list[str]]:
    by_language: dict[str | None, list[Shelf]] = defaultdict(list)
    for shelf in list(dict.fromkeys(Shelf(size.source, size.language) for size in sizes))[:_COMPARED_SHELVES]:
        by_language[shelf.language].append(shelf)
    found = {}
    for language, shelves in by_language.items():
        theirs = replace(selection, sources=[shelf.source for shelf in shelves], languages=language or ())
        own = select_ids(connection, theirs, None, _SAMPLE, 0)
        sample = [
            id_ for shelf in shelves for id_ in sample_ids(connection, shelf, 2 * _SAMPLE // len(shelves))
        ]
        inside = select_ids(connection, replace(theirs, since=None, until=None), sample, None, 0)
        others = sorted(set(sample).difference(inside))
        found[language or "und"] = _distinctive(*(_count_words(connection, ids) for ids in (own, others)))
    return found


def _count_words(connection: Connection, ids: list[int]) -> tuple[Counter[str], int]:
    """The articles that open with each word, and the number of articles."""
    openings = read_openings(connection, ids, _OPENING_CHARACTERS)
    counts = Counter[str]()
    for opening in openings:
        # The last word may be cut short.
        counts.update(set(tokenise(opening.rpartition(" ")[0]).split()))
    return counts, len(openings)


def _distinctive(inside: tuple[Counter[str], int], outside: tuple[Counter[str], int]) -> list[str]:
    """By p log(p / q), where p and q are a word's shares of articles inside and outside the topic."""
    (own, size), (others, other_size) = inside, outside
    weights = {}
    for word, count in own.items():
        p, q = count / size, (others[word] + 1) / (other_size + 1)
        if len(word) > 2 and word.isalpha() and count >= min(2, size) and p > 2 * q:
            weights[word] = p * log(p / q)
    return sorted(weights, key=lambda word: (-weights[word], word))[:_TYPICAL_WORDS]
