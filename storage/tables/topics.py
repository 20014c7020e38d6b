"""What decides an article's topics, and the result. See rubrika.storage.topics.rules."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    text,
)

from rubrika.storage.tables.base import Id, Utc, metadata

MODELS_BEST = text("rank = 1 AND origin <> 'user' AND origin <> 'editor'")
"""That a row of `assigned_topics` is a model's best topic. Only this wording lets a query use their index."""

# In these tables an empty `scheme` means each source's own topics, and an empty `language` an unknown one.

# Derived from all the others. The public views `current_topics` and `scheme_topics` are its rows that count.
assigned_topics = Table(
    "assigned_topics",
    metadata,
    Column("article_id", Id, primary_key=True),
    Column("scheme", Text, primary_key=True),
    Column("topic", Text, primary_key=True),
    Column("origin", Text, primary_key=True),
    Column("score", Double),
    Column("rank", Integer, nullable=False),
    # 0 for a topic that counts; else flags that say why it does not.
    Column("hidden", Integer, nullable=False),
    Index(None, "scheme", "hidden", "topic", "article_id"),
    Index(None, "scheme", "score", "article_id", sqlite_where=MODELS_BEST, postgresql_where=MODELS_BEST),
    sqlite_with_rowid=False,
)

corrections = Table(
    "corrections",
    metadata,
    Column("article_id", Id, ForeignKey("articles.id"), primary_key=True),
    Column("scheme", Text, primary_key=True),
    # The revision that it gave its article. Among copies, the highest counts.
    Column("revision", BigInteger, nullable=False),
    # Null for those made before the store kept the time.
    Column("corrected_at", Utc),
    Column("topics", JSON, nullable=False),
)

# Only for the sources that do not use both sections and keywords.
label_choices = Table(
    "label_choices",
    metadata,
    Column("source", Text, primary_key=True),
    Column("choice", Text, nullable=False),
)

# A publisher's labels, after the topic map.
keyword_counts = Table(
    "keyword_counts",
    metadata,
    # A hash of the next three columns, so that one query finds the labels of many sources.
    Column("key", Id, primary_key=True, autoincrement=False),
    Column("source", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("articles", Integer, nullable=False),
    # Those of them whose section it is.
    Column("sections", Integer, nullable=False),
    Column("status", Text, nullable=False),
    # Finds the few labels whose status may have to change without reading the many rare ones.
    Index(None, "source", "language", "status", "sections", "articles"),
)

keyword_totals = Table(
    "keyword_totals",
    metadata,
    Column("source", Text, primary_key=True),
    Column("language", Text, primary_key=True),
    # Articles with a keyword, and with more than one.
    Column("tagged", Integer, nullable=False),
    Column("several", Integer, nullable=False),
    # Whether the statuses in `keyword_counts` follow from the present counts.
    Column("reviewed", Boolean, nullable=False),
)
