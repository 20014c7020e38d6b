"""Where a store is, from what the user typed."""

import re
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from rubrika.errors import UsageError

_FORM = "postgresql://user:password@host/name"
# A mistyped URL or libpq's `host=... password=...` must not become a file's name, which messages show.
_MEANT_AS_SERVER = re.compile(
    r"postgres(ql)?(\+\w+)?:|.*\b(password|dbname)\s*=|[^/\\]*:[^\\]*@", re.IGNORECASE
)


def parse_location(location: str) -> URL:
    """No message repeats the location, which may hold a password."""
    if "://" not in location:
        if _MEANT_AS_SERVER.match(location):
            raise UsageError(f"a PostgreSQL database is named as {_FORM}")
        return URL.create("sqlite", database=str(Path(location).expanduser()))
    try:
        url = make_url(location.strip())
    except (ArgumentError, ValueError):
        raise UsageError(f"the database's URL is not of the form {_FORM}") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        if "@" in f"{url.host}{url.database}" or (url.password and location.count("@") > 1):
            raise UsageError("the database's URL has a second @; write one in a name or password as %40")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database:
        return URL.create("sqlite", database=url.database)
    raise UsageError(f"a store is a SQLite file or a postgresql:// URL, not {url.drivername}://")


def public_name(url: URL) -> str:
    """For messages: without a password, or the options, which may hold one."""
    if url.get_backend_name() == "sqlite":
        return url.database or ""
    return str(url.set(drivername="postgresql", query={}))
