"""Rewriting a store's files after a removal. Both databases leave deleted rows on the disk until then."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from sqlalchemy import JSON, Connection, Integer, LargeBinary, String, delete, insert, select

from rubrika.errors import RubrikaError
from rubrika.storage.database import Store
from rubrika.storage.tables import metadata
from rubrika.storage.tables.articles import article_versions, articles
from rubrika.storage.tables.base import Utc
from rubrika.storage.tables.crawl import page_bodies, pages
from rubrika.storage.tables.history import counters
from rubrika.storage.tables.index import SEARCH_INDEX, article_terms

_PENDING = "removals to purge"
_WAIT_SECONDS = 60


def request_purge(connection: Connection) -> None:
    """In the transaction that removes, so that a purge which is killed is still known to be due."""
    due = _pending(connection) + 1
    connection.execute(delete(counters).where(counters.c.name == _PENDING))
    connection.execute(insert(counters).values(name=_PENDING, value=due))


def purge_is_due(connection: Connection) -> bool:
    return _pending(connection) > 0


def purge(store: Store) -> None:
    with store.read() as connection:
        due = _pending(connection)
    if due:
        (_purge_sqlite if store.path else _purge_postgresql)(store)
        with store.write() as connection:
            connection.execute(delete(counters).where(counters.c.name == _PENDING, counters.c.value == due))


def _pending(connection: Connection) -> int:
    return connection.scalar(select(counters.c.value).where(counters.c.name == _PENDING)) or 0


def _purge_sqlite(store: Store) -> None:
    with store.write() as connection:
        # The index only marks an entry as deleted, until its segments are merged.
        connection.exec_driver_sql(f"INSERT INTO {SEARCH_INDEX} ({SEARCH_INDEX}) VALUES ('optimize')")
    with store.engine.connect() as connection:
        connection.exec_driver_sql("VACUUM")
        waits = connection.exec_driver_sql("PRAGMA busy_timeout").scalar()
        connection.exec_driver_sql("PRAGMA busy_timeout = 100")
        try:
            _wait_until(lambda: not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar())
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {waits}")


def _purge_postgresql(store: Store) -> None:
    with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        owned = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'articles'::regclass"
        if not connection.exec_driver_sql(owned).scalar():
            raise RubrikaError(
                "the articles are removed, but only the tables' owner can erase them from the server's "
                "files; run `rubrika remove` as that user"
            )
    with store.write() as connection:
        _replace_statistics(connection)
    with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        # A rewrite keeps the rows that an open transaction may still want to see.
        now = connection.exec_driver_sql("SELECT pg_current_xact_id()::xid").scalar()
        older = (
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            " AND pid <> pg_backend_pid() AND coalesce(backend_type, '') <> 'autovacuum worker'"
            f" AND age(backend_xmin) > age('{now}'::xid)"
        )
        _wait_until(lambda: not connection.exec_driver_sql(older).scalar())
        connection.exec_driver_sql(f"VACUUM FULL {', '.join(metadata.tables)}, pg_statistic")


def _replace_statistics(connection: Connection) -> None:
    """They hold sample values. ANALYZE leaves an empty table's as they are, so those get a blank row."""
    blanks = {Integer: 0, String: "", LargeBinary: b"", JSON: {}, Utc: datetime.now(UTC)}
    tables = (articles, article_versions, article_terms, pages, page_bodies)
    for table in tables:
        required = [column for column in table.c if not column.nullable]
        row = {c.name: blank for c in required for kind, blank in blanks.items() if isinstance(c.type, kind)}
        connection.execute(insert(table).values(row))
    connection.exec_driver_sql(f"ANALYZE {', '.join(metadata.tables)}")
    for table in reversed(tables):
        connection.execute(delete(table).where(table.c[0] == 0))


def _wait_until(done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not done():
        if time.monotonic() > deadline:
            raise RubrikaError(
                "the articles are removed, but another command still reads the store as it was, so they are "
                "not yet erased from its files; run `rubrika remove` without arguments when that has ended"
            )
        time.sleep(0.1)
