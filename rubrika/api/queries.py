"""Reading the store: search, pages of articles, counts and SQL."""

from collections import namedtuple
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import TypedDict, Unpack

from rubrika.api.rows import Rows, Table
from rubrika.errors import UsageError
from rubrika.storage.articles import statistics
from rubrika.storage.articles.listing import StoredArticle, count_selected, read_articles, select_ids
from rubrika.storage.articles.selection import Selection
from rubrika.storage.articles.statistics import MonthCount, OriginCount, SourceCount, TopicCount, TopicMonth
from rubrika.storage.database import Location, open_store
from rubrika.storage.readonly import Result, run_query
from rubrika.storage.search import ranking
from rubrika.storage.search.ranking import Hit, find

__all__ = [
    "Hit",
    "Stats",
    "StoredArticle",
    "articles",
    "count_matches",
    "search",
    "sql",
    "stats",
    "stream_sql",
    "topic_months",
]

_MOST_ROWS = 2**31


class ArticleFilters(TypedDict, total=False):
    """Every filter but `topics`."""

    sources: Sequence[str]
    languages: Sequence[str]
    since: date | None
    until: date | None
    origins: Sequence[str]
    min_score: float | None
    scheme: str | None


class Filters(ArticleFilters, total=False):
    """The fields of `rubrika.storage.articles.selection.Selection`."""

    topics: Sequence[str]


@dataclass(frozen=True)
class Stats:
    articles: int
    words: int
    duplicates: int
    sources: Rows[SourceCount]
    months: Rows[MonthCount]
    origins: Rows[OriginCount]
    """The articles that each has labelled, whether or not its labels count."""
    topics: Rows[TopicCount]
    """The current topics, the largest first."""


def search(
    query: str, *, limit: int = 20, offset: int = 0, db: Location = None, **filters: Unpack[Filters]
) -> Rows[Hit]:
    """The articles that have all the words, in any form, and all the "quoted phrases"; the best first."""
    _check_page(limit, offset)
    selection = Selection(**filters)
    with open_store(db) as store, store.read() as connection:
        return Rows(find(connection, query, selection, limit, offset), Hit)


def count_matches(
    query: str = "", *, most: int | None = None, db: Location = None, **filters: Unpack[Filters]
) -> int:
    """How many articles `search` finds or, for an empty query, `articles`. Counting stops at `most`."""
    selection = Selection(**filters)
    with open_store(db) as store, store.read() as connection:
        if query.strip():
            return ranking.count_matches(connection, query, selection, most)
        return count_selected(connection, selection, most)


def articles(
    *,
    ids: int | Sequence[int] | None = None,
    limit: int | None = 50,
    offset: int = 0,
    db: Location = None,
    **filters: Unpack[Filters],
) -> Rows[StoredArticle]:
    """A page of articles with their labels, the latest day first. `limit=None` gives them all."""
    _check_page(limit or 0, offset)
    selection = Selection(**filters)
    with open_store(db) as store, store.read() as connection:
        page = select_ids(connection, selection, [ids] if isinstance(ids, int) else ids, limit, offset)
        return Rows(read_articles(connection, page, selection.scheme), StoredArticle)


def stats(*, db: Location = None, **filters: Unpack[Filters]) -> Stats:
    """Articles and words by source, month, origin of the label and topic."""
    selection = Selection(**filters)
    with open_store(db) as store, store.read() as connection:
        sources, months = statistics.count_articles(connection, selection)
        origins = statistics.count_origins(connection, selection)
        topics = statistics.count_topics(connection, selection)
    return Stats(
        articles=sum(source.articles for source in sources),
        words=sum(source.words for source in sources),
        duplicates=sum(source.duplicates for source in sources),
        sources=Rows(sources, SourceCount),
        months=Rows(months, MonthCount),
        origins=Rows(origins, OriginCount),
        topics=Rows(topics, TopicCount),
    )


def topic_months(
    topics: Sequence[str] = (), *, db: Location = None, **filters: Unpack[ArticleFilters]
) -> Rows[TopicMonth]:
    """Each current topic's size in each month."""
    selection = Selection(topics=topics, **filters)
    with open_store(db) as store, store.read() as connection:
        return Rows(statistics.count_months(connection, selection), TopicMonth)


def sql(query: str, *, db: Location = None) -> Table:
    """The rows of one statement that only reads."""
    with stream_sql(query, db=db) as (columns, rows):
        named = namedtuple("Row", columns, rename=True)  # type: ignore[misc]
        return Table(columns, map(named._make, rows))


@contextmanager
def stream_sql(query: str, *, db: Location = None) -> Iterator[Result]:
    """The names of the columns, and the rows one by one, for results larger than memory."""
    with open_store(db) as store, run_query(store, query) as result:
        yield result


def _check_page(limit: int, offset: int) -> None:
    if not (0 <= limit < _MOST_ROWS and 0 <= offset < _MOST_ROWS):
        raise UsageError(f"a limit or an offset is a number from 0 to {_MOST_ROWS - 1:,}")
