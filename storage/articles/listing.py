"""Pages of articles with their labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, datetime

from sqlalchemy import Connection, func, select

from rubrika.storage.articles.record import EDITOR, USER
from rubrika.storage.articles.selection import Selection
from rubrika.storage.bulk import among, prefer_indexes
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.tables.topics import assigned_topics
from rubrika.storage.topics.current import Label as Label
from rubrika.storage.topics.current import read_topics
from rubrika.storage.topics.given import group_corrections, group_members
from rubrika.storage.topics.label_filter import LabelFilter
from rubrika.storage.topics.model_choice import find_scheme
from rubrika.storage.topics.planning import unindexed

_SMALL_TOPIC = 5000
_SMALL_SOURCE = 20_000


@dataclass(frozen=True)
class StoredArticle:
    id: int
    source: str
    external_id: str
    url: str | None
    title: str | None
    text: str
    language: str | None
    section: str | None
    published_on: date | None
    published_at: datetime | None
    duplicate_of: int | None
    kind: str
    words: int
    labels: list[Label]
    """All that it was given: the user's, then the editor's, then each model's."""
    topics: list[Label]
    """Those that count, as in `current_topics`; a scheme's where one was asked for."""
    correction: int
    """Identifies the correction behind `topics`, for `correct(seen=…)`; 0 if there is none."""


def select_ids(
    connection: Connection, selection: Selection, ids: Sequence[int] | None, limit: int | None, offset: int
) -> list[int]:
    """The latest day first, and articles without a day last."""
    prefer_indexes(connection)
    labels = LabelFilter(connection, selection)
    id_, day = articles.c.id, articles.c.published_on
    if ids is None and selection.topics:
        # Walking the days until a page is full would be a long walk for a small topic.
        labelled, complete = labels.sample(_SMALL_TOPIC)
        ids = labelled if complete else None
    elif ids is None and selection.origins == (USER,):
        ids = group_members(connection, group_corrections(connection))
    # Given the choice, SQLite reads and sorts all of a source, however large.
    by_source = ids is None and selection.sources and _is_small(connection, selection.sources)
    conditions = (selection if by_source else replace(selection, sources=())).article_conditions()
    if selection.sources and not by_source:
        conditions.append(unindexed(articles.c.source).in_(selection.sources))
    query = select(id_).where(*conditions, *labels.conditions(id_))
    if ids is not None:
        days = query.add_columns(day).where(among(connection, id_, (n for n in ids if 0 < n < 2**63)))
        rows = sorted(connection.execute(days), key=lambda row: (row[1] or date.min, row[0]), reverse=True)
        return [row[0] for row in rows[offset:][:limit]]
    # Two walks, because the databases put nulls at opposite ends of an index.
    end = None if limit is None else offset + limit
    query = query.order_by(day.desc(), id_.desc())
    found = list(connection.scalars(query.where(day.is_not(None)).limit(end)))
    if len(found) != end:
        found += connection.scalars(query.where(day.is_(None)).limit(end))
    return found[offset:end]


def _is_small(connection: Connection, sources: Sequence[str]) -> bool:
    own = select(articles.c.source).where(articles.c.source.in_(sources))
    return connection.scalar(own.offset(_SMALL_SOURCE).limit(1)) is None


def count_selected(connection: Connection, selection: Selection, most: int | None = None) -> int:
    """Counting stops at `most`."""
    labels, row = LabelFilter(connection, selection), assigned_topics.c
    conditions = selection.article_conditions()
    if selection.topics:
        found = select(row.article_id).where(labels.counts(by_topic=True)).distinct()
        if conditions:
            found = found.join_from(assigned_topics, articles, articles.c.id == unindexed(row.article_id))
    else:
        found = select(articles.c.id).where(*labels.conditions(articles.c.id))
    counted = select(func.count()).select_from(found.where(*conditions).limit(most).subquery())
    return connection.execute(counted).scalar_one()


def read_articles(
    connection: Connection, ids: Sequence[int], scheme: str | None = None
) -> list[StoredArticle]:
    scheme = find_scheme(connection, scheme)
    labels = defaultdict(list)
    columns = article_topics.c["article_id", "topic", "origin", "score", "rank"]
    for id_, *label in connection.execute(select(*columns).where(among(connection, columns[0], ids))):
        labels[id_].append(Label(*label))
    query = select(*(articles.c[field.name] for field in fields(StoredArticle) if field.name in articles.c))
    rows = {
        row.id: row._asdict()
        for row in connection.execute(query.where(among(connection, articles.c.id, ids)))
    }
    topics = read_topics(connection, ids, scheme)
    groups = {id_: row["duplicate_of"] or id_ for id_, row in rows.items()}
    corrected = group_corrections(connection, set(groups.values()))
    revisions = {group: own[scheme].revision for group, own in corrected.items() if scheme in own}
    return [
        StoredArticle(
            **rows[id_],
            labels=sorted(labels[id_], key=_precedence),
            topics=topics.get(id_, []),
            correction=revisions.get(groups[id_], 0),
        )
        for id_ in ids
    ]


def read_openings(connection: Connection, ids: Sequence[int], characters: int) -> Sequence[str]:
    """The start of the text of those articles that are no copies."""
    query = select(func.substr(articles.c.text, 1, characters)).where(articles.c.duplicate_of.is_(None))
    return connection.scalars(query.where(among(connection, articles.c.id, ids))).all()


def _precedence(label: Label) -> tuple[bool, bool, str, int]:
    return label.origin != USER, label.origin != EDITOR, label.origin, label.rank
