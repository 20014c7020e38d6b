"""The crawl queue, fetched pages, runs and rights."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from rubrika.storage.tables.base import Id, Utc, metadata

rights = Table(
    "rights",
    metadata,
    Column("source", Text, primary_key=True),
    # What the site says, where it reserves text and data mining.
    Column("reservation", Text),
    # What the user says: research or licensed.
    Column("statement", Text),
    Column("stated_at", Utc),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("source", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("status", Text, nullable=False),
    # The lock that its process holds for as long as it lives.
    Column("seat", Integer, nullable=False),
    Column("started_at", Utc, nullable=False),
    Column("updated_at", Utc, nullable=False),
    Column("fetched", Integer, nullable=False),
    Column("stored", Integer, nullable=False),
    Column("revised", Integer, nullable=False),
    Column("waiting", Integer, nullable=False),
    Column("rejected", JSON, nullable=False),
    Column("failed", JSON, nullable=False),
    Column("skipped", JSON, nullable=False),
    Column("reached", Date),
    Column("error", Text),
    Column("examples", JSON),
    Index(None, "status"),
)

# The fields are explained at rubrika.storage.queue.pages.Page.
pages = Table(
    "pages",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("source", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("rank", BigInteger, nullable=False),
    Column("section", Text),
    Column("earliest", Date),
    Column("latest", Date),
    Column("capture", Text),
    Column("parent_id", Id),
    Column("depth", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text),
    Column("attempts", Integer, nullable=False),
    Column("run_id", Id),
    Column("fetched_at", Utc),
    Column("published_at", Utc),
    Column("articles", Integer, nullable=False),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("keywords", JSON(none_as_null=True)),
    Index(None, "source", "key", unique=True),
    Index(None, "source", "state", "rank", "id"),
    Index(None, "parent_id"),
    Index(None, "published_at"),
)

page_bodies = Table(
    "page_bodies",
    metadata,
    Column("page_id", Id, ForeignKey("pages.id"), primary_key=True, autoincrement=False),
    # Where the bytes came from, after redirects.
    Column("url", Text, nullable=False),
    Column("headers", JSON, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)

# How far each walk through a site has come.
bookmarks = Table(
    "bookmarks",
    metadata,
    Column("source", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

hosts = Table(
    "hosts",
    metadata,
    Column("host", Text, primary_key=True),
    # Unix time before which no crawler may send it a request.
    Column("free_at", Double, nullable=False),
)
