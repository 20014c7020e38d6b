"""Trained models, which sources they label, and how far each has come."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
    text,
)

from rubrika.storage.tables.base import Utc, metadata

models = Table(
    "models",
    metadata,
    # The `origin` of its labels.
    Column("name", Text, primary_key=True),
    # A model learns either one source's topics or a scheme's. The other column is empty.
    Column("source", Text, nullable=False),
    Column("scheme", Text, nullable=False, server_default=text("''")),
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
    # Last, because SQLite walks a long value's overflow pages to reach any column after it.
    Column("payload", LargeBinary, nullable=False),
)

labellings = Table(
    "labellings",
    metadata,
    Column("model", Text, ForeignKey("models.name"), primary_key=True),
    Column("source", Text, primary_key=True),
    Column("through_revision", BigInteger, nullable=False),
    # Whether it has once labelled all of the source, and so replaced the labels of earlier models.
    Column("complete", Boolean, nullable=False, server_default=false()),
)

# The model that labels a source which has none of its own.
borrowings = Table(
    "borrowings",
    metadata,
    Column("source", Text, primary_key=True),
    Column("language", Text, primary_key=True),
    Column("model", Text),
    # The one before, whose labels count until they are replaced.
    Column("previous", Text),
    Column("reason", Text, nullable=False),
    # How well each candidate fitted, so that it need not be measured every night.
    Column("basis", Text, nullable=False),
)

# Which of a scheme's topics a publisher's label means, as a scheme's model learnt it.
label_mappings = Table(
    "label_mappings",
    metadata,
    Column("model", Text, ForeignKey("models.name"), primary_key=True),
    # A list of rubrika.storage.topics.model_store.LabelMeaning.
    Column("labels", JSON, nullable=False),
)
