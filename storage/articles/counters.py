"""The last article id and revision given out. Neither is used again, even after a deletion."""

from sqlalchemy import Connection, delete, func, insert, select

from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.history import counters


def last_id(connection: Connection) -> int:
    return _last(connection, "id")


def last_revision(connection: Connection) -> int:
    """It rises whenever an article is added, edited, corrected or deleted."""
    return _last(connection, "revision")


def record_deletion(connection: Connection) -> None:
    """Call before deleting articles. The deletion takes a revision of its own."""
    values = {"id": last_id(connection), "revision": last_revision(connection) + 1}
    connection.execute(delete(counters).where(counters.c.name.in_(values)))
    connection.execute(insert(counters), [{"name": name, "value": value} for name, value in values.items()])


def _last(connection: Connection, name: str) -> int:
    stored = select(func.max(articles.c[name])).scalar_subquery()
    recorded = select(counters.c.value).where(counters.c.name == name).scalar_subquery()
    return max(value or 0 for value in connection.execute(select(stored, recorded)).one())
