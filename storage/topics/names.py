"""The names of the topics that exist, without reading their articles."""

from sqlalchemy import Column, ColumnElement, Connection, func, select

from rubrika.storage.tables.articles import article_topics
from rubrika.storage.tables.models import models
from rubrika.storage.tables.topics import assigned_topics
from rubrika.storage.topics.keywords import TOPIC, read_statuses
from rubrika.storage.topics.rules import BELOW_EDITOR, BELOW_USER
from rubrika.storage.topics.shelves import Shelf


def topic_names(connection: Connection, scheme: str, *, every_origin: bool = False) -> list[str]:
    """The topics that count for some article; with `every_origin`, also those that are only outranked."""
    row, names = assigned_topics.c, set()
    for hidden in range((BELOW_USER | BELOW_EDITOR) + 1) if every_origin else [0]:
        names.update(_distinct(connection, row.topic, row.scheme == scheme, row.hidden == hidden))
    return sorted(names)


def offered_names(connection: Connection, shelf: Shelf, scheme: str) -> list[set[str]]:
    """What a correction on the shelf may mean: its own topics, any topic, then its other keywords."""
    if scheme:
        return [set(scheme_descriptions(connection, scheme))]
    statuses = read_statuses(connection, shelf)
    own = {name for name, status in statuses.items() if status == TOPIC}
    return [own, set(topic_names(connection, scheme, every_origin=True)), set(statuses) - own]


def scheme_descriptions(connection: Connection, scheme: str) -> dict[str, str]:
    """By topic, as the scheme was when it was last trained."""
    topics = select(models.c.plan["topics"]).where(models.c.scheme == scheme)
    return connection.scalar(topics.order_by(models.c.trained_at.desc()).limit(1)) or {}


def label_names(connection: Connection, origin: str) -> list[str]:
    """The labels that an origin has given."""
    return _distinct(connection, article_topics.c.topic, article_topics.c.origin == origin)


def _distinct(connection: Connection, name: Column[str], *conditions: ColumnElement[bool]) -> list[str]:
    """Each name is one step in an index, where DISTINCT would read all of it."""
    least = select(func.min(name).label("name")).where(*conditions)
    names = least.cte(recursive=True)
    following = least.where(name > names.c.name).correlate(names).scalar_subquery()
    names = names.union_all(select(following).where(names.c.name.is_not(None)))
    return list(connection.scalars(select(names.c.name).where(names.c.name.is_not(None))))
