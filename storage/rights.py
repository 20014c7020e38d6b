"""Which sources the user has stated their right to mine."""

from sqlalchemy import Connection, select

from rubrika.storage.tables.crawl import rights


def sources_with_statement(connection: Connection) -> frozenset[str]:
    return frozenset(connection.scalars(select(rights.c.source).where(rights.c.statement.is_not(None))))
