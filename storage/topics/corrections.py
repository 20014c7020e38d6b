"""Users' corrections. One made on an article counts for its copies too, and the latest wins."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, insert, select, update

from rubrika.storage.articles.counters import last_revision
from rubrika.storage.articles.record import USER
from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.tables.topics import corrections
from rubrika.storage.topics.current import update_topics
from rubrika.storage.topics.given import (
    GROUP_ID,
    OWN,
    group_corrections,
    group_members,
    of_origin,
    read_given,
)
from rubrika.storage.topics.planning import unindexed
from rubrika.storage.topics.shelves import find_article


@dataclass(frozen=True)
class Correction:
    article_id: int
    title: str | None
    source: str
    language: str | None
    scheme: str | None
    topics: list[str]
    corrected_at: datetime | None
    """None if it was made before the store kept the time."""
    in_force: bool
    """False where a copy of the article was corrected later."""


def write_correction(
    connection: Connection, article_id: int, topics: Sequence[str], scheme: str = OWN
) -> None:
    """Replace the user's topics. No topics withdraws the corrections of the article and of its copies."""
    find_article(connection, article_id)
    [article] = read_given(connection, [article_id])
    old = article.corrections.get(scheme)
    if (old.topics if old else []) == list(topics):
        return
    members = group_members(connection, [article.group_id])
    _delete(connection, [article_id] if topics else members, scheme)
    revision = _raise_revision(connection, article_id if topics or not old else old.article_id)
    if topics:
        _insert(connection, article_id, scheme, topics, revision, datetime.now(UTC))
    update_topics(connection, members)


def pass_on_corrections(connection: Connection, ids: Collection[int]) -> None:
    """Delete the corrections of articles that are being removed. One in force moves to a copy that stays."""
    own = select(corrections, GROUP_ID.label("group")).join(articles)
    rows = connection.execute(own.where(among(connection, corrections.c.article_id, ids))).all()
    in_force, leaving = group_corrections(connection, {row.group for row in rows}), set(ids)
    for row in rows:
        _delete(connection, [row.article_id], row.scheme)
        staying = [id_ for id_ in group_members(connection, [row.group]) if id_ not in leaving]
        if staying and in_force[row.group][row.scheme].article_id == row.article_id:
            _delete(connection, staying[:1], row.scheme)
            revision = _raise_revision(connection, staying[0])
            _insert(connection, staying[0], row.scheme, row.topics, revision, row.corrected_at)
            update_topics(connection, staying)


def list_corrections(
    connection: Connection, source: str | None, scheme: str | None, limit: int | None, offset: int
) -> list[Correction]:
    """The latest first; those of every scheme unless one is named."""
    query = select(corrections, *articles.c["title", "source", "language"], GROUP_ID.label("group")).join(
        articles
    )
    if source is not None:
        query = query.where(unindexed(articles.c.source) == source)
    if scheme is not None:
        query = query.where(corrections.c.scheme == scheme)
    rows = connection.execute(query.order_by(corrections.c.revision.desc()).limit(limit).offset(offset)).all()
    in_force = group_corrections(connection, {row.group for row in rows})
    return [
        Correction(
            *(row.article_id, row.title, row.source, row.language, row.scheme or None, row.topics),
            corrected_at=row.corrected_at,
            in_force=in_force[row.group][row.scheme].article_id == row.article_id,
        )
        for row in rows
    ]


def _raise_revision(connection: Connection, article_id: int) -> int:
    """A new revision tells training and export that something changed."""
    revision = last_revision(connection) + 1
    connection.execute(update(articles).where(articles.c.id == article_id).values(revision=revision))
    return revision


def _delete(connection: Connection, ids: Collection[int], scheme: str) -> None:
    theirs = among(connection, corrections.c.article_id, ids)
    connection.execute(delete(corrections).where(theirs, corrections.c.scheme == scheme))
    if scheme == OWN:
        theirs = among(connection, article_topics.c.article_id, ids)
        connection.execute(delete(article_topics).where(theirs, of_origin(USER)))


def _insert(
    connection: Connection, id_: int, scheme: str, topics: Sequence[str], revision: int, at: datetime | None
) -> None:
    values = {"article_id": id_, "scheme": scheme, "revision": revision, "corrected_at": at}
    connection.execute(insert(corrections).values(**values, topics=list(topics)))
    if scheme == OWN:
        rows = [(id_, topic, USER, 1.0, rank) for rank, topic in enumerate(topics, 1)]
        insert_rows(connection, article_topics, ("article_id", "topic", "origin", "score", "rank"), rows)
