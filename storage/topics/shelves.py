"""Shelves: a source's articles in one language, the unit that models learn from and label."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, LargeBinary, Row, Table, cast, func, select

from rubrika.errors import RubrikaError
from rubrika.storage.articles.record import storable
from rubrika.storage.bulk import among
from rubrika.storage.tables.articles import articles, sources

_LARGE = 50_000
_RUNS = 25
_TEXTS_AT_ONCE = 300


class Shelf(NamedTuple):
    """A source's articles in one language."""

    source: str
    language: str | None

    def __str__(self) -> str:
        return f"{self.source} ({self.language or 'unknown language'})"

    @property
    def condition(self) -> ColumnElement[bool]:
        """That an article is on it."""
        return (articles.c.source == self.source) & (articles.c.language == self.language)

    @property
    def key(self) -> dict[str, str]:
        """Its columns in the tables that are keyed by shelf, where the language cannot be null."""
        return {"source": self.source, "language": self.language or ""}

    def rows_of(self, table: Table) -> ColumnElement[bool]:
        return (table.c.source == self.source) & (table.c.language == (self.language or ""))


def source_names(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(sources.c.name)))


def find_shelves(connection: Connection, source: str | None = None) -> list[Shelf]:
    """The shelves of one source or of all, a source's largest first."""
    names = source_names(connection)
    if not names:
        raise RubrikaError("the store has no articles; crawl or import first")
    if source is not None and (source := storable(source)) not in names:
        raise RubrikaError(f"there is no source named {source!r}; the store has {', '.join(names)}")
    shelves = []
    for name in names if source is None else [source]:
        found = list(_shelves_of(connection, name))
        if len(found) > 1:
            found.sort(key=lambda shelf: -count_articles(connection, shelf, most=_LARGE))
        shelves += found
    return shelves


def list_shelves(connection: Connection) -> dict[Shelf, int]:
    """Every shelf with its size."""
    return {shelf: count_articles(connection, shelf) for shelf in find_shelves(connection)}


def _shelves_of(connection: Connection, source: str) -> Iterator[Shelf]:
    """Each language is one step in the index, where DISTINCT would read all of it."""
    if count_articles(connection, Shelf(source, None), most=1):
        yield Shelf(source, None)
    language, following = "", select(func.min(articles.c.language)).where(articles.c.source == source)
    while language := connection.scalar(following.where(articles.c.language > language)) or "":
        yield Shelf(source, language)


def count_articles(
    connection: Connection, shelf: Shelf, *conditions: ColumnElement[bool], most: int | None = None
) -> int:
    """Counting stops at `most`."""
    found = select(articles.c.revision).where(shelf.condition, *conditions).limit(most)
    return connection.execute(select(func.count()).select_from(found.subquery())).scalar_one()


def count_newer(connection: Connection, shelf: Shelf, revision: int, most: int | None = None) -> int:
    """The articles added, edited or corrected since that revision."""
    return count_articles(connection, shelf, articles.c.revision > revision, most=most)


def article_ids(connection: Connection, shelf: Shelf) -> list[int]:
    return sorted(connection.scalars(select(articles.c.id).where(shelf.condition)))


def sample_ids(connection: Connection, shelf: Shelf, size: int) -> list[int]:
    """Up to `size` articles, evenly spread over the shelf's revisions. It reads no more of a large shelf."""
    revision = articles.c.revision
    own = select(articles.c.id).where(shelf.condition).order_by(revision)
    if len(first := connection.scalars(own.limit(10 * size)).all()) < 10 * size:
        return [first[n] for n in sorted({n * len(first) // size for n in range(size)}) if first]
    ends = (select(end(revision)).where(shelf.condition).scalar_subquery() for end in (func.min, func.max))
    low, high = connection.execute(select(*ends)).one()
    starts = range(low, high + 1, (high - low) // _RUNS + 1)
    runs = (connection.scalars(own.where(revision >= start).limit(size // _RUNS + 1)) for start in starts)
    return sorted(set().union(*runs))[:size]


def headed_text(connection: Connection) -> ColumnElement[Any]:
    """The title and the text as classifiers read them. SQLite hands over its UTF-8 without decoding it."""
    text = func.coalesce(articles.c.title + "\n", "") + articles.c.text
    return cast(text, LargeBinary) if connection.dialect.name == "sqlite" else text


def read_texts(connection: Connection, ids: Iterable[int]) -> Iterator[bytes | str]:
    """In the order of `ids`. They come a few at a time, so that they are never all in memory."""
    query, waiting = select(articles.c.id, headed_text(connection)), iter(ids)
    while batch := list(islice(waiting, _TEXTS_AT_ONCE)):
        texts = dict(connection.execute(query.where(among(connection, articles.c.id, batch))).all())
        yield from map(texts.__getitem__, batch)


def find_article(connection: Connection, article_id: int) -> Row[str, str | None, str | None, str]:
    """Its source, language, title and text."""
    query = select(articles.c.source, articles.c.language, articles.c.title, articles.c.text)
    # Neither database can compare a number beyond 64 bits.
    if 0 < article_id < 2**63 and (
        row := connection.execute(query.where(articles.c.id == article_id)).first()
    ):
        return row
    raise RubrikaError(f"there is no article with id {article_id}; `rubrika search` shows ids")
