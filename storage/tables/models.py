"""Trained models, and how far each has labelled."""

from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Integer, LargeBinary, Table, Text

from rubrika.storage.tables.base import Utc, metadata

models = Table(
    "models",
    metadata,
    # The `origin` of its labels.
    Column("name", Text, primary_key=True),
    Column("source", Text, nullable=False),
    Column("language", Text),
    Column("method", Text, nullable=False),
    Column("trained_at", Utc, nullable=False),
    Column("articles", Integer, nullable=False),
    Column("topics", Integer, nullable=False),
    # It learnt from the articles up to this revision, and was last weighed against a successor at that one.
    Column("through_revision", BigInteger, nullable=False),
    Column("checked_revision", BigInteger, nullable=False),
    Column("quality", JSON, nullable=False),
    # The options of `train`, so that a scheduled run can train it again in the same way.
    Column("plan", JSON, nullable=False),
    # Keyword -> topic, or -> "" for none. A keyword that is absent is its own topic.
    Column("topic_map", JSON, nullable=False),
    Column("payload", LargeBinary, nullable=False),
)

labellings = Table(
    "labellings",
    metadata,
    Column("model", Text, ForeignKey("models.name"), primary_key=True),
    Column("source", Text, primary_key=True),
    Column("through_revision", BigInteger, nullable=False),
)
