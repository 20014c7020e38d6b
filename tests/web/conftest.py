import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing, contextmanager
from datetime import date

import pytest
from playwright.sync_api import sync_playwright

import rubrika
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store
from rubrika.storage.queue.runs import Run, start_run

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
    """Articles 1-40 are Czech and 41-80 Arabic; 81 is of both Czech topics; 82 is full of markup.

    83 is long, undated and alone in its source. news-cs has three models, and news-cs-nb is in force.
    """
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
        Article(
            source="letters",
            external_id="long",
            title="Letter",
            text="\n".join(
                f"The council met for the {n}th time, and talked about housing." for n in range(200)
            ),
            language="en",
            section="Bydlení a výstavba",
        ),
    ]
    with open_store(db, create=True) as store:
        with store.write() as connection:
            ingest(connection, made)
        for method in ("tr", "linear"):
            rubrika.train("news-cs", method=method, db=store)
            rubrika.label("news-cs", db=store)
        for source in ("news-cs", "news-ar"):
            rubrika.train(source, method="nb", db=store)
        rubrika.label(db=store)
        _add_runs(store)
    return db


def _add_runs(store):
    reasons = Counter({f"reason {n}": 10 - n for n in range(7)})
    bad = {
        "rejected": reasons,
        "failed": Counter({"HTTP 500": 26}),
        "examples": {
            "HTTP 500": ["https://example.org/" + "long/" * 40],
            "reason 6": ["javascript:alert(1)"],
        },
    }
    made = [
        Run(source="z", site="z.toml", status="done"),
        Run(source="z", site="z.toml", status="failed", error="no page had text", **bad),
        Run(source="y", site="https://y.example", status="degraded", warning="a listing is down"),
        *(Run(source=f"paper{n}", site="a", status="done") for n in range(200)),
    ]
    with store.write() as connection:
        for run in made:
            start_run(connection, run, 0)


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
    def serve(*options, token="", db=filled_file):
        command = [sys.executable, "-m", "rubrika", "--db", db, "serve", "--port", "0", "--json", *options]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env=os.environ | {"RUBRIKA_TOKEN": token}
        ) as server:
            try:
                yield json.loads(server.stdout.readline())["url"]
            finally:
                server.terminate()
        assert server.returncode == 0

    return serve


@pytest.fixture
def own_file(filled_file, tmp_path):
    """A copy of the filled store, for a test that changes it."""
    with (
        closing(sqlite3.connect(filled_file)) as source,
        closing(sqlite3.connect(tmp_path / "own.db")) as copy,
    ):
        source.backup(copy)
    return tmp_path / "own.db"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
