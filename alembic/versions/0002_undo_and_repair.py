"""Tables for stubs, removals and exports; and the section labels that the first release deleted."""

import logging
import re
from urllib.parse import quote

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

log = logging.getLogger("rubrika.store")


def upgrade() -> None:
    op.add_column(
        "article_topics", sa.Column("section_only", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("runs", sa.Column("examples", sa.JSON(), nullable=True))
    op.add_column("pages", sa.Column("keywords", sa.JSON(), nullable=True))
    op.add_column("article_versions", sa.Column("details", sa.JSON(), nullable=True))
    op.add_column(
        "article_versions", sa.Column("status", sa.Text(), nullable=False, server_default="earlier")
    )
    op.create_table(
        "counters",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_counters"),
    )
    op.create_table(
        "removals",
        sa.Column("digest", ID, autoincrement=False, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("address", sa.BigInteger(), nullable=True),
        sa.Column("of_id", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("digest", "source", name="pk_removals"),
    )
    op.create_table(
        "exports",
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("written_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("article_ids", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("path", name="pk_exports"),
    )
    op.create_table(
        "stubs",
        sa.Column("key", ID, autoincrement=False, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("words", sa.LargeBinary(), nullable=False),
        sa.Column("follows_teaser", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_stubs"),
    )
    op.create_table(
        "stub_candidates",
        sa.Column("key", ID, autoincrement=False, nullable=False),
        sa.Column("article_id", ID, autoincrement=False, nullable=False),
        sa.Column("page_id", ID, autoincrement=False, nullable=False),
        sa.Column("replacement", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("key", "article_id", "page_id", name="pk_stub_candidates"),
        sqlite_with_rowid=False,
    )
    _restore_sections()
    _normalise_page_keys()


def _restore_sections() -> None:
    """A source's first keyword used to delete all its section labels. `articles.section` still has them."""
    op.execute("""
        UPDATE article_topics SET section_only = TRUE
        WHERE origin = 'editor' AND article_id IN (
            SELECT id FROM articles WHERE source IN (SELECT name FROM sources WHERE NOT has_keywords))
    """)
    # The expression keeps SQLite from walking all the editor's labels for each article.
    labels = "FROM article_topics AS t WHERE t.article_id = articles.id AND t.origin || '' = 'editor'"
    restored = op.get_bind().exec_driver_sql(f"""
        INSERT INTO article_topics (article_id, topic, origin, score, rank, section_only)
        SELECT id, section, 'editor', 1.0, (SELECT coalesce(max(t.rank), 0) + 1 {labels}), TRUE
        FROM articles
        WHERE section IS NOT NULL AND NOT EXISTS (SELECT 1 {labels} AND t.topic = articles.section)
    """)
    if restored.rowcount:
        log.warning("the store was upgraded: %s section labels were restored", f"{restored.rowcount:,}")


def _normalise_page_keys() -> None:
    """`%c4%8f` and `%C4%8F` were two pages. The crawler now knows a page by the second spelling alone."""

    def normal(escape: re.Match[str]) -> str:
        character = chr(int(escape[0][1:], 16))
        return character if re.fullmatch("[A-Za-z0-9._~-]", character) else escape[0].upper()

    connection = op.get_bind()
    pages = sa.table("pages", *map(sa.column, ("id", "source", "key", "articles")))
    escaped = sa.select(*pages.c["id", "source", "key"]).where(pages.c.key.contains("%", autoescape=True))
    rows = connection.execute(escaped.order_by(pages.c.articles.desc(), pages.c.id)).all()
    changes = []
    for id_, source, key in rows:
        new = quote(re.sub("%[0-9A-Fa-f]{2}", normal, key), "%/?:@!$&'()*+,;=[]|")
        if new != key and not key.startswith("id:"):
            changes.append({"id": id_, "source": source, "key": new})
    if changes:
        free = "NOT EXISTS (SELECT 1 FROM pages WHERE source = :source AND key = :key)"
        connection.execute(sa.text(f"UPDATE pages SET key = :key WHERE id = :id AND {free}"), changes)
