"""Where an export's text and labels come from, and whether any of that has changed."""

from importlib.metadata import version

import msgspec
from sqlalchemy import Connection
from xxhash import xxh3_128_hexdigest

from rubrika.exports.choice import Choice
from rubrika.exports.manifest import Source
from rubrika.exports.options import ExportOptions
from rubrika.storage.articles.exportable import read_rights, read_topic_settings, store_state
from rubrika.storage.topics.labels import count_unlabelled


def describe_sources(connection: Connection, choice: Choice) -> list[Source]:
    rights = read_rights(connection)
    sources = []
    for shelf in sorted(choice.shelves, key=str):
        model = choice.topics.models.get(shelf)
        statement, reservation = rights.get(shelf.source, (None, None))
        sources.append(
            Source(
                name=shelf.source,
                language=shelf.language,
                model=model.name if model else None,
                method=model.method if model else None,
                unlabelled=count_unlabelled(connection, model.name, *shelf) if model else 0,
                rights=statement,
                reservation=reservation,
            )
        )
    return sources


def fingerprint(connection: Connection, options: ExportOptions) -> str:
    """A hash of the options and the state of the store. It reads a few rows, however large the store."""
    state = [version("rubrika"), options, store_state(connection)]
    return xxh3_128_hexdigest(msgspec.json.encode(state, order="sorted"))


def topic_settings(connection: Connection) -> str:
    """A hash that changes when the user regroups topics, and not when a run trains a model again."""
    return xxh3_128_hexdigest(msgspec.json.encode(read_topic_settings(connection), order="sorted"))
