"""Reading many articles with their labels, in order of id and a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, select

from rubrika.storage.bulk import among
from rubrika.storage.tables.articles import articles
from rubrika.storage.topics.given import GIVEN_COLUMNS, GROUP_ID, GivenLabels, add_labels

_BATCH_ARTICLES = 500
_BATCH_WORDS = 150_000
_DETAILS = ("external_id", "digest", "url", "published_on", "published_at", "title")

Listing = NDArray[np.int32]
"""A row for each article: its id, its words, and the id of its duplicate group's first article."""
ID, WORDS, GROUP = range(3)


@dataclass(slots=True, kw_only=True)
class Labelled(GivenLabels):
    """An article as an export reads it, which is mostly without its text."""

    words: int
    """As its listing has them."""
    group: str
    """Names its duplicate group alike in any store: the source and own id of the group's first article."""
    external_id: str = ""
    digest: int = 0
    url: str | None = None
    published_on: date | None = None
    published_at: datetime | None = None
    title: str | None = None
    text: str = ""

    @property
    def has_keywords(self) -> bool:
        return bool(self.keywords)


def list_articles(connection: Connection, *conditions: ColumnElement[bool]) -> Listing:
    """Filtering once, and then reading by id, leaves neither database a slow plan for each batch."""
    query = select(articles.c.id, articles.c.words, GROUP_ID)
    rows = connection.execute(query.where(*conditions), execution_options={"yield_per": 10_000})
    listing = np.fromiter((number for row in rows for number in row), np.int32).reshape(-1, 3)
    return listing[listing[:, ID].argsort()]


def spread(listing: Listing, size: int) -> Listing:
    """At most `size` articles, evenly spaced."""
    return listing[:: len(listing) // size + 1]


def read_labelled(
    connection: Connection, listing: Listing, *, details: bool = False, text: bool = False
) -> Iterator[list[Labelled]]:
    """The listed articles. `details` reads the fields from `external_id` to `title` too, and `text` all."""
    first = articles.alias()
    query = select(*GIVEN_COLUMNS, first.c.source + "\n" + first.c.external_id)
    query = query.join_from(articles, first, first.c.id == GROUP_ID)
    names = ("group", *(_DETAILS if details or text else ()), *(["text"] if text else ()))
    query = query.add_columns(*(articles.c[name] for name in names[1:]))
    given = len(GIVEN_COLUMNS)
    for listed in _batches(listing):
        words = dict(listed[:, [ID, WORDS]].tolist())
        batch = {
            row[0]: Labelled(*row[:given], words=words[row[0]], **dict(zip(names, row[given:], strict=True)))
            for row in connection.execute(query.where(among(connection, articles.c.id, words))).all()
        }
        add_labels(connection, batch)
        yield [batch[id_] for id_ in words]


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
