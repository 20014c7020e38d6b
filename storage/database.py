"""Opening a store, and its transactions."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError, OperationalError

from rubrika.errors import RubrikaError
from rubrika.storage.failures import explain_failure
from rubrika.storage.location import parse_location, public_name
from rubrika.storage.migrate import HEAD, schema_version, upgrade

_WRITE_LOCK = 0x5275627269_6B61
_BUSY_SECONDS = 600
_CONNECT_SECONDS = 15
_OLDEST_SQLITE = (3, 36)
_OLDEST_POSTGRESQL = (14,)
_NEWER_SQLITE = "use a Python that brings a newer one, as those of uv and conda do, or use PostgreSQL"


class Store:
    """An open store. Get one from `open_store`."""

    def __init__(self, url: URL) -> None:
        self.url = url
        self.path = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self._file: os.stat_result | None = None
        self._spares = _spare_engines(self.path.absolute() if self.path else url)
        try:
            self.engine = self._spares.pop()
        except IndexError:
            self.engine = _sqlite_engine(self.path) if self.path else _postgresql_engine(url)

    def __str__(self) -> str:
        """Its name for messages, without a password."""
        return public_name(self.url)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One unchanging view of the store, which holds up no writer."""
        self._check_file()
        with self.engine.connect() as connection:
            if self.path:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that excludes other writers from its start, on both databases. Keep it short.

        Ids, revisions and duplicate groups are read and then written, which is safe only so.
        """
        self._check_file()
        with self.engine.begin() as connection:
            _exclude_writers(connection)
            yield connection
            if not self.path:
                _analyze_grown_tables(connection)
        self._check_file()

    def _check_file(self) -> None:
        """SQLite goes on reading and writing a file that has lost its name, and reports success."""
        if self._file and not (self._place.exists() and os.path.samestat(self._file, self._place.stat())):
            raise RubrikaError(
                f"the store {self} was deleted or replaced while this command had it open, "
                "so nothing was saved to it; start the command again"
            )

    def _note_file(self) -> None:
        if self.path:
            self._place = self.path.absolute()
            self._file = self._place.stat()

    def _close(self) -> None:
        self.engine.dispose()
        self._spares.append(self.engine)


@lru_cache(maxsize=8)
def _spare_engines(location: Path | URL) -> list[Engine]:
    """Those of closed stores. They hold no connection, but keep their compiled statements."""
    return []


Location: TypeAlias = str | os.PathLike[str] | Store | None


def locate(db: Location) -> URL:
    """A SQLite path or a PostgreSQL URL; by default `RUBRIKA_DB`, else `rubrika.db`."""
    if isinstance(db, Store):
        return db.url
    return parse_location(os.fspath(db or os.environ.get("RUBRIKA_DB") or "rubrika.db"))


@contextmanager
def open_store(db: Location = None, *, create: bool = False) -> Iterator[Store]:
    """Only with `create` is a store made. An open store is handed back as it is.

    A database's error inside the block comes out as a `RubrikaError` that says what to do.
    """
    store = db if isinstance(db, Store) else Store(locate(db))
    try:
        if store is not db:
            _prepare(store, create)
            store._note_file()
        yield store
    except (DBAPIError, store.engine.dialect.loaded_dbapi.Error) as error:
        # With two stores open, the other's error is left to its own block.
        cause = error.orig if isinstance(error, DBAPIError) else error
        if isinstance(cause, sqlite3.Error) != bool(store.path):
            raise
        raise RubrikaError(explain_failure(error, str(store))) from error
    finally:
        if store is not db:
            store._close()


def _prepare(store: Store, create: bool) -> None:
    missing = RubrikaError(f"there is no store at {store}; crawl or import first, or name one with --db")
    if store.path:
        _check_version("SQLite", sqlite3.sqlite_version_info, _OLDEST_SQLITE, _NEWER_SQLITE)
    if store.path and store.path.is_dir():
        raise RubrikaError(
            f"{store} is a folder; name a file in it with --db, such as {store.path / 'rubrika.db'}"
        )
    if store.path and not store.path.exists():
        if not create:
            raise missing
        store.path.parent.mkdir(parents=True, exist_ok=True)
    with store.read() as connection:
        if not store.path:
            server = connection.dialect.server_version_info or _OLDEST_POSTGRESQL
            _check_version("PostgreSQL", server, _OLDEST_POSTGRESQL, "upgrade the server")
        version = schema_version(connection, str(store))
    if version == HEAD:
        return
    if not (create or version):
        raise missing
    _migrate(store)


def _check_version(name: str, found: tuple[Any, ...], oldest: tuple[int, ...], advice: str) -> None:
    if found < oldest:
        needed, own = (".".join(map(str, version)) for version in (oldest, found))
        raise RubrikaError(f"Rubrika needs {name} {needed} or later, and this is {own}; {advice}")


def _migrate(store: Store) -> None:
    with store.engine.begin() as connection:
        if store.path:
            # An article and its terms each fill about one page of the default size. It holds for a new file.
            connection.exec_driver_sql("PRAGMA page_size = 16384")
            _when_free(connection, "PRAGMA journal_mode = WAL")
            # With foreign keys on, rebuilding a table would delete the rows that refer to it. The setting
            # cannot change inside a transaction; `upgrade` checks the keys at its end.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        _exclude_writers(connection)
        upgrade(connection)
    store.engine.dispose()


def _exclude_writers(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        _when_free(connection, "BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")


def _analyze_grown_tables(connection: Connection) -> None:
    """Autovacuum may come a minute late. A join planned meanwhile, for tables thought empty, is quadratic."""
    grown = connection.exec_driver_sql(
        "SELECT oid::regclass::text FROM pg_class"
        " WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema()))"
        " AND pg_has_role(relowner, 'USAGE') AND pg_relation_size(oid) / 8192 > 1.5 * relpages + 64"
    )
    if tables := ", ".join(grown.scalars()):
        connection.exec_driver_sql(f"ANALYZE {tables}")


def _when_free(connection: Connection, statement: str) -> None:
    """SQLite's own waiting is deaf to Ctrl-C, misses short gaps between another command's writes, and does
    not apply to changing the journal mode."""
    database: Any = connection.connection.driver_connection
    deadline = time.monotonic() + _BUSY_SECONDS
    database.execute("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                connection.exec_driver_sql(statement)
                return
            except OperationalError as error:
                busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                if not busy or time.monotonic() > deadline:
                    raise
            time.sleep(0.01)
    finally:
        database.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")


def _sqlite_engine(path: Path) -> Engine:
    # isolation_level=None stops the driver from beginning transactions of its own.
    options = {"timeout": _BUSY_SECONDS, "isolation_level": None}
    # Absolute, so that `:memory:` is a file like any other.
    engine = create_engine(
        URL.create("sqlite", database=str(path.absolute())), connect_args=options, max_overflow=-1
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA cache_size = -65536")
        connection.execute("PRAGMA secure_delete = OFF")

    return engine


def _postgresql_engine(url: URL) -> Engine:
    url = url.set(query={"connect_timeout": str(_CONNECT_SECONDS), "client_encoding": "utf8", **url.query})
    # A prepared statement keeps the plan that suited a table when it was nearly empty.
    engine = create_engine(url, pool_pre_ping=True, connect_args={"prepare_threshold": None}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        # Compiling a query takes longer than any of these take to run.
        connection.execute("SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET jit = off")
        connection.commit()

    return engine
