"""Crawl runs, and detection of runs whose process has died."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, date, datetime, timedelta
from itertools import count
from typing import Any, Literal, Self, TypeAlias

from sqlalchemy import Connection, Row, bindparam, func, insert, select, update

from rubrika.errors import RubrikaError
from rubrika.storage.database import Store
from rubrika.storage.locks import try_lock
from rubrika.storage.queue import pages as queue
from rubrika.storage.tables.crawl import runs

# A machine that loses power leaves its lock with PostgreSQL until the connection times out.
_SILENCE = timedelta(minutes=15)
_EXAMPLES_A_REASON = 3

Status: TypeAlias = Literal["running", "done", "degraded", "failed", "interrupted", "killed"]
Outcome: TypeAlias = Literal["rejected", "failed", "skipped"]


def _now() -> datetime:
    return datetime.now(UTC)


@dataclass(kw_only=True)
class Run:
    """One crawl of one site."""

    id: int = 0
    source: str
    site: str
    """A built-in name, a profile's path or a URL."""
    status: Status = "running"
    started_at: datetime = field(default_factory=_now)
    updated_at: datetime = field(default_factory=_now)
    fetched: int = 0
    """Pages that the site answered for, listings included."""
    stored: int = 0
    revised: int = 0
    waiting: int = 0
    """Pages left in the queue for a later run."""
    rejected: Counter[str] = field(default_factory=Counter)
    """Pages that gave no article, by reason."""
    failed: Counter[str] = field(default_factory=Counter)
    """Pages that could not be fetched, by reason."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Addresses that were unused, unchanged, forbidden or outside the dates, by reason."""
    reached: date | None = None
    """The oldest day that it came to."""
    error: str | None = None
    """Why it failed."""
    warning: str | None = None
    """Why it is `degraded`: it came to its end, but much of the site failed or was rejected."""
    examples: dict[str, list[str]] = field(default_factory=dict)
    """A few addresses for each reason in `rejected` and `failed`."""

    def count(self, outcome: Outcome, reason: str, url: str | None = None) -> None:
        getattr(self, outcome)[reason] += 1
        if url and outcome != "skipped":
            self._add_examples(reason, [url])

    def add(self, other: "Run") -> None:
        """Add the articles and pages that `other` has counted."""
        self.stored += other.stored
        self.revised += other.revised
        self.rejected.update(other.rejected)
        self.failed.update(other.failed)
        self.skipped.update(other.skipped)
        self.reached = min(filter(None, (self.reached, other.reached)), default=None)
        for reason, urls in other.examples.items():
            self._add_examples(reason, urls)

    def plus(self, other: "Run") -> Self:
        """Like `add`, on a copy."""
        counts = {name: getattr(self, name).copy() for name in ("rejected", "failed", "skipped", "examples")}
        copy = replace(self, **counts)
        copy.add(other)
        return copy

    def _add_examples(self, reason: str, urls: list[str]) -> None:
        known = self.examples.get(reason, [])
        self.examples[reason] = list(dict.fromkeys(known + urls))[:_EXAMPLES_A_REASON]


# The status tells whether the column `error` holds an error or a warning.
_FIELDS = [each.name for each in fields(Run) if each.name != "warning"]
_SAVE = update(runs).where(runs.c.id == bindparam("run"), runs.c.status == "running")


def _values(run: Run) -> dict[str, Any]:
    values = {name: getattr(run, name) for name in _FIELDS}
    return values | {"error": run.warning} if run.status == "degraded" else values


@contextmanager
def acquire_run_lock(store: Store) -> Iterator[int]:
    """Hold the first free lock, and yield its number. A run is alive for as long as its lock is held."""
    for lock in count():
        with try_lock(store, f"crawl {lock}") as taken:
            if taken:
                with store.write() as connection:
                    for row in _running(connection, seat=lock):
                        _mark_killed(connection, row)
                yield lock
                return


def start_run(connection: Connection, run: Run, lock: int) -> None:
    run.id = (connection.scalar(select(func.max(runs.c.id))) or 0) + 1
    connection.execute(insert(runs).values(seat=lock, **_values(run)))


def save_runs(connection: Connection, changed: Sequence[Run]) -> None:
    rows = [_values(run) | {"run": run.id, "updated_at": _now()} for run in changed]
    if connection.execute(_SAVE, rows).rowcount < len(rows):
        raise RubrikaError("another crawler took over after this one lost touch with the store; run it again")


def touch_runs(connection: Connection, ids: list[int]) -> None:
    """Show that these runs are alive while they wait for a site."""
    connection.execute(
        update(runs).where(runs.c.id.in_(ids), runs.c.status == "running").values(updated_at=_now())
    )


def requeue_abandoned_pages(store: Store, connection: Connection, run: Run) -> None:
    """Give the pages of the site's dead crawlers back to the queue."""
    for row in _running(connection, source=run.source):
        if row.id != run.id and _is_dead(store, row):
            _mark_killed(connection, row)


def list_runs(
    store: Store, source: str | None = None, limit: int | None = None, latest: bool = False
) -> list[Run]:
    """The latest first; with `latest`, only the last of each source."""
    query = select(runs).order_by(runs.c.id.desc()).limit(limit)
    if latest:
        query = query.where(runs.c.id.in_(select(func.max(runs.c.id)).group_by(runs.c.source)))
    with store.read() as connection:
        rows = connection.execute(query.where(runs.c.source == source) if source else query).all()
    listed = [Run(**{name: getattr(row, name) for name in _FIELDS}) for row in rows]
    for run, row in zip(listed, rows, strict=True):
        run.rejected, run.failed, run.skipped = map(Counter, (run.rejected, run.failed, run.skipped))
        run.examples = run.examples or {}
        if run.status == "degraded":
            run.error, run.warning = None, run.error
        if run.status == "running" and _is_dead(store, row):
            run.status = "killed"
    return listed


def _running(connection: Connection, **equal: Any) -> list[Row[Any]]:
    query = select(*runs.c["id", "source", "seat", "updated_at"]).filter_by(status="running", **equal)
    return list(connection.execute(query))


def _is_dead(store: Store, row: Row[Any]) -> bool:
    with try_lock(store, f"crawl {row.seat}") as free:
        return free or _now() - row.updated_at > _SILENCE


def _mark_killed(connection: Connection, row: Row[Any]) -> None:
    connection.execute(update(runs).where(runs.c.id == row.id).values(status="killed"))
    queue.release(connection, row.source, row.id)


def last_site(connection: Connection, source: str) -> str | None:
    """What was crawled under this source's name."""
    return connection.scalar(select(runs.c.site).where(runs.c.source == source).order_by(runs.c.id.desc()))
