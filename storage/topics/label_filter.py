"""Which topics, and so which articles, a selection's topics, origins, least score and scheme let through."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, false, or_, select

from rubrika.storage.articles.record import EDITOR, MODEL, ORIGINS, USER
from rubrika.storage.articles.selection import Selection
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.topics import assigned_topics
from rubrika.storage.topics.current import EVERY_FLAG
from rubrika.storage.topics.keywords import TOPIC, counted_shelves, look_up_statuses
from rubrika.storage.topics.model_choice import find_scheme
from rubrika.storage.topics.planning import unindexed
from rubrika.storage.topics.rules import BELOW_EDITOR, BELOW_USER, NO_TOPIC, Assigned


def origin_kind(origin: str) -> str:
    """`user`, `editor` or `model`."""
    return origin if origin in (USER, EDITOR) else MODEL


class LabelFilter:
    """Without `origins` it lets through current topics. With them, only those origins outrank one another."""

    def __init__(self, connection: Connection, selection: Selection) -> None:
        self.connection, self.selection = connection, selection
        self.scheme = find_scheme(connection, selection.scheme)
        self.origins = selection.origins or ORIGINS
        blocking = BELOW_USER * (USER in self.origins) | BELOW_EDITOR * (EDITOR in self.origins) | NO_TOPIC
        self._flags = [flags for flags in EVERY_FLAG if not flags & blocking]
        self._keywords = [] if self.scheme else self._named_keywords()

    def takes_part(self, label: Assigned) -> bool:
        """Whether the origins let it through. `counts` is the same in SQL, with the topics and the score."""
        hidden = label.hidden & ~NO_TOPIC if label.topic in self._keywords else label.hidden
        return hidden in self._flags and origin_kind(label.origin) in self.origins

    def counts(self, label: Any = assigned_topics, *, by_topic: bool = False) -> ColumnElement[bool]:
        """That a row of `assigned_topics` passes. Rows are found by article, or else `by_topic`."""
        hidden, selection = label.c.hidden if by_topic else unindexed(label.c.hidden), self.selection
        conditions = [(label.c.scheme if by_topic else unindexed(label.c.scheme)) == self.scheme]
        if self._keywords:
            conditions.append(hidden.in_([flags | extra for flags in self._flags for extra in (0, NO_TOPIC)]))
            conditions.append(unindexed(label.c.hidden).in_(self._flags) | label.c.topic.in_(self._keywords))
        else:
            conditions.append(hidden.in_(self._flags))
        if selection.topics:
            conditions.append(label.c.topic.in_(selection.topics))
        if len(self.origins) < len(ORIGINS):
            by_model = label.c.origin.not_in([USER, EDITOR]) if MODEL in self.origins else false()
            conditions.append(or_(label.c.origin.in_(self.origins), by_model))
        if selection.min_score is not None:
            conditions.append(label.c.score >= selection.min_score)
        return and_(*conditions)

    def conditions(self, article_id: ColumnElement[int]) -> list[ColumnElement[bool]]:
        """That the article has such a topic, if the selection asks for any."""
        if not (self.selection.topics or self.selection.origins or self.selection.min_score is not None):
            return []
        label = assigned_topics.alias()
        # Not EXISTS, which a planner may turn into a join that reads every label before the first row.
        probe = (
            select(label.c.article_id).where(label.c.article_id == article_id, self.counts(label)).limit(1)
        )
        return [probe.correlate_except(label).scalar_subquery().is_not(None)]

    def sample(self, most: int, *, latest: bool = False) -> tuple[list[int], bool]:
        """Articles that may have one of the topics, and whether there are no others."""
        row = assigned_topics.c
        flags = [*self._flags, *(flags | NO_TOPIC for flags in self._flags if self._keywords)]
        query = select(row.article_id).order_by(row.article_id.desc() if latest else None)
        query = query.where(
            row.scheme == self.scheme, row.hidden.in_(flags), row.topic.in_(self.selection.topics)
        )
        ids = self.connection.scalars(query.limit(most)).all()
        return list(dict.fromkeys(ids)), len(ids) < most

    def _named_keywords(self) -> list[str]:
        """A rare or ubiquitous keyword is found when asked for by name, unless a topic has that name."""
        selection, row = self.selection, assigned_topics.c
        if not selection.topics:
            return []
        tagged = (
            shelf
            for shelf in counted_shelves(self.connection)
            if shelf.source in (selection.sources or [shelf.source])
        )
        statuses = look_up_statuses(self.connection, dict.fromkeys(tagged, selection.topics)).values()
        names = {name for own in statuses for name, status in own.items() if status != TOPIC}
        shelves = Selection(sources=selection.sources, languages=selection.languages).article_conditions()
        selected = select(articles.c.id).where(articles.c.id == row.article_id, *shelves).scalar_subquery()
        current = select(row.article_id).where(
            row.scheme == self.scheme, row.hidden == 0, selected.is_not(None)
        )
        return [
            name for name in names if not self.connection.scalar(current.where(row.topic == name).limit(1))
        ]
