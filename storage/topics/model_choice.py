"""Which model speaks for a source."""

from sqlalchemy import Connection, select

from rubrika.storage.tables.models import models


def model_for(connection: Connection, source: str, language: str | None) -> str | None:
    """The source's latest model in that language; else, of other sources' latest, the best-trained."""
    query = select(*models.c["source", "name", "articles"]).where(models.c.language == language)
    latest = {row.source: row for row in connection.execute(query.order_by(models.c.trained_at))}
    best = latest.get(source) or max(latest.values(), key=lambda row: (row.articles, row.name), default=None)
    return best.name if best else None
