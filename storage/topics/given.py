"""Reading the labels that publishers, models and users gave to articles."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, union

from rubrika.storage.articles.record import EDITOR
from rubrika.storage.bulk import among, prefer_indexes
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.tables.topics import corrections
from rubrika.storage.topics.planning import beside_ids
from rubrika.storage.topics.shelves import Shelf

OWN = ""
"""In place of a scheme's name: each source's own topics."""
GROUP_ID = func.coalesce(articles.c.duplicate_of, articles.c.id)
"""The id of the first article in an article's group of copies."""

_BATCH = 5000


class GroupCorrection(NamedTuple):
    """The latest correction among an article and its copies."""

    article_id: int
    revision: int
    topics: list[str]


@dataclass(slots=True)
class GivenLabels:
    """All that decides an article's topics."""

    id: int
    source: str
    language: str | None
    revision: int
    group_id: int
    section: str | None
    keywords: list[str] = field(default_factory=list)
    labels: dict[str, dict[str, float]] = field(default_factory=dict)
    """Its rows of `article_topics`: origin, then topic and score in order of rank."""
    corrections: Mapping[str, GroupCorrection] = field(default_factory=dict)
    """By scheme."""

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.source, self.language)


GIVEN_COLUMNS = (*articles.c["id", "source", "language", "revision"], GROUP_ID, articles.c.section)
"""The first fields of `GivenLabels`."""


def of_origin(origin: str) -> ColumnElement[bool]:
    """For use beside article ids."""
    return beside_ids(article_topics.c.origin) == origin


def read_given(connection: Connection, ids: Collection[int]) -> list[GivenLabels]:
    """Those of the articles that exist."""
    prefer_indexes(connection)
    rows = connection.execute(select(*GIVEN_COLUMNS).where(among(connection, articles.c.id, ids))).all()
    batch = {row[0]: GivenLabels(*row) for row in rows}
    add_labels(connection, batch)
    return list(batch.values())


def given_in_batches(connection: Connection, ids: Sequence[int]) -> Iterator[list[GivenLabels]]:
    for start in range(0, len(ids), _BATCH):
        yield read_given(connection, ids[start : start + _BATCH])


def add_labels(connection: Connection, batch: Mapping[int, GivenLabels]) -> None:
    """Fill in the keywords, labels and corrections of articles that have only their `GIVEN_COLUMNS`."""
    query = select(*article_topics.c["article_id", "origin", "topic", "score", "section_only"])
    query = query.where(among(connection, article_topics.c.article_id, batch)).order_by("rank")
    for id_, origin, topic, score, section_only in connection.execute(query).all():
        article = batch[id_]
        article.labels.setdefault(origin, {})[topic] = 1.0 if score is None else score
        if origin == EDITOR and not section_only:
            article.keywords.append(topic)
    add_corrections(connection, batch.values())


def add_corrections(connection: Connection, batch: Collection[GivenLabels]) -> None:
    if corrected := group_corrections(connection, {article.group_id for article in batch}):
        for article in batch:
            article.corrections = corrected.get(article.group_id, {})


def group_corrections(
    connection: Connection, groups: Collection[int] | None = None
) -> dict[int, dict[str, GroupCorrection]]:
    """By group and scheme; for all groups unless some are named."""
    if not connection.scalar(select(corrections.c.article_id).limit(1)):
        return {}
    group = select(GROUP_ID).where(articles.c.id == corrections.c.article_id).scalar_subquery()
    query = select(group, *corrections.c["scheme", "article_id", "revision", "topics"])
    if groups is not None:
        query = query.where(among(connection, corrections.c.article_id, group_members(connection, groups)))
    found: dict[int, dict[str, GroupCorrection]] = {}
    for id_, scheme, *correction in connection.execute(query.order_by(corrections.c.revision)):
        found.setdefault(id_, {})[scheme] = GroupCorrection(*correction)
    return found


def group_members(connection: Connection, groups: Collection[int]) -> list[int]:
    """The first articles of those groups, and their copies."""
    members = (among(connection, column, groups) for column in articles.c["id", "duplicate_of"])
    return sorted(connection.scalars(union(*(select(articles.c.id).where(each) for each in members))))
