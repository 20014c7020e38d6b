"""The names of the topics that exist, without reading their articles."""

from sqlalchemy import Column, ColumnElement, Connection, func, select

from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.tables.models import models
from rubrika.storage.tables.topics import assigned_topics, corrections, keyword_counts
from rubrika.storage.topics.given import OWN
from rubrika.storage.topics.keywords import TOPIC, read_statuses
from rubrika.storage.topics.rules import BELOW_EDITOR, BELOW_USER, Rules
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
    keywords = set(read_statuses(connection, shelf))
    return [
        shelf_topics(connection, shelf),
        set(topic_names(connection, scheme, every_origin=True)),
        keywords,
    ]


def shelf_topics(connection: Connection, shelf: Shelf) -> set[str]:
    """The publisher's topics, those of a borrowed model, and those of the shelf's corrections."""
    count, rules = keyword_counts.c, Rules(connection)
    names: set[str] = set()
    lenders = rules.labellers(shelf, OWN)
    for each in {shelf, *(lender.trained_on for lender in lenders if lender.trained_on)}:
        topics = select(count.topic).where(
            each.rows_of(keyword_counts), count.status == TOPIC, count.articles > 0
        )
        names.update(connection.scalars(topics))
    for lender in lenders:
        if lender.trained_on is None:
            names.update(label_names(connection, lender.model))
    on_shelf = select(articles.c.id).where(articles.c.id == corrections.c.article_id, shelf.condition)
    corrected = select(corrections.c.topics).where(
        corrections.c.scheme == OWN, on_shelf.scalar_subquery().is_not(None)
    )
    return names.union(*connection.scalars(corrected))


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
