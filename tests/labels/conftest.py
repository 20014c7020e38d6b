"""An invented archive whose topics each have words of their own."""

import itertools
import random
from datetime import date, timedelta

import pytest
from sqlalchemy import text

from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store

WORDS = {
    "sport": "hokej brankář trenér zápas turnaj útočník stadion rozhodčí obránce sezona medaile fanoušci",
    "počasí": "bouřka mráz sněžení teplota vichr mlha oblačnost náledí srážky předpověď vedro kroupy",
    "peníze": "banka úroky inflace akcie rozpočet dluhopis burza hypotéka mzda spoření daně investor",
    "kultura": "divadlo opera herec premiéra galerie malíř román orchestr festival režisér balet básník",
}
COMMON = "včera město lidé zpráva týden mluvčí uvedl region večer ráno situace letos podzim obec kraj"


class Archive:
    def __init__(self, db):
        self.db = db
        self.random = random.Random(0)
        self.numbers = itertools.count(1)

    def text(self, *topics):
        words = [word for topic in topics for word in self.random.choices(WORDS[topic].split(), k=14)]
        words += self.random.choices(COMMON.split(), k=16)
        self.random.shuffle(words)
        return " ".join(words) + "."

    def article(self, topic, *, labelled=True, dated=True, **fields):
        number = next(self.numbers)
        usual = {
            "source": "noviny",
            "external_id": str(number),
            "language": "cs",
            "text": self.text(topic),
            "keywords": (topic,) if labelled else (),
            "published_on": date(2020, 1, 1) + timedelta(number) if dated else None,
        }
        return Article(**usual | fields)

    def store(self, *articles, revise=False):
        with open_store(self.db, create=True) as store, store.write() as connection:
            ingest(connection, articles, revise=revise)

    def add(self, count, topics=("sport", "počasí", "peníze"), **fields):
        self.store(*(self.article(topics[n % len(topics)], **fields) for n in range(count)))

    def labels(self, origin):
        query = text("SELECT article_id, topic FROM article_topics WHERE origin = :origin ORDER BY rank")
        found = {}
        with open_store(self.db) as store, store.read() as connection:
            for article_id, topic in connection.execute(query, {"origin": origin}):
                found.setdefault(article_id, []).append(topic)
        return found


@pytest.fixture
def archive(db):
    """On both databases."""
    return Archive(db)


@pytest.fixture
def local(sqlite_db):
    """In `rubrika.db`, where the `cli` fixture finds it."""
    return Archive(sqlite_db)
