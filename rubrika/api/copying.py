"""Moving a store from SQLite to PostgreSQL."""

from dataclasses import dataclass

from tqdm import tqdm

from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.database import Location, locate, open_store
from rubrika.storage.transfer import count_rows, first_difference, transfer


@dataclass(frozen=True)
class Copied:
    source: str
    target: str
    """Without its password."""
    tables: dict[str, int]
    """The rows of each."""
    already: bool
    """The target held the same rows before, so nothing was written."""


def copy(target: Location, *, db: Location = None) -> Copied:
    """Copy the SQLite store `db` into an empty PostgreSQL database, and compare every row.

    It is one transaction, so a copy that fails or is killed leaves no rows behind.
    """
    if (
        not target
        or locate(target).get_backend_name() != "postgresql"
        or locate(db).get_backend_name() != "sqlite"
    ):
        raise UsageError(
            "copy goes from SQLite to PostgreSQL: rubrika --db rubrika.db copy postgresql://user@host/name"
        )
    with (
        open_store(db) as source,
        open_store(target, create=True) as destination,
        source.read() as reading,
        destination.write() as writing,
    ):
        tables, held = count_rows(reading), count_rows(writing)
        already, rows = any(held.values()), sum(tables.values())
        taken = RubrikaError(f"{destination} already holds other data than {source}; name an empty database")
        if already and held != tables:
            raise taken
        with tqdm(total=rows * (2 if already else 3), unit="row", disable=None, leave=False) as progress:
            if not already:
                transfer(reading, writing, progress.update)
            if table := first_difference(reading, writing, progress.update):
                raise (
                    taken
                    if already
                    else RubrikaError(
                        f"the table {table} did not arrive as it was sent, so nothing was copied"
                    )
                )
        return Copied(str(source), str(destination), tables, already)
