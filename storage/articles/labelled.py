"""Reading many articles with their labels, in order of id and a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, func, select

from rubrika.storage.tables.articles import article_topics, articles, sources
from rubrika.storage.topics.labels import Shelf, of_origin

_BATCH_ARTICLES = 500
_BATCH_WORDS = 150_000
_GROUP = func.coalesce(articles.c.duplicate_of, articles.c.id)
_WITH_TEXT = ("external_id", "url", "section", "published_on", "published_at", "title", "text")

Listing = NDArray[np.int32]
"""A row for each article: its id, its words, and the id of its duplicate group's first article."""
ID, WORDS, GROUP = range(3)


@dataclass(slots=True)
class Labelled:
    words: int
    """As its listing has them."""
    id: int
    source: str
    language: str | None
    group: str
    """Names its duplicate group alike in any store: the source and own id of the group's first article."""
    has_keywords: bool
    """Whether its source's editor topics are keywords, and not sections."""
    external_id: str = ""
    url: str | None = None
    section: str | None = None
    published_on: date | None = None
    published_at: datetime | None = None
    title: str | None = None
    text: str = ""
    labels: dict[str, dict[str, float]] = field(default_factory=dict)
    """Origin, then topic and score in order of rank."""

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.source, self.language)


def list_articles(connection: Connection, *conditions: ColumnElement[bool]) -> Listing:
    """Filtering once, and then reading by id, leaves neither database a slow plan for each batch."""
    query = select(articles.c.id, articles.c.words, _GROUP)
    rows = connection.execute(query.where(*conditions), execution_options={"yield_per": 10_000})
    listing = np.fromiter((number for row in rows for number in row), np.int32).reshape(-1, 3)
    return listing[listing[:, ID].argsort()]


def spread(listing: Listing, size: int) -> Listing:
    """At most `size` articles, evenly spaced."""
    return listing[:: len(listing) // size + 1]


def read_labelled(
    connection: Connection, listing: Listing, *, text: bool = False
) -> Iterator[list[Labelled]]:
    """The listed articles. Without `text`, the fields from `external_id` to `text` are not read."""
    first = articles.alias()
    has_keywords = select(sources.c.has_keywords).where(sources.c.name == articles.c.source).scalar_subquery()
    query = select(
        *articles.c["id", "source", "language"], first.c.source + "\n" + first.c.external_id, has_keywords
    )
    query = query.join_from(articles, first, first.c.id == _GROUP)
    if text:
        query = query.add_columns(*articles.c[_WITH_TEXT])
    label = article_topics.c
    labels = select(label.article_id, label.origin, label.topic, label.score).order_by("article_id", "rank")
    for listed in _batches(listing):
        words = dict(listed[:, [ID, WORDS]].tolist())
        rows = connection.execute(query.where(articles.c.id.in_(list(words)))).all()
        batch = {row[0]: Labelled(words[row[0]], *row) for row in rows}
        labelled = connection.execute(labels.where(article_topics.c.article_id.in_(list(words)))).all()
        for id_, origin, topic, score in labelled:
            batch[id_].labels.setdefault(origin, {})[topic] = 1.0 if score is None else score
        yield [batch[id_] for id_ in words]


def given_topics(
    connection: Connection, origin: str, *conditions: ColumnElement[bool]
) -> Iterator[list[str]]:
    """The topics of one origin, for each article that has any."""
    query = select(articles.c.id, article_topics.c.topic).join_from(articles, article_topics)
    query = query.where(of_origin(origin), *conditions).order_by(articles.c.revision)
    rows = connection.execute(query, execution_options={"yield_per": 10_000})
    return ([topic for _, topic in own] for _, own in groupby(rows, itemgetter(0)))


def read_texts(connection: Connection, listing: Listing) -> Iterator[Sequence[str]]:
    query = select(articles.c.text).order_by(articles.c.id)
    for listed in _batches(listing):
        yield connection.scalars(query.where(articles.c.id.in_(listed[:, ID].tolist()))).all()


def _batches(listing: Listing) -> Iterator[Listing]:
    while len(listing):
        batch = listing[:_BATCH_ARTICLES]
        batch = batch[: 1 + batch[:, WORDS].cumsum().searchsorted(_BATCH_WORDS)]
        yield batch
        listing = listing[len(batch) :]
