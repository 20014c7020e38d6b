"""The lines that a source repeats: footers, pleas to subscribe, contact details."""

from collections import Counter

from sqlalchemy import Connection

from rubrika.storage.articles.labelled import list_articles, read_texts, spread
from rubrika.storage.tables.articles import articles
from rubrika.storage.topics.labels import Shelf
from rubrika.text.lines import line_keys

_SAMPLE = 10_000
_REPEATS = 5


def repeated_lines(connection: Connection, shelf: Shelf) -> frozenset[int]:
    """Counted in a sample of the whole source, so that memory is flat and no filter changes the answer."""
    listing = list_articles(connection, shelf.condition, articles.c.duplicate_of.is_(None))
    counts: Counter[int] = Counter()
    for texts in read_texts(connection, spread(listing, _SAMPLE)):
        for text in texts:
            counts.update(line_keys(text))
    return frozenset(key for key, n in counts.items() if n >= _REPEATS)
