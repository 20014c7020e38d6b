"""Invented articles, each of which can be told by a word of its own."""

import os
import random
from datetime import date, timedelta
from itertools import product

import pytest

from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store

SYLLABLES = ["ba", "ře", "mo", "lu", "ky", "sá", "ně", "to", "vi", "du"]
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)]


class Newsroom:
    def article(self, n, *keywords, about=None, **fields):
        """Half of its words belong to what it is about, which is its first keyword unless given."""
        rng = random.Random(n)
        own = random.Random(about or (keywords[0] if keywords else "")).sample(WORDS, 30)
        sentences = [" ".join(rng.choice(rng.choice([own, WORDS[:200]])) for _ in range(9)) for _ in range(5)]
        text = f"Zpráva {self.mark(n)} {sentences[0]}.\n" + " ".join(
            f"{s.capitalize()}." for s in sentences[1:]
        )
        day = date(2020, 1, 1) + timedelta(n)
        defaults = {"source": "news", "language": "cs", "text": text, "published_on": day}
        return Article(external_id=str(n), keywords=keywords, **defaults | fields)

    def mark(self, n):
        return "x" + "".join(chr(ord("a") + int(digit)) for digit in str(n)) + "x"

    def add(self, db, articles):
        with open_store(db, create=True) as store, store.write() as connection:
            ingest(connection, list(articles))

    def fill(self, db, count=120, topics=("sport", "kultura"), start=0):
        self.add(db, (self.article(n, topics[n % len(topics)]) for n in range(start, start + count)))

    def numbers(self, folder, pattern="*.txt"):
        """Of the articles in a corpus's files, in order and with any repeats."""
        words = " ".join(path.read_text() for path in folder.glob(pattern)).split()
        return sorted(
            int("".join(str(ord(c) - ord("a")) for c in w[1:-1])) for w in words if w[0] == w[-1] == "x"
        )

    def files(self, folder):
        return {
            str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()
        }


@pytest.fixture(scope="session")
def news():
    return Newsroom()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "exports" / "out"


@pytest.fixture(scope="session")
def datasets():
    """Reads only local folders."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    return pytest.importorskip("datasets")
