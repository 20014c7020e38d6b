"""Running a user's SQL. The database itself sees to it that nothing changes."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.articles.record import storable
from rubrika.storage.database import Store

MAX_SQL_CHARACTERS = 1_000_000

Result: TypeAlias = tuple[list[str], Iterator[tuple[Any, ...]]]

_ONLY_READS = "`sql` runs one statement that only reads, such as SELECT"
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
# FTS5 asks for the data version.
_DESCRIBING = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "data_version"}
# What could give a superuser's session its role back: `set_config`, the functions that run a query given as
# text, and escapes that would hide their names.
_REGAINING = re.compile(r'\b(set_config|query_to_xml\w*|ts_stat|ts_rewrite|dblink\w*)\b|\bU&"', re.IGNORECASE)


def _day_or_instant(value: bytes) -> date | str:
    try:
        moment = datetime.fromisoformat(value.decode())
    except ValueError:
        # A UNION can put any text under a date's column.
        return value.decode(errors="replace")
    return moment.replace(tzinfo=UTC) if b":" in value else moment.date()


# So that the public schema's dates have the same types as on PostgreSQL.
sqlite3.register_converter("DATE", _day_or_instant)
sqlite3.register_converter("DATETIME", _day_or_instant)


@contextmanager
def run_query(store: Store, query: str) -> Iterator[Result]:
    """The names of the columns, and the rows as they come."""
    if len(query) > MAX_SQL_CHARACTERS:
        raise UsageError(f"the query is longer than {MAX_SQL_CHARACTERS:,} characters")
    query = storable(query).removeprefix("\ufeff")
    if not query.strip():
        raise UsageError('the query is empty; try "SELECT count(*) FROM articles"')
    with _on_sqlite(store.path, query) if store.path else _on_postgresql(store, query) as result:
        yield result


@contextmanager
def _on_sqlite(path: Path, query: str) -> Iterator[Result]:
    refused = []

    def authorize(action: int, subject: str | None, detail: str | None, *_: object) -> int:
        # A table-valued function is declared by an update of the schema, which SQLite never runs.
        declaring = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
        describing = action == sqlite3.SQLITE_PRAGMA and subject in _DESCRIBING
        # That function takes an address in memory.
        if (action in _READING and detail != "fts3_tokenizer") or declaring or describing:
            return sqlite3.SQLITE_OK
        refused.append(action)
        return sqlite3.SQLITE_DENY

    address = f"{path.resolve().as_uri()}?mode=ro"
    with closing(
        sqlite3.connect(address, uri=True, timeout=60, detect_types=sqlite3.PARSE_DECLTYPES)
    ) as database:
        database.isolation_level = None
        database.set_authorizer(authorize)
        # Running any Python code lets Ctrl-C through.
        database.set_progress_handler(lambda: 0, 100_000)
        try:
            cursor = database.execute(query)
            if not cursor.description:
                raise RubrikaError(f"the query has no result; {_ONLY_READS}")
            yield [column[0] for column in cursor.description], cursor
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", "")
            if code == "SQLITE_INTERRUPT":
                raise KeyboardInterrupt from None
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_IOERR")):
                raise
            hint = f"; {_ONLY_READS}" if refused or code == "SQLITE_READONLY" else ""
            raise RubrikaError(f"the query failed: {error}{hint}") from error


@contextmanager
def _on_postgresql(store: Store, query: str) -> Iterator[Result]:
    """A cursor is declared for one SELECT and for nothing else: not COPY, SET, DO or a second statement."""
    import psycopg

    with store.engine.connect() as connection:
        database: Any = connection.connection.driver_connection
        try:
            database.execute("SET TRANSACTION READ ONLY")
            if database.info.parameter_status("is_superuser") == "on":
                # Even then a superuser's functions could write the server's files.
                if found := _REGAINING.search(query):
                    raise RubrikaError(f"the query may not use {found[0]}; {_ONLY_READS}")
                database.execute("SET LOCAL ROLE pg_read_all_data")
            database.execute("SET LOCAL cursor_tuple_fraction = 1")
            cursor = database.cursor("rows")
            cursor.itersize = 1000
            try:
                cursor.execute(query)
                yield (
                    [column.name for column in cursor.description or []],
                    (tuple(map(_plain, row)) for row in cursor),
                )
            finally:
                database.close()
                cursor.close()
        except psycopg.Error as error:
            state = error.sqlstate or ""
            if state.startswith(("08", "57P")) or (not state and isinstance(error, psycopg.OperationalError)):
                raise
            hint = f"; {_ONLY_READS}" if state in ("42601", "42501", "25006", "0A000") else ""
            raise RubrikaError(f"the query failed: {error.diag.message_primary or error}{hint}") from error
        finally:
            # Whatever the query did to its session ends with it.
            connection.invalidate()


def _plain(value: Any) -> Any:
    """PostgreSQL's sums and means are decimals, where SQLite's are integers and floats."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    return value
