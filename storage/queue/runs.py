"""Runs of the crawler, and telling the living from the dead."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from datetime import UTC, date, datetime, timedelta
from itertools import count
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, insert, select, update

from rubrika.errors import RubrikaError
from rubrika.storage.database import Store
from rubrika.storage.locks import try_lock
from rubrika.storage.queue import pages as queue
from rubrika.storage.tables.crawl import runs

# A machine that loses power leaves its lock with PostgreSQL until the connection times out.
_SILENCE = timedelta(minutes=15)


def _now() -> datetime:
    return datetime.now(UTC)


@dataclass(kw_only=True)
class Run:
    """One crawl of one site."""

    id: int = 0
    source: str
    site: str
    """A built-in name, a profile's path or a URL."""
    status: Literal["running", "done", "failed", "interrupted", "killed"] = "running"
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


_FIELDS = [each.name for each in fields(Run)]


def _values(run: Run) -> dict[str, Any]:
    return {name: getattr(run, name) for name in _FIELDS}


@contextmanager
def take_seat(store: Store) -> Iterator[int]:
    """Hold the first free seat. A run is alive for as long as its seat is held."""
    for seat in count():
        with try_lock(store, f"crawl {seat}") as taken:
            if taken:
                with store.write() as connection:
                    for row in _running(connection):
                        if row.seat == seat:
                            _bury(connection, row)
                yield seat
                return


def start_run(connection: Connection, run: Run, seat: int) -> None:
    run.id = (connection.scalar(select(func.max(runs.c.id))) or 0) + 1
    connection.execute(insert(runs).values(seat=seat, **_values(run)))


def save_run(connection: Connection, run: Run) -> None:
    run.updated_at = _now()
    own = update(runs).where(runs.c.id == run.id, runs.c.status == "running")
    if not connection.execute(own.values(_values(run))).rowcount:
        raise RubrikaError("another crawler took over after this one lost touch with the store; run it again")


def touch_runs(connection: Connection, ids: list[int]) -> None:
    """Show that these runs are alive while they wait for a site."""
    connection.execute(
        update(runs).where(runs.c.id.in_(ids), runs.c.status == "running").values(updated_at=_now())
    )


def bury_dead(store: Store, connection: Connection, run: Run) -> None:
    """Give the pages of the site's dead crawlers back to the queue."""
    for row in _running(connection):
        if row.source == run.source and row.id != run.id and _is_dead(store, row):
            _bury(connection, row)


def list_runs(store: Store, source: str | None = None, limit: int | None = None) -> list[Run]:
    """The latest first."""
    query = select(runs).order_by(runs.c.id.desc()).limit(limit)
    with store.read() as connection:
        rows = connection.execute(query.where(runs.c.source == source) if source else query).all()
    listed = [Run(**{name: getattr(row, name) for name in _FIELDS}) for row in rows]
    for run, row in zip(listed, rows, strict=True):
        run.rejected, run.failed, run.skipped = map(Counter, (run.rejected, run.failed, run.skipped))
        if run.status == "running" and _is_dead(store, row):
            run.status = "killed"
    return listed


def _running(connection: Connection) -> list[Row[Any]]:
    return list(connection.execute(select(runs).where(runs.c.status == "running")))


def _is_dead(store: Store, row: Row[Any]) -> bool:
    with try_lock(store, f"crawl {row.seat}") as free:
        return free or _now() - row.updated_at > _SILENCE


def _bury(connection: Connection, row: Row[Any]) -> None:
    connection.execute(update(runs).where(runs.c.id == row.id).values(status="killed"))
    queue.release(connection, row.source, row.id)


def last_site(connection: Connection, source: str) -> str | None:
    """What was crawled under this source's name."""
    return connection.scalar(select(runs.c.site).where(runs.c.source == source).order_by(runs.c.id.desc()))
