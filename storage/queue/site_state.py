"""What crawlers remember about a site between runs, and share while they run."""

import time
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Table, func, insert, select, update

from rubrika.storage.tables.crawl import bookmarks, hosts, rights


def _put(connection: Connection, table: Table, key: dict[str, str], **values: Any) -> None:
    if not connection.execute(update(table).filter_by(**key).values(values)).rowcount:
        connection.execute(insert(table).values(key | values))


def bookmark(connection: Connection, source: str, name: str) -> Any:
    return connection.scalar(select(bookmarks.c.value).filter_by(source=source, name=name))


def set_bookmark(connection: Connection, source: str, name: str, value: Any) -> None:
    _put(connection, bookmarks, {"source": source, "name": name}, value=value)


def statement(connection: Connection, source: str) -> str | None:
    return connection.scalar(select(rights.c.statement).filter_by(source=source))


def set_statement(connection: Connection, source: str, stated: str) -> None:
    _put(connection, rights, {"source": source}, statement=stated, stated_at=datetime.now(UTC))


def set_reservation(connection: Connection, source: str, reservation: str) -> None:
    _put(connection, rights, {"source": source}, reservation=reservation)


def host_wait(connection: Connection, host: str) -> float:
    """Seconds until the host may be asked again."""
    free_at = connection.scalar(select(hosts.c.free_at).filter_by(host=host)) or 0
    return max(0, free_at - _clock(connection))


def take_turn(connection: Connection, host: str, seconds: float) -> tuple[float, float | None]:
    """The seconds until the host is free or, if it is, 0 and a ticket that holds it for so many seconds."""
    if wait := host_wait(connection, host):
        return wait, None
    _put(connection, hosts, {"host": host}, free_at=(ticket := _clock(connection) + seconds))
    return 0, ticket


def end_turn(connection: Connection, host: str, ticket: float | None, seconds: float) -> None:
    """Give back what is left of the ticket's hold, and hold the host for so many seconds from now."""
    connection.execute(update(hosts).filter_by(host=host, free_at=ticket).values(free_at=0))
    if seconds > host_wait(connection, host):
        _put(connection, hosts, {"host": host}, free_at=_clock(connection) + seconds)


def _clock(connection: Connection) -> float:
    """The server's clock, since those of the crawlers' machines may differ."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return connection.execute(select(func.clock_timestamp())).scalar_one().timestamp()
