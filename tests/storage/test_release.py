"""Stores as each release left them must open for ever. Add a dump at each release, and change none."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import rubrika
from rubrika.storage.articles.ingest import ingest_batches
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store

DUMPS = sorted((Path(__file__).parent / "releases").glob("*.sql"))
MANUAL = Path(__file__).parents[2] / "docs" / "queries.md"


@pytest.fixture(params=DUMPS, ids=lambda dump: dump.stem)
def released(request, db, tmp_path):
    path = tmp_path / "rubrika.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(request.param.read_text(encoding="utf-8"))
    if db != str(path):
        rubrika.copy(db, db=path)
    return db


def test_a_released_store_answers_and_grows(released, tmp_path):
    counted = rubrika.stats(db=released)
    assert [source.source for source in counted.sources] == ["demo-cs"]
    assert (counted.articles, counted.duplicates) == (41, 1)
    assert rubrika.runs(db=released)[0].stored == 40

    [first] = rubrika.articles(ids=1, db=released)
    assert [label.origin for label in first.labels][:2] == ["user", "editor"]
    assert 1 in [hit.id for hit in rubrika.search(first.text[:900].rpartition(" ")[0], db=released)]
    assert rubrika.explain(1, db=released).topics

    with open_store(released, create=True) as store:
        reprint = Article(source="demo-cs", external_id="new", text=f"{first.text} Konec.", language="cs")
        list(ingest_batches(store, [[reprint]]))
    rubrika.label(db=released)
    [added] = rubrika.articles(ids=42, db=released)
    assert added.duplicate_of == 1
    assert added.labels[0].topic == first.labels[-1].topic
    assert rubrika.export(tmp_path / "out", db=released).articles > 0


def test_the_manuals_queries_run_on_both_databases(released):
    queries = re.findall(r'^rubrika sql "([^"]+)"', MANUAL.read_text(encoding="utf-8"), re.M)
    assert len(queries) >= 5
    assert all(rubrika.sql(query, db=released).columns for query in queries)
