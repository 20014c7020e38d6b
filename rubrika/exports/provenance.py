"""Where an export's text and labels come from, and whether any of that has changed."""

from importlib.metadata import version

import msgspec
from sqlalchemy import Connection, select
from xxhash import xxh3_128_hexdigest

from rubrika.exports.choice import Choice
from rubrika.exports.manifest import Source
from rubrika.exports.options import Options
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.crawl import rights
from rubrika.storage.tables.models import labellings, models
from rubrika.storage.topics.labels import count_unlabelled


def describe_sources(connection: Connection, choice: Choice) -> list[Source]:
    stated = {row.source: row for row in connection.execute(select(rights))}
    sources = []
    for shelf in sorted(choice.shelves, key=str):
        model, right = choice.topics.models.get(shelf), stated.get(shelf.source)
        sources.append(
            Source(
                name=shelf.source,
                language=shelf.language,
                model=model.name if model else None,
                method=model.method if model else None,
                unlabelled=count_unlabelled(connection, model.name, *shelf) if model else 0,
                rights=right.statement if right else None,
                reservation=right.reservation if right else None,
            )
        )
    return sources


def fingerprint(connection: Connection, options: Options) -> str:
    """Reads a few rows however large the store: any change to an article raises its revision."""
    latest = select(*articles.c["revision", "source", "external_id", "digest"]).order_by(
        articles.c.revision.desc()
    )
    queries = (
        latest.limit(100),
        select(*models.c["name", "source", "method", "through_revision", "quality", "topic_map"]).order_by(
            "trained_at"
        ),
        select(*labellings.c["model", "source", "through_revision"]),
        select(*rights.c["source", "statement", "reservation"]),
    )
    rows = [
        [msgspec.json.encode(tuple(row), order="sorted") for row in connection.execute(q)] for q in queries
    ]
    # Two databases need not sort names alike.
    state = [version("rubrika"), options, *rows[:2], *map(sorted, rows[2:])]
    return xxh3_128_hexdigest(msgspec.json.encode(state))
