"""An invented archive whose topics each have words of their own."""

import itertools
import json
import random
from collections import Counter
from datetime import date, timedelta

import pytest
from sqlalchemy import text

import rubrika
from rubrika.api.queries import count_matches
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

    def current(self, scheme=None):
        """Each article's topics, as users' SQL sees them."""
        view = f"scheme_topics WHERE scheme = '{scheme}'" if scheme else "current_topics"
        found = {}
        for id_, topic in rubrika.sql(f"SELECT article_id, topic FROM {view} ORDER BY rank", db=self.db):
            found.setdefault(id_, []).append(topic)
        return found

    def exported(self, folder, **options):
        """The topics of each exported article that has any."""
        rubrika.export(folder, format="jsonl", db=self.db, **options)
        ids = {(a.source, a.external_id): a.id for a in rubrika.articles(limit=None, db=self.db)}
        lines = (line for path in folder.glob("**/*.jsonl") for line in path.read_text("utf-8").splitlines())
        return {
            ids[row["source"], row["id"]]: row["topics"] for row in map(json.loads, lines) if row["topics"]
        }

    def check_agreement(self, folder, scheme=None):
        """SQL, export, `topics`, `stats`, `articles` and search give one answer, which is returned."""
        current, options = self.current(scheme), {"scheme": scheme} if scheme else {}
        stored = rubrika.articles(limit=None, db=self.db, **options)
        assert {a.id: [label.topic for label in a.topics] for a in stored if a.topics} == current
        exported = self.exported(folder, **options)
        assert exported == {id_: current[id_] for id_ in exported}
        groups = {a.id: a.duplicate_of or a.id for a in stored if a.kind == "article"}
        assert {groups[id_] for id_ in exported} == {groups[id_] for id_ in current if id_ in groups}
        sizes = Counter(topic for topics in current.values() for topic in topics)
        for counted in (
            rubrika.topics(db=self.db, **options).topics,
            rubrika.stats(db=self.db, **options).topics,
            rubrika.topic_months(db=self.db, **options),
        ):
            assert sum((Counter({row.topic: row.articles}) for row in counted), Counter()) == sizes
        for topic in sorted(sizes)[:4]:
            own = {id_ for id_, topics in current.items() if topic in topics}
            assert {a.id for a in rubrika.articles(topics=topic, limit=None, db=self.db, **options)} == own
            assert count_matches(topics=topic, db=self.db, **options) == len(own)
            hits = rubrika.search("včera", topics=topic, limit=1000, db=self.db, **options)
            assert {hit.id for hit in hits} == {a.id for a in stored if a.id in own and "včera" in a.text}
        return current


@pytest.fixture
def archive(db):
    """On both databases."""
    return Archive(db)


@pytest.fixture
def local(sqlite_db):
    """In `rubrika.db`, where the `cli` fixture finds it."""
    return Archive(sqlite_db)
