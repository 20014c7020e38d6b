"""Articles, their topics and their sources."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    false,
    text,
)

from rubrika.storage.tables.base import Id, Utc, UtcSeconds, metadata

_IS_COPY, _HAS_PAGE = text("duplicate_of IS NOT NULL"), text("page_id IS NOT NULL")

sources = Table(
    "sources",
    metadata,
    Column("name", Text, primary_key=True),
)

articles = Table(
    "articles",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("source", Text, nullable=False),
    Column("external_id", Text, nullable=False),
    Column("language", Text),
    Column("section", Text),
    Column("published_on", Date),
    Column("published_at", UtcSeconds),
    # The id of the group's first article, never that of another copy.
    Column("duplicate_of", Id),
    Column("kind", Text, nullable=False),
    Column("words", Integer, nullable=False),
    # Rises in commit order with every new, edited or corrected article, so "what is new" is a range.
    Column("revision", BigInteger, nullable=False),
    # Hashes of the title and text, and of what else the publisher says about the article.
    Column("digest", BigInteger, nullable=False),
    Column("details_digest", BigInteger, nullable=False),
    Column("stored_at", Utc, nullable=False),
    Column("page_id", Id),
    Column("url", Text),
    Column("title", Text),
    # Last, because SQLite walks a long value's overflow pages to reach any column after it.
    Column("text", Text, nullable=False),
    Index(None, "source", "external_id", unique=True),
    Index(None, "source", "language", "revision"),
    Index(None, "revision", unique=True),
    # Holds all that filters and counts need, so that neither reads the texts.
    Index("ix_articles_published_on", "published_on", "id", "source", "language", "words", "duplicate_of"),
    Index(None, "duplicate_of", sqlite_where=_IS_COPY, postgresql_where=_IS_COPY),
    Index(None, "page_id", sqlite_where=_HAS_PAGE, postgresql_where=_HAS_PAGE),
)

article_topics = Table(
    "article_topics",
    metadata,
    Column("article_id", Id, ForeignKey("articles.id"), primary_key=True),
    Column("topic", Text, primary_key=True),
    Column("origin", Text, primary_key=True),
    Column("score", Double),
    Column("rank", Integer, nullable=False),
    # The publisher's label is the article's section, and not one of its keywords too.
    Column("section_only", Boolean, nullable=False, server_default=false()),
    Index(None, "origin", "topic", "article_id"),
    sqlite_with_rowid=False,
)

article_versions = Table(
    "article_versions",
    metadata,
    Column("article_id", Id, ForeignKey("articles.id"), primary_key=True),
    Column("revision", BigInteger, primary_key=True),
    Column("stored_at", Utc, nullable=False),
    Column("title", Text),
    Column("text", Text, nullable=False),
    # Its section, keywords, dates, kind and address. The first release did not keep them.
    Column("details", JSON),
    # See rubrika.storage.articles.versions.Status.
    Column("status", Text, nullable=False, server_default="earlier"),
)
