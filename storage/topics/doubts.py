"""The articles most worth a user's look: exported, uncorrected, and least certain to their model."""

from typing import NamedTuple

from sqlalchemy import Connection, select, tuple_

from rubrika.storage.articles.record import EDITOR, USER
from rubrika.storage.bulk import among
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.topics import MODELS_BEST, assigned_topics
from rubrika.storage.topics.current import read_topics
from rubrika.storage.topics.given import GROUP_ID, group_members
from rubrika.storage.topics.planning import unindexed
from rubrika.storage.topics.rules import BELOW_EDITOR, NO_TOPIC

_SMALL_SOURCE = 20_000
_UNCORRECTED = (0, BELOW_EDITOR, NO_TOPIC, BELOW_EDITOR | NO_TOPIC)


class Doubt(NamedTuple):
    score: float
    article_id: int
    topic: str
    """Empty where the model gave none."""


def find_doubts(
    connection: Connection,
    source: str | None,
    scheme: str,
    limit: int,
    after: tuple[float, int] | None = None,
) -> list[Doubt]:
    """The lowest scores first, `after` a score and id. Of copies, only the one that an export takes."""
    row = assigned_topics.c
    query = select(row.score, row.article_id, row.topic).where(
        MODELS_BEST, unindexed(row.hidden).in_(_UNCORRECTED)
    )
    theirs = select(articles.c.id).where(articles.c.source == source)
    if source is not None and connection.scalar(theirs.offset(_SMALL_SOURCE).limit(1)) is None:
        # Walking the scores until a page is full would be a long walk for a small source.
        query = query.where(unindexed(row.scheme) == scheme, row.article_id.in_(theirs))
    else:
        query = query.where(row.scheme == scheme)
        if source is not None:
            query = query.where(theirs.where(articles.c.id == row.article_id).scalar_subquery().is_not(None))
    query = query.order_by(row.score, row.article_id).limit(page := 2 * limit + 10)
    kept: list[Doubt] = []
    while True:
        rest = query.where(tuple_(row.score, row.article_id) > after) if after else query
        doubts = list(map(Doubt._make, connection.execute(rest)))
        exported = _exported(connection, [doubt.article_id for doubt in doubts], scheme)
        kept += [doubt for doubt in doubts if doubt.article_id in exported]
        if len(kept) >= limit or len(doubts) < page:
            return kept[:limit]
        after = doubts[-1][:2]


def _exported(connection: Connection, ids: list[int], scheme: str) -> set[int]:
    """Of each of their groups, the plain article whose topics have most authority; of equals, the first."""
    groups = set(connection.scalars(select(GROUP_ID).where(among(connection, articles.c.id, ids))))
    members = among(connection, articles.c.id, group_members(connection, groups))
    group_of = dict(
        connection.execute(select(articles.c.id, GROUP_ID).where(members, articles.c.kind == "article")).all()
    )
    topics = read_topics(connection, group_of, scheme)

    def authority(id_: int) -> int:
        return {USER: 0, EDITOR: 1}.get(topics[id_][0].origin, 2) if id_ in topics else 3

    best: dict[int, int] = {}
    for id_ in sorted(group_of, key=lambda id_: (authority(id_), id_)):
        best.setdefault(group_of[id_], id_)
    return set(best.values())
