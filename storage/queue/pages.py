"""The crawl queue: every address that a site is known to have, and what became of it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import astuple
from sqlalchemy import ColumnElement, Connection, bindparam, func, or_, select, update

from rubrika.storage.bulk import among, insert_rows, prefer_indexes
from rubrika.storage.tables.crawl import pages

Role = Literal["listed", "guessed", "day", "followed", "captured"]
"""How a page was found: in a listing, by its id or date, through a link, or only in the Wayback Machine."""
State = Literal["queued", "claimed", "done", "rejected", "gone", "failed", "barred", "removed"]

MAX_ATTEMPTS = 5
_LATE_ATTEMPTS = 5
_BETWEEN_LATE_ATTEMPTS = timedelta(hours=20)
MAX_DEPTH = 4
_INDEX = "index.html"
RECENT = timedelta(hours=48)
_UNCONDITIONAL_REVISIT = timedelta(hours=1)


class Page(Struct, kw_only=True, gc=False):
    id: int = 0
    source: str
    key: str
    """Its identity: the same for every address of one page."""
    url: str
    role: Role
    rank: int
    """The lowest is fetched first."""
    section: str | None = None
    earliest: date | None = None
    latest: date | None = None
    """The bounds of its day of publication, as far as they are known."""
    capture: str | None = None
    """The timestamp of a copy in the Wayback Machine."""
    parent_id: int | None = None
    depth: int = 0
    """Links followed since one last led to a new article."""
    state: State = "queued"
    reason: str | None = None
    attempts: int = 0
    """Runs that requested it and got no article."""
    run_id: int | None = None
    fetched_at: datetime | None = None
    published_at: datetime | None = None
    articles: int = 0
    etag: str | None = None
    last_modified: str | None = None
    keywords: Sequence[str] | None = None
    """Those of its entry in a feed, for a page that names none itself."""


_FIELDS = Page.__struct_fields__
_SELECT = select(*pages.c[_FIELDS])
# The user may remove a page while a crawler has it.
_SAVE = update(pages).where(pages.c.id == bindparam("page"), pages.c.state != "removed")
_CLAIM = update(pages).where(pages.c.id.in_(bindparam("ids", expanding=True))).values(state="claimed")


@dataclass(frozen=True)
class Scope:
    """The part of the queue that a run may take. Pages outside it wait for a run that wants them."""

    source: str
    since: date | None = None
    until: date | None = None
    wayback: bool = False
    left_out: tuple[range, ...] = ()
    """Ranks at which a page is outside the dates, unless it is known to be within them."""
    spent_ranks: tuple[int, ...] = ()
    """Ranks whose pages have stopped leading to new articles."""
    below_rank: int | None = None

    def wants(self, page: Page) -> bool:
        """Whether the page may be within the dates."""
        too_old = self.since and page.latest and page.latest < self.since
        too_new = self.until and page.earliest and page.earliest > self.until
        return not (too_old or too_new)

    def conditions(self) -> list[ColumnElement[bool]]:
        conditions = [
            pages.c.source == self.source,
            pages.c.depth <= MAX_DEPTH,
            pages.c.capture.is_not(None) if self.wayback else pages.c.role != "captured",
        ]
        if self.since:
            conditions.append(or_(pages.c.latest.is_(None), pages.c.latest >= self.since))
        if self.until:
            conditions.append(or_(pages.c.earliest.is_(None), pages.c.earliest <= self.until))
        if self.spent_ranks:
            conditions.append(pages.c.rank.not_in(self.spent_ranks))
        if self.below_rank is not None:
            conditions.append(pages.c.rank < self.below_rank)
        for ranks in self.left_out:
            conditions.append(
                pages.c.latest.is_not(None) | ~pages.c.rank.between(ranks.start, ranks.stop - 1)
            )
        return conditions


def _pages(connection: Connection, query: Any) -> list[Page]:
    return [Page(**dict(zip(_FIELDS, row, strict=True))) for row in connection.execute(query)]


def known(connection: Connection, source: str, keys: Sequence[str]) -> dict[str, Page]:
    """By the keys given. A folder and its `index.html` are one page, under the key that came first."""
    prefer_indexes(connection)
    twins = {key: twin for key in keys if (twin := _twin(key))}
    query = _SELECT.where(pages.c.source == source, among(connection, pages.c.key, {*keys, *twins.values()}))
    found = {page.key: page for page in _pages(connection, query)}
    return {key: page for key in keys if (page := found.get(key) or found.get(twins.get(key, key)))}


def _twin(key: str) -> str | None:
    if key.endswith(f"/{_INDEX}"):
        return key.removesuffix(_INDEX)
    return key + _INDEX if key.endswith("/") else None


def enqueue(connection: Connection, found: Sequence[Page], merge: Callable[[Page, Page], Page | None]) -> int:
    """Add one source's pages, and return how many are new. `merge(old, found)` may change a known one."""
    if not found:
        return 0
    distinct = {page.key: page for page in found}
    for key in [key for key in distinct if key.endswith(_INDEX) and _twin(key) in distinct]:
        del distinct[key]
    old = known(connection, found[0].source, list(distinct))
    new = [page for key, page in distinct.items() if key not in old]
    for id_, page in enumerate(new, (connection.scalar(select(func.max(pages.c.id))) or 0) + 1):
        page.id = id_
    insert_rows(connection, pages, _FIELDS, map(astuple, new))
    merged = (
        merge(page, distinct[key]) for key, page in old.items() if page.state not in ("claimed", "removed")
    )
    save(connection, filter(None, merged))
    return len(new)


def save(connection: Connection, changed: Iterable[Page]) -> None:
    rows = [dict(zip(_FIELDS[3:], astuple(page)[3:], strict=True), page=page.id) for page in changed]
    if rows:
        connection.execute(_SAVE, rows)


def move(connection: Connection, page_id: int, key: str, url: str) -> None:
    """The page has a new address, and keeps its article."""
    connection.execute(update(pages).where(pages.c.id == page_id).values(key=key, url=url))


def claim(
    connection: Connection, scope: Scope, run_id: int, count: int, ids: Collection[int] | None = None
) -> list[Page]:
    """Take the first `count` waiting pages, of all or of `ids`."""
    prefer_indexes(connection)
    query = _SELECT.where(*_in_state(scope, "queued", ids)).order_by(pages.c.rank, pages.c.id)
    claimed = _pages(connection, query.limit(count)) if count > 0 else []
    if claimed:
        connection.execute(_CLAIM, {"ids": [page.id for page in claimed], "run_id": run_id})
    for page in claimed:
        page.run_id = run_id
    return claimed


def count(connection: Connection, scope: Scope, state: State, ids: Collection[int] | None = None) -> int:
    return connection.scalar(select(func.count()).where(*_in_state(scope, state, ids))) or 0


def _in_state(scope: Scope, state: State, ids: Collection[int] | None) -> list[ColumnElement[bool]]:
    if ids is None:
        return [*scope.conditions(), pages.c.state == state]
    # As an expression, the state cannot draw the planner away from the primary key.
    return [*scope.conditions()[1:], pages.c.state + "" == state, pages.c.id.in_(ids)]


def _requeue(connection: Connection, source: str, *conditions: ColumnElement[bool]) -> None:
    connection.execute(update(pages).where(pages.c.source == source, *conditions).values(state="queued"))


def release(connection: Connection, source: str, run_id: int, to: State = "queued") -> None:
    """Give back the pages that a run has claimed."""
    held = update(pages).filter_by(source=source, state="claimed", run_id=run_id)
    connection.execute(held.values(state=to))


def requeue_failed(connection: Connection, source: str, final_reasons: Collection[str]) -> None:
    """Frequent runs could use up a page's attempts within one outage, so the later ones are a day apart.

    A listed page that was rejected gets one such attempt, as it may have been an error page with status 200.
    """
    long_ago = pages.c.fetched_at < datetime.now(UTC) - _BETWEEN_LATE_ATTEMPTS
    due = (pages.c.attempts < MAX_ATTEMPTS) | (long_ago & (pages.c.attempts < MAX_ATTEMPTS + _LATE_ATTEMPTS))
    _requeue(connection, source, pages.c.state == "failed", due)
    once = (pages.c.state == "rejected", pages.c.role == "listed", pages.c.attempts == 1, long_ago)
    _requeue(connection, source, *once, pages.c.reason.not_in(final_reasons))


def requeue_barred(connection: Connection, source: str) -> None:
    _requeue(connection, source, pages.c.state == "barred")


def requeue_recent(connection: Connection, sources: Collection[str]) -> None:
    """Recent articles may have been edited. Asking is free where the site can answer "not modified"."""
    now = datetime.now(UTC)
    due = or_(
        pages.c.etag.is_not(None),
        pages.c.last_modified.is_not(None),
        pages.c.fetched_at < now - _UNCONDITIONAL_REVISIT,
    )
    # As expressions, these cannot draw the planner away from the index of times.
    done = among(connection, pages.c.source + "", sources) & (pages.c.state + "" == "done")
    recent = pages.c.published_at.between(now - RECENT, now + RECENT)
    connection.execute(update(pages).where(recent, done, due).values(state="queued"))


def retry_rejected(connection: Connection, ids: Collection[int]) -> None:
    """Count these pages as failed, so that later runs try them again."""
    connection.execute(
        update(pages).where(pages.c.id.in_(ids), pages.c.state == "rejected").values(state="failed")
    )


def reset_depths(connection: Connection, parent_ids: Collection[int]) -> None:
    """These pages linked to new articles, so links are followed further from them."""
    # Grandchildren too: the next page of a listing is often read before the articles beside its link.
    children = select(pages.c.id).where(pages.c.parent_id.in_(parent_ids))
    for parents, depth in (children, 2), (parent_ids, 1):
        near = update(pages).where(pages.c.parent_id.in_(parents), pages.c.depth > depth)
        connection.execute(near.values(depth=depth))


def depths(connection: Connection, ids: Collection[int]) -> dict[int, int]:
    rows = connection.execute(select(pages.c.id, pages.c.depth).where(pages.c.id.in_(ids)))
    return {row.id: row.depth for row in rows}


def failed_among(connection: Connection, ids: Collection[int]) -> list[Page]:
    # As an expression, the state cannot draw the planner away from the primary key.
    return _pages(
        connection, _SELECT.where(among(connection, pages.c.id, ids), pages.c.state + "" == "failed")
    )


def has_articles(connection: Connection, source: str) -> bool:
    # A page whose revisit failed keeps its articles.
    fetched = select(pages.c.id).where(pages.c.source == source, pages.c.state.in_(["done", "failed"]))
    return connection.scalar(fetched.where(pages.c.articles > 0).limit(1)) is not None


def next_article(connection: Connection, source: str, ranks: range) -> Page | None:
    """The best-ranked page within `ranks` that is an article, or that a listing takes for one."""
    query = _SELECT.where(
        pages.c.source == source,
        pages.c.rank.between(ranks.start, ranks.stop - 1),
        or_(pages.c.role == "listed", pages.c.articles > 0, pages.c.published_at.is_not(None)),
    )
    best = (
        _pages(connection, query.where(pages.c.state == state).order_by(pages.c.rank).limit(1))
        for state in ("queued", "claimed", "done")
    )
    return min((page for found in best for page in found), key=lambda page: page.rank, default=None)
