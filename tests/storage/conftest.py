import itertools
import random

import pytest

from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article


@pytest.fixture
def add(store):
    """Stores texts, or dicts of an article's fields, in one batch."""
    numbers = itertools.count(1)

    def run(*given, revise=False, screen=False, **shared):
        fields = [{"text": each} if isinstance(each, str) else each for each in given]
        defaults = {"source": "news", "language": "cs"} | shared
        batch = [Article(**{"external_id": str(next(numbers))} | defaults | own) for own in fields]
        with store.write() as connection:
            return ingest(connection, batch, revise=revise, screen=screen)

    return run


@pytest.fixture
def prose():
    """Makes a text of so many invented words, another each time."""
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("bdklmnprstvz", k=7)) for _ in range(5000)]
    return lambda words: " ".join(rng.choices(vocabulary, k=words))
