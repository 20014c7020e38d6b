"""Current topics, schemes, and the order of corrections.

`assigned_topics` and the keyword counts are derived data: `rubrika.storage.migrate.upgrade` fills them.
"""

from itertools import groupby

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    with op.batch_alter_table("sources") as sources:
        sources.drop_column("has_keywords")
    _extend_models()
    _create_corrections()
    _create_borrowings()
    _create_keyword_tables()
    _create_assigned_topics()


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _integers(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.Integer(), nullable=False) for name in names]


def _extend_models() -> None:
    scheme = sa.Column("scheme", sa.Text(), nullable=False, server_default="")
    if op.get_bind().dialect.name == "sqlite":
        with op.batch_alter_table("models", recreate="always") as models:
            models.add_column(scheme, insert_after="source")
    else:
        op.add_column("models", scheme)
    op.add_column(
        "labellings", sa.Column("complete", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.execute(
        "UPDATE labellings SET complete = true WHERE NOT EXISTS ("
        " SELECT 1 FROM articles a JOIN models m ON m.name = labellings.model"
        " WHERE a.source = labellings.source AND a.revision > labellings.through_revision"
        " AND coalesce(a.language, '') = coalesce(m.language, ''))"
    )
    op.create_table(
        "label_mappings",
        *_texts("model"),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("model", name="pk_label_mappings"),
        sa.ForeignKeyConstraint(["model"], ["models.name"], name="fk_label_mappings_model"),
    )


def _create_corrections() -> None:
    corrections = op.create_table(
        "corrections",
        sa.Column("article_id", ID, nullable=False),
        *_texts("scheme"),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("corrected_at", sa.DateTime(timezone=True)),
        sa.Column("topics", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("article_id", "scheme", name="pk_corrections"),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"], name="fk_corrections_article_id"),
    )
    labels = op.get_bind().exec_driver_sql(
        "SELECT a.id, a.revision, t.topic FROM article_topics t JOIN articles a ON a.id = t.article_id"
        " WHERE t.origin = 'user' ORDER BY a.id, t.rank"
    )
    op.bulk_insert(
        corrections,
        [
            {"article_id": id_, "scheme": "", "revision": number, "topics": [row.topic for row in own]}
            for (id_, number), own in groupby(labels.all(), lambda row: (row.id, row.revision))
        ],
    )


def _create_borrowings() -> None:
    """A source without a model keeps the one that it has borrowed so far: the largest in its language."""
    borrowings = op.create_table(
        "borrowings",
        *_texts("source", "language"),
        sa.Column("model", sa.Text()),
        sa.Column("previous", sa.Text()),
        *_texts("reason", "basis"),
        sa.PrimaryKeyConstraint("source", "language", name="pk_borrowings"),
    )
    run = op.get_bind().exec_driver_sql
    models = run("SELECT source, coalesce(language, ''), articles, name FROM models ORDER BY trained_at")
    latest = {(source, language): (size, name) for source, language, size, name in models}
    largest = {
        language: name for (_, language), (_, name) in sorted(latest.items(), key=lambda item: item[1])
    }
    labelled = run(
        "SELECT DISTINCT l.source, coalesce(m.language, '') FROM labellings l JOIN models m ON name = model"
    )
    reason = "it was the largest model in this language"
    op.bulk_insert(
        borrowings,
        [
            {
                "source": source,
                "language": language,
                "model": largest[language],
                "reason": reason,
                "basis": "",
            }
            for source, language in labelled.all()
            if (source, language) not in latest
        ],
    )


def _create_keyword_tables() -> None:
    op.create_table(
        "label_choices",
        *_texts("source", "choice"),
        sa.PrimaryKeyConstraint("source", name="pk_label_choices"),
    )
    op.create_table(
        "keyword_counts",
        sa.Column("key", ID, autoincrement=False, nullable=False),
        *_texts("source", "language", "topic"),
        *_integers("articles", "sections"),
        *_texts("status"),
        sa.PrimaryKeyConstraint("key", name="pk_keyword_counts"),
    )
    op.create_index(
        "ix_keyword_counts_source_language_status_sections_articles",
        "keyword_counts",
        ["source", "language", "status", "sections", "articles"],
    )
    op.create_table(
        "keyword_totals",
        *_texts("source", "language"),
        *_integers("tagged", "several"),
        sa.Column("reviewed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("source", "language", name="pk_keyword_totals"),
    )


def _create_assigned_topics() -> None:
    op.create_table(
        "assigned_topics",
        sa.Column("article_id", ID, nullable=False),
        *_texts("scheme", "topic", "origin"),
        sa.Column("score", sa.Double()),
        *_integers("rank", "hidden"),
        sa.PrimaryKeyConstraint("article_id", "scheme", "topic", "origin", name="pk_assigned_topics"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_assigned_topics_scheme_hidden_topic_article_id",
        "assigned_topics",
        ["scheme", "hidden", "topic", "article_id"],
    )
    models_best = sa.text("rank = 1 AND origin <> 'user' AND origin <> 'editor'")
    op.create_index(
        "ix_assigned_topics_scheme_score_article_id",
        "assigned_topics",
        ["scheme", "score", "article_id"],
        sqlite_where=models_best,
        postgresql_where=models_best,
    )
    counting = "article_id, topic, origin, score, rank FROM assigned_topics WHERE hidden = 0"
    op.execute(f"CREATE VIEW current_topics AS SELECT {counting} AND scheme = ''")
    op.execute(f"CREATE VIEW scheme_topics AS SELECT scheme, {counting} AND scheme <> ''")
