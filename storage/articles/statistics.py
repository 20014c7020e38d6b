"""Articles and words by source, month, topic and origin of the label."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, Text, cast, func, literal_column, select

from rubrika.storage.articles.selection import Selection
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.tables.topics import assigned_topics
from rubrika.storage.topics.examples import publishers_labels
from rubrika.storage.topics.label_filter import LabelFilter, origin_kind
from rubrika.storage.topics.planning import unindexed
from rubrika.storage.topics.shelves import Shelf


@dataclass(frozen=True)
class SourceCount:
    source: str
    language: str | None
    articles: int
    words: int
    duplicates: int


@dataclass(frozen=True)
class MonthCount:
    month: str | None
    """Such as `2025-03`; None for articles without a day."""
    articles: int
    words: int


@dataclass(frozen=True)
class OriginCount:
    origin: str
    """`user`, `editor` or a model's name."""
    articles: int
    words: int


@dataclass(frozen=True)
class TopicCount:
    topic: str
    origin: str
    articles: int
    words: int


@dataclass(frozen=True)
class TopicSize:
    source: str
    language: str | None
    topic: str
    origin: str
    """`user`, `editor` or `model`."""
    articles: int
    words: int


@dataclass(frozen=True)
class TopicMonth:
    topic: str
    month: str | None
    articles: int
    words: int


# For more, one pass over the articles is quicker than looking each up.
_FEW_TOPICS = 12
_SIZE = (func.count(), func.sum(articles.c.words))
_SOURCE = (articles.c.source, articles.c.language, assigned_topics.c.origin)
_MONTH = func.substr(cast(articles.c.published_on, Text), literal_column("1"), literal_column("7"))


def count_articles(
    connection: Connection, selection: Selection
) -> tuple[list[SourceCount], list[MonthCount]]:
    shelf = articles.c["source", "language"]
    query = select(*shelf, _MONTH, *_SIZE, func.count(articles.c.duplicate_of)).group_by(_MONTH, *shelf)
    rows = connection.execute(query.where(*_selected(connection, selection))).all()
    return (
        [SourceCount(*sums) for sums in _summed((row[:2], row[3:]) for row in rows)],
        [MonthCount(*sums) for sums in _summed((row[2:3], row[3:5]) for row in rows)],
    )


def count_origins(connection: Connection, selection: Selection) -> list[OriginCount]:
    """The selected articles that each origin has labelled, whether or not its labels count."""
    origin = article_topics.c.origin
    query = _with_articles(article_topics).add_columns(origin, *_SIZE).group_by(origin)
    rows = connection.execute(query.where(article_topics.c.rank == 1, *_selected(connection, selection)))
    return [OriginCount(*sums) for sums in _summed((row[:1], row[1:]) for row in rows)]


def count_topics(connection: Connection, selection: Selection) -> list[TopicCount]:
    """The largest first."""
    sizes = _count_topics(connection, selection, assigned_topics.c.origin)
    return sorted((TopicCount(*sums) for sums in sizes), key=lambda size: -size.articles)


def count_months(connection: Connection, selection: Selection) -> list[TopicMonth]:
    return [TopicMonth(*sums) for sums in _count_topics(connection, selection, _MONTH)]


def count_source_topics(connection: Connection, selection: Selection) -> list[TopicSize]:
    """By source and language, the largest first."""
    return _by_source(_count_topics(connection, selection, *_SOURCE))


def count_months_and_sources(
    connection: Connection, selection: Selection
) -> tuple[list[TopicMonth], list[TopicSize]]:
    """Both in one pass."""
    sizes = _count_topics(connection, selection, *_SOURCE, _MONTH)
    months = _summed(((row[0], row[4]), row[-2:]) for row in sizes)
    return [TopicMonth(*sums) for sums in months], _by_source(sizes)


def _by_source(sizes: list[tuple[Any, ...]]) -> list[TopicSize]:
    by_kind = _summed(((*row[1:3], row[0], origin_kind(row[3])), row[-2:]) for row in sizes)
    return sorted(
        (TopicSize(*sums) for sums in by_kind), key=lambda s: (s.source, s.language or "", -s.articles)
    )


def count_by_topic(connection: Connection, selection: Selection) -> dict[str, int]:
    """The articles of the selection's topics. Unless it filters articles, only an index is read."""
    if selection.article_conditions():
        return {topic: count for topic, count, _ in _count_topics(connection, selection)}
    topic, labels = assigned_topics.c.topic, LabelFilter(connection, selection)
    query = select(topic, func.count()).where(labels.counts(by_topic=True)).group_by(topic)
    return dict(connection.execute(query).all())


def count_publishers_labels(connection: Connection, shelf: Shelf, selection: Selection) -> dict[str, int]:
    """The articles of each section and keyword that the source uses, as the publisher wrote it."""
    query = _with_articles(article_topics).add_columns(article_topics.c.topic, func.count())
    query = query.where(
        shelf.condition, publishers_labels(connection, shelf), *selection.article_conditions()
    )
    return dict(connection.execute(query.group_by(article_topics.c.topic)).all())


def _count_topics(
    connection: Connection, selection: Selection, *keys: ColumnElement[Any]
) -> list[tuple[Any, ...]]:
    """Rows of topic, the keys, articles and words, for the topics that pass the selection."""
    labels, columns = LabelFilter(connection, selection), (assigned_topics.c.topic, *keys)
    if 0 < len(selection.topics) <= _FEW_TOPICS:
        joined = assigned_topics.join(articles, articles.c.id == unindexed(assigned_topics.c.article_id))
        query = select().select_from(joined).where(labels.counts(by_topic=True))
    else:
        query = _with_articles(assigned_topics).where(labels.counts())
    query = query.add_columns(*columns, *_SIZE).where(*selection.article_conditions()).group_by(*columns)
    return _summed((row[:-2], row[-2:]) for row in connection.execute(query))


def _selected(connection: Connection, selection: Selection) -> list[ColumnElement[bool]]:
    return selection.article_conditions() + LabelFilter(connection, selection).conditions(articles.c.id)


def _with_articles(labels: Table) -> Select[Any]:
    """The two tables joined, with no columns yet."""
    # SQLite must start from the articles. From the labels it would read their pages at random.
    return select().select_from(articles.join(labels, labels.c.article_id == unindexed(articles.c.id)))


def _summed(rows: Iterable[tuple[tuple[Any, ...], tuple[int, ...]]]) -> list[tuple[Any, ...]]:
    """Each key with its sums, in the keys' order. Sorted here, because databases order text differently."""
    sums: dict[tuple[Any, ...], Counter[int]] = {}
    for key, values in rows:
        sums.setdefault(key, Counter()).update(dict(enumerate(values)))
    keys = sorted(sums, key=lambda key: [(part is None, part) for part in key])
    return [(*key, *sums[key].values()) for key in keys]
