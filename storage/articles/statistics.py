"""Articles and words by source, month, topic and origin of the label."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Text, cast, func, literal_column, select

from rubrika.storage.articles.selection import Selection
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.topics.label_filter import LabelFilter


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
class TopicMonth:
    topic: str
    month: str | None
    articles: int
    words: int


_SIZE = (func.count(), func.sum(articles.c.words))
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


def count_labels(connection: Connection, selection: Selection) -> tuple[list[OriginCount], list[TopicCount]]:
    """All the labels of the articles selected. An origin has one label of rank 1 on each of its articles."""
    label = article_topics.c["topic", "origin"]
    firsts = (func.coalesce(size.filter(article_topics.c.rank == 1), 0) for size in _SIZE)
    query = labels_of_articles(_selected(connection, selection)).add_columns(*label, *_SIZE, *firsts)
    rows = connection.execute(query.group_by(*label)).all()
    return (
        [OriginCount(*sums) for sums in _summed((row[1:2], row[4:]) for row in rows)],
        [TopicCount(*row[:4]) for row in sorted(rows, key=lambda row: (-row[2], row[:2]))],
    )


def count_months(connection: Connection, selection: Selection) -> list[TopicMonth]:
    """Each topic's size in each month, by the labels that count for an article."""
    labels = LabelFilter(connection, selection)
    query = labels_of_articles(selection.article_conditions()).where(labels.counts(article_topics))
    query = query.add_columns(article_topics.c.topic, _MONTH, *_SIZE).group_by(article_topics.c.topic, _MONTH)
    return [TopicMonth(*sums) for sums in _summed((row[:2], row[2:]) for row in connection.execute(query))]


def _selected(connection: Connection, selection: Selection) -> list[ColumnElement[bool]]:
    return selection.article_conditions() + LabelFilter(connection, selection).conditions(articles.c.id)


def labels_of_articles(conditions: Iterable[ColumnElement[bool]]) -> Select[Any]:
    """The two tables joined, with no columns yet."""
    # The addition makes SQLite start from the articles. From the labels it would read their pages at random.
    joined = articles.join(article_topics, article_topics.c.article_id == articles.c.id + 0)
    return select().select_from(joined).where(*conditions)


def _summed(rows: Iterable[tuple[tuple[Any, ...], tuple[int, ...]]]) -> list[tuple[Any, ...]]:
    """Each key with its sums, in the keys' order. Sorted here, because databases order text differently."""
    sums: dict[tuple[Any, ...], Counter[int]] = {}
    for key, values in rows:
        sums.setdefault(key, Counter()).update(dict(enumerate(values)))
    keys = sorted(sums, key=lambda key: [(part is None, part) for part in key])
    return [(*key, *sums[key].values()) for key in keys]
