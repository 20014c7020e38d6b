"""Which articles a selection's topics, origins and least score let through."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, or_, select

from rubrika.storage.articles.record import EDITOR, MODEL, ORIGINS, USER
from rubrika.storage.articles.selection import Selection
from rubrika.storage.tables.articles import article_topics
from rubrika.storage.tables.models import labellings, models
from rubrika.storage.topics.model_choice import model_for
from rubrika.storage.topics.model_store import read_topic_map


class LabelFilter:
    """A user's correction outranks the editor's labels, and those the model's, among the origins selected."""

    def __init__(self, connection: Connection, selection: Selection) -> None:
        self.connection, self.selection = connection, selection
        current = current_models(connection, selection.sources)
        stored_as = {USER: [USER], EDITOR: [EDITOR], MODEL: current}
        self.origins = {kind: stored_as[kind] for kind in ORIGINS if kind in (selection.origins or ORIGINS)}
        # A topic that a model made of several keywords stands for all of them.
        maps = (read_topic_map(connection, model) for model in current if selection.topics)
        grouped = (keyword for each in maps for keyword, topic in each.items() if topic in selection.topics)
        self.names = sorted({*selection.topics, *grouped})

    def conditions(self, article_id: ColumnElement[int]) -> list[ColumnElement[bool]]:
        """That the article has such a label, if the selection asks for any."""
        if not (self.selection.topics or self.selection.origins or self.selection.min_score is not None):
            return []
        label = article_topics.alias()
        return [_has(label, article_id, self.counts(label))]

    def counts(self, label: Any) -> ColumnElement[bool]:
        """That a row of `article_topics` is such a label."""
        choices: list[ColumnElement[bool]] = []
        outranking: list[str] = []
        for kind, origins in self.origins.items():
            choice = [_origin_in(label, origins)]
            if kind == MODEL and self.selection.min_score is not None:
                choice.append(label.c.score >= self.selection.min_score)
            if outranking:
                better = article_topics.alias()
                choice.append(~_has(better, label.c.article_id, _origin_in(better, outranking)))
            choices.append(and_(*choice))
            outranking = outranking + origins
        named = [label.c.topic.in_(self.names)] if self.names else []
        return and_(*named, or_(*choices))

    def sample(self, most: int, *, latest: bool = False) -> tuple[list[int], bool]:
        """Articles that may have one of the topics, and whether there are no others."""
        origins = [origin for group in self.origins.values() for origin in group]
        query = select(article_topics.c.article_id).order_by(
            article_topics.c.article_id.desc() if latest else None
        )
        query = query.where(article_topics.c.origin.in_(origins), article_topics.c.topic.in_(self.names))
        ids = self.connection.scalars(query.limit(most)).all()
        return list(dict.fromkeys(ids)), len(ids) < most


def current_models(connection: Connection, sources: Sequence[str] = ()) -> list[str]:
    """The models whose labels count for some source."""
    labelled = select(labellings.c.source, models.c.language).join_from(labellings, models).distinct()
    shelves = [
        shelf for shelf in connection.execute(labelled).all() if not sources or shelf.source in sources
    ]
    return sorted({name for shelf in shelves if (name := model_for(connection, *shelf))})


def _origin_in(label: Any, origins: Sequence[str]) -> ColumnElement[bool]:
    # The expression keeps SQLite from walking all of an origin's labels for each article.
    return (label.c.origin + "").in_(origins)


def _has(label: Any, article_id: ColumnElement[int], *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    # Not EXISTS, which a planner may turn into a join that reads every label before the first row.
    probe = select(label.c.article_id).where(label.c.article_id == article_id, *conditions).limit(1)
    return probe.correlate_except(label).scalar_subquery().is_not(None)
