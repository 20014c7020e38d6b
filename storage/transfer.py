"""Copying a store whole. Every table of the metadata goes, so a new table needs nothing here."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec
from sqlalchemy import Connection, Table, func, select
from xxhash import xxh3_128_intdigest

from rubrika.storage.bulk import insert_rows
from rubrika.storage.tables import metadata
from rubrika.storage.tables.index import SEARCH_INDEX

# Rows may be megabytes long.
_FETCHED_ROWS = 200


def count_rows(connection: Connection) -> dict[str, int]:
    count = select(func.count())
    return {
        table.name: connection.execute(count.select_from(table)).scalar_one()
        for table in metadata.sorted_tables
    }


def transfer(source: Connection, target: Connection, advance: Callable[[int], object]) -> None:
    """Fill an empty PostgreSQL store, inside the caller's transaction."""
    # Building the search index afterwards is several times quicker than keeping it up.
    index = target.exec_driver_sql(f"SELECT pg_get_indexdef('{SEARCH_INDEX}'::regclass)").scalar_one()
    target.exec_driver_sql(f"DROP INDEX {SEARCH_INDEX}")
    for table in metadata.sorted_tables:
        insert_rows(target, table, table.c.keys(), _rows(source, table, advance))
    target.exec_driver_sql("SET LOCAL maintenance_work_mem = '256MB'")
    target.exec_driver_sql(index)
    target.exec_driver_sql(f"ALTER INDEX {SEARCH_INDEX} ALTER COLUMN 1 SET STATISTICS 0")
    target.exec_driver_sql(f"ANALYZE {', '.join(metadata.tables)}")


def first_difference(one: Connection, other: Connection, advance: Callable[[int], object]) -> str | None:
    """The name of a table in which any value of any row differs."""
    for table in metadata.sorted_tables:
        # A sum, because the databases do not order rows alike.
        sums = [sum(map(_digest, _rows(side, table, advance))) for side in (one, other)]
        if sums[0] != sums[1]:
            return table.name
    return None


def _rows(connection: Connection, table: Table, advance: Callable[[int], object]) -> Iterator[Any]:
    for rows in connection.execute(select(table).execution_options(yield_per=_FETCHED_ROWS)).partitions():
        advance(len(rows))
        yield from rows


def _digest(row: Iterable[Any]) -> int:
    return xxh3_128_intdigest(msgspec.msgpack.encode(tuple(row)))
