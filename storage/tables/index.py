"""What finds duplicates and answers searches."""

from sqlalchemy import Column, LargeBinary, Table, Text

from rubrika.storage.tables.base import Id, metadata

# The full-text index over `terms` is each database's own, so the migration alone defines it:
# an FTS5 table on SQLite, a GIN index of tsvectors on PostgreSQL.
SEARCH_INDEX = "article_search"

article_terms = Table(
    "article_terms",
    metadata,
    Column("article_id", Id, primary_key=True, autoincrement=False),
    # See rubrika.storage.search.index.
    Column("terms", Text, nullable=False),
)

# A query is stemmed once for each of these. The code is empty for articles without a language.
indexed_languages = Table("indexed_languages", metadata, Column("code", Text, primary_key=True))

# See rubrika.storage.duplicates.fingerprints.
sketches = Table(
    "sketches",
    metadata,
    Column("article_id", Id, primary_key=True, autoincrement=False),
    Column("sketch", LargeBinary, nullable=False),
)

# A key belongs to the first article that has it, so a template that thousands share adds no work.
duplicate_keys = Table(
    "duplicate_keys",
    metadata,
    Column("key", Id, primary_key=True, autoincrement=False),
    Column("article_id", Id, nullable=False),
)
