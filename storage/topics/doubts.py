"""The articles most worth a user's look: exported, uncorrected, and least certain to their model."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection, literal, null, select

from rubrika.storage.articles.record import EDITOR, USER
from rubrika.storage.bulk import among
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.topics import assigned_topics
from rubrika.storage.topics.current import read_topics
from rubrika.storage.topics.given import GROUP_ID, group_members
from rubrika.storage.topics.model_choice import ModelChoice
from rubrika.storage.topics.planning import unindexed
from rubrika.storage.topics.rules import BELOW_EDITOR, NO_TOPIC
from rubrika.storage.topics.shelves import Shelf

_UNCORRECTED = (0, BELOW_EDITOR, NO_TOPIC, BELOW_EDITOR | NO_TOPIC)


class Doubt(NamedTuple):
    score: float
    article_id: int
    topic: str | None
    """None where the model gave none."""


def find_doubts(
    connection: Connection,
    shelves: Sequence[Shelf],
    scheme: str,
    limit: int,
    after: tuple[float, int] | None = None,
) -> list[Doubt]:
    """The lowest scores first, `after` a score and id. Of copies, only the one that an export takes."""
    choice, wanted = ModelChoice(connection), 2 * limit
    while True:
        lowest = (_lowest(connection, choice, shelf, scheme, wanted, after or (-1.0, 0)) for shelf in shelves)
        doubts = sorted(chain.from_iterable(lowest))[:wanted]
        exported = _exported(connection, [doubt.article_id for doubt in doubts], scheme)
        kept = [doubt for doubt in doubts if doubt.article_id in exported]
        if len(kept) >= limit or len(doubts) < wanted:
            return kept[:limit]
        wanted *= 4


def _lowest(
    connection: Connection,
    choice: ModelChoice,
    shelf: Shelf,
    scheme: str,
    limit: int,
    after: tuple[float, int],
) -> Iterator[Doubt]:
    if not (labellers := choice.labellers(shelf, scheme)):
        return
    row = assigned_topics.c
    own = (row.article_id == unindexed(articles.c.id)) & (unindexed(row.scheme) == scheme)
    seen = articles.c.revision <= max(labeller.through_revision for labeller in labellers)
    counting = (unindexed(row.hidden) == 0) | row.origin.not_in([USER, EDITOR])
    without_topic = select(row.article_id).where(own, counting).limit(1).scalar_subquery().is_(None)
    unlabelled = select(literal(0.0), articles.c.id, null()).where(shelf.condition, seen, without_topic)
    labelled = select(row.score, row.article_id, row.topic).join_from(articles, assigned_topics, own)
    labelled = labelled.where(
        shelf.condition,
        row.rank == 1,
        row.origin.not_in([USER, EDITOR]),
        unindexed(row.hidden).in_(_UNCORRECTED),
    )
    score, id_ = after
    labelled = labelled.where((row.score > score) | ((row.score == score) & (row.article_id > id_)))
    queries = [labelled.order_by(row.score, row.article_id)]
    if score <= 0:
        queries.append(unlabelled.where(unindexed(articles.c.id) > id_).order_by(unindexed(articles.c.id)))
    for query in queries:
        yield from map(Doubt._make, connection.execute(query.limit(limit)))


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
