"""What crawlers remember about a site between runs, and share while they run."""

import time
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Table, bindparam, func, insert, select, update

from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.tables.crawl import bookmarks, hosts, rights

# Built once, since they run for every request.
_FREE_AT = select(hosts.c.free_at).where(hosts.c.host == bindparam("name"))
_SET_FREE_AT = update(hosts).where(hosts.c.host == bindparam("name"))


def _put(connection: Connection, table: Table, key: dict[str, str], **values: Any) -> None:
    if not connection.execute(update(table).filter_by(**key).values(values)).rowcount:
        connection.execute(insert(table).values(key | values))


def bookmark(connection: Connection, source: str, name: str) -> Any:
    return connection.scalar(select(bookmarks.c.value).filter_by(source=source, name=name))


def set_bookmark(connection: Connection, source: str, name: str, value: Any) -> None:
    _put(connection, bookmarks, {"source": source, "name": name}, value=value)


def statement(connection: Connection, source: str) -> str | None:
    return connection.scalar(select(rights.c.statement).filter_by(source=source))


def set_statement(connection: Connection, sources: Collection[str], stated: str) -> None:
    theirs = among(connection, rights.c.source, sources)
    known = connection.scalars(select(rights.c.source).where(theirs))
    insert_rows(connection, rights, ["source"], zip(set(sources).difference(known)))
    connection.execute(update(rights).where(theirs).values(statement=stated, stated_at=datetime.now(UTC)))


def set_reservation(connection: Connection, source: str, reservation: str) -> None:
    _put(connection, rights, {"source": source}, reservation=reservation)


def host_wait(connection: Connection, host: str) -> float:
    """Seconds until the host may be asked again."""
    return max(0, (connection.scalar(_FREE_AT, {"name": host}) or 0) - _clock(connection))


def take_turn(connection: Connection, host: str, within: float, seconds: float) -> tuple[float, float | None]:
    """The seconds until the host is free and, if that is `within` reach, a ticket that then holds it."""
    free_at, now = connection.scalar(_FREE_AT, {"name": host}), _clock(connection)
    wait = max(0, (free_at or 0) - now)
    if wait > within:
        return wait, None
    _set_free_at(connection, host, free_at, ticket := now + wait + seconds)
    return wait, ticket


def end_turn(connection: Connection, host: str, ticket: float | None, seconds: float) -> None:
    """Give back what is left of the ticket's hold, and hold the host for so many seconds from now."""
    free_at, until = connection.scalar(_FREE_AT, {"name": host}), _clock(connection) + seconds
    if free_at is None or free_at == ticket or free_at < until:
        _set_free_at(connection, host, free_at, until)


def _set_free_at(connection: Connection, host: str, old: float | None, free_at: float) -> None:
    if old is None:
        connection.execute(insert(hosts), {"host": host, "free_at": free_at})
    else:
        connection.execute(_SET_FREE_AT, {"name": host, "free_at": free_at})


def _clock(connection: Connection) -> float:
    """The server's clock, since those of the crawlers' machines may differ."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return connection.execute(select(func.clock_timestamp())).scalar_one().timestamp()
