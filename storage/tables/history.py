"""What the store remembers about texts that it no longer holds, or has refused, or has handed out."""

from sqlalchemy import BigInteger, Boolean, Column, LargeBinary, Table, Text

from rubrika.storage.tables.base import Id, Utc, metadata

# The highest article id and revision at the time of a deletion, so that neither is given out again.
counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

# Hashes of the ids, addresses and texts of removed articles. See rubrika.storage.articles.blocklist.
removals = Table(
    "removals",
    metadata,
    Column("digest", Id, primary_key=True, autoincrement=False),
    Column("source", Text, primary_key=True),
    # The hash of the article's address, which ties its rows together.
    Column("address", BigInteger),
    Column("of_id", Boolean, nullable=False),
)

exports = Table(
    "exports",
    metadata,
    Column("path", Text, primary_key=True),
    Column("written_at", Utc, nullable=False),
    # A compressed bitmap.
    Column("article_ids", LargeBinary, nullable=False),
)

# Texts that a source gives in place of articles, as hashes of words. See rubrika.storage.articles.stubs.
stubs = Table(
    "stubs",
    metadata,
    Column("key", Id, primary_key=True, autoincrement=False),
    Column("source", Text, nullable=False),
    Column("words", LargeBinary, nullable=False),
    Column("follows_teaser", Boolean, nullable=False),
)

# Finds the other addresses that gave a text.
stub_candidates = Table(
    "stub_candidates",
    metadata,
    Column("key", Id, primary_key=True, autoincrement=False),
    Column("article_id", Id, primary_key=True, autoincrement=False),
    # 0 for an article that came from no page of the queue.
    Column("page_id", Id, primary_key=True, autoincrement=False),
    # Hashes of the words that came in place of the article's own. Null where the key is of its own text.
    Column("replacement", LargeBinary),
    sqlite_with_rowid=False,
)
