"""Recognising a store's schema, and bringing it up to date."""

import logging
from pathlib import Path

from sqlalchemy import Connection, inspect

from rubrika.errors import RubrikaError

VERSION_TABLE = "rubrika_version"

# Beside `storage`, in a checkout and in the installed package alike.
SCRIPTS = Path(__file__).resolve().parents[1] / "alembic"
# Read from the file names, so that opening a current store need not import Alembic.
HEAD = max(path.name[:4] for path in SCRIPTS.glob("versions/[0-9]*.py"))


def schema_version(connection: Connection, name: str) -> str | None:
    """None for an empty database. One that must not be touched raises."""
    tables = inspect(connection).get_table_names()
    if not tables:
        _check_encoding(connection, name)
        return None
    if VERSION_TABLE not in tables:
        raise RubrikaError(f"{name} is not a Rubrika store; name a new file or an empty database with --db")
    version = connection.exec_driver_sql(f"SELECT max(version_num) FROM {VERSION_TABLE}").scalar()
    if not version:
        raise RubrikaError(
            f"the store {name} is damaged (its schema has no version); restore it from a backup"
        )
    if version != HEAD and not any(
        path.name.startswith(f"{version}_") for path in SCRIPTS.glob("versions/*.py")
    ):
        raise RubrikaError(f"{name} was written by a newer release (schema {version}); upgrade Rubrika")
    return version


def upgrade(connection: Connection) -> None:
    """Run the missing migrations inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    from rubrika.storage.articles.repair import restore_overwritten
    from rubrika.storage.topics.current import rebuild_topics

    before = schema_version(connection, "the store")
    if before == HEAD:
        return  # another command was quicker
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, "head")
    # Derived data comes from today's code, which a migration must not import.
    rebuild_topics(connection)
    if before == "0001" and (restored := restore_overwritten(connection)):
        logging.getLogger("rubrika.store").warning(
            "the store was upgraded: %s texts that a stub had overwritten were restored; "
            "the next crawl asks for their pages again",
            f"{restored:,}",
        )
    if connection.dialect.name == "sqlite" and (
        row := connection.exec_driver_sql("PRAGMA foreign_key_check").first()
    ):
        raise RubrikaError(
            f"a migration would leave rows of {row[0]} without their {row[2]}, so it was undone"
        )


def _check_encoding(connection: Connection, name: str) -> None:
    if connection.dialect.name == "postgresql":
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise RubrikaError(
                f"{name} is in {encoding}, not UTF-8; make a database with createdb -E UTF8 -T template0"
            )
