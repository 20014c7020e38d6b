import json
import os
import random
import subprocess
import sys
from contextlib import contextmanager
from datetime import date

import pytest

import rubrika
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store

MARKUP = '<script>document.title="x"</script><img src=x>"\'&amp;'
WORDS = {
    "cs": {
        "sport": "hokej zápas branka trenér útočník liga stadion turnaj obránce finále",
        "počasí": "déšť mráz bouřka vítr teplota sníh mlha předpověď oblačnost kroupy",
    },
    "ar": {
        "رياضة": "مباراة منتخب هدف مدرب ملعب بطولة لاعب دوري حكم كأس",
        "اقتصاد": "بنك سوق أسهم نفط تجارة استثمار شركة أرباح ميزانية تصدير",
    },
}


def fill(db):
    """Articles 1-40 are Czech and 41-80 Arabic; 81 is of both Czech topics; 82 is full of markup."""
    draw = random.Random(0)
    made = [
        Article(
            source=f"news-{language}",
            external_id=f"{topic}{n}",
            title=" ".join(draw.sample(words.split(), 3)),
            text=" ".join(draw.choices(words.split(), k=30)),
            language=language,
            section=topic,
            url=f"https://example.org/{n}",
            published_on=date(2024, 1 + n % 5, 1 + n),
        )
        for language, topics in WORDS.items()
        for topic, words in topics.items()
        for n in range(20)
    ]
    made += [
        Article(source="news-cs", external_id="both", text="hokej déšť", language="cs"),
        Article(
            source=MARKUP,
            external_id="markup",
            title=MARKUP,
            text=f"hokej zápas branka {MARKUP} {'x' * 300}",
            language="cs",
            keywords=(MARKUP,),
            url="javascript:alert(1)",
            published_on=date(2024, 2, 2),
        ),
    ]
    with open_store(db, create=True) as store:
        with store.write() as connection:
            ingest(connection, made)
        for source in ("news-cs", "news-ar"):
            rubrika.train(source, db=store)
        rubrika.label(db=store)
    return db


@pytest.fixture
def markup():
    return MARKUP


@pytest.fixture
def filled(db):
    with open_store(fill(db)) as store:
        yield store


@pytest.fixture(scope="session")
def filled_file(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("web") / "rubrika.db")


@pytest.fixture(scope="session")
def serving(filled_file):
    """Runs `rubrika serve` on a free port of loopback, and gives its address."""

    @contextmanager
    def serve(token=""):
        command = [sys.executable, "-m", "rubrika", "--db", filled_file, "serve", "--port", "0", "--json"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env=os.environ | {"RUBRIKA_TOKEN": token}
        ) as server:
            try:
                yield json.loads(server.stdout.readline())["url"]
            finally:
                server.terminate()
        assert server.returncode == 0

    return serve
