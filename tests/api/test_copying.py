import json
import subprocess
import sys
import time
from datetime import UTC, date, datetime

import pytest
from sqlalchemy import JSON, Boolean, Date, Double, Integer, LargeBinary, Text, insert

import rubrika
from rubrika.storage import transfer
from rubrika.storage.articles.ingest import ingest_batches
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store
from rubrika.storage.tables import metadata
from rubrika.storage.tables.base import Utc

AWKWARD = {
    Text: "a\t\\N\n'ř😀",
    Integer: 2**31 - 1,
    Double: 0.1 + 0.2,
    Boolean: True,
    Date: date(1, 2, 3),
    Utc: datetime(2020, 5, 5, 21, 30, 1, 17, UTC),
    JSON: {"b": [1.0, None, "ř\\"], "a": 1e-9},
    LargeBinary: bytes(range(256)),
}


def article(n, text="Vláda jednala o rozpočtu na příští rok v Praze."):
    return Article(source="s", external_id=str(n), text=text, language="cs", keywords=("a",))


def store_articles(db, *batch):
    with open_store(db, create=True) as store:
        list(ingest_batches(store, [batch]))


@pytest.fixture
def source(sqlite_db):
    store_articles(sqlite_db, article(1), article(2))
    return sqlite_db


def test_every_table_arrives_whatever_it_holds(sqlite_db, postgresql_db):
    with open_store(sqlite_db, create=True) as store, store.write() as connection:
        for table in metadata.sorted_tables:
            row = {
                c.name: next(v for kind, v in AWKWARD.items() if isinstance(c.type, kind)) for c in table.c
            }
            connection.execute(insert(table), row)
    assert rubrika.copy(postgresql_db, db=sqlite_db).tables == dict.fromkeys(metadata.tables, 1)
    assert rubrika.articles(db=postgresql_db) == rubrika.articles(db=sqlite_db)


def test_the_copy_answers_and_goes_on_like_the_original(source, postgresql_db, cli):
    copied = json.loads(cli("--db", source, "copy", postgresql_db, "--json").stdout)
    assert (copied["tables"]["articles"], copied["already"]) == (2, False)
    assert rubrika.copy(postgresql_db, db=source).already
    for db in (source, postgresql_db):
        store_articles(db, article(3))
    hits = rubrika.search("vládou", db=postgresql_db)
    assert [hit.duplicate_of for hit in hits] == [1, 1, None]
    assert hits == rubrika.search("vládou", db=source)


@pytest.mark.parametrize("numbers", [[9], [8, 9]])
def test_a_database_in_use_is_left_alone(source, postgresql_db, numbers):
    store_articles(postgresql_db, *map(article, numbers))
    with pytest.raises(rubrika.RubrikaError, match="already holds other data"):
        rubrika.copy(postgresql_db, db=source)
    assert sorted(int(stored.external_id) for stored in rubrika.articles(db=postgresql_db)) == numbers


def test_a_value_changed_on_the_way_undoes_the_copy(source, postgresql_db, monkeypatch):
    def garbling(connection, table, columns, rows):
        send(connection, table, columns, ([{"cs": "sk"}.get(value, value) for value in row] for row in rows))

    send = transfer.insert_rows
    monkeypatch.setattr(transfer, "insert_rows", garbling)
    with pytest.raises(rubrika.RubrikaError, match="did not arrive"):
        rubrika.copy(postgresql_db, db=source)
    assert rubrika.stats(db=postgresql_db).articles == 0


def test_a_killed_copy_is_finished_by_the_next(source, postgresql_db):
    with open_store(postgresql_db, create=True) as target, target.engine.connect() as blocker:
        # The copy comes to this table after the articles, and waits there.
        blocker.exec_driver_sql("LOCK article_versions IN SHARE MODE")
        process = subprocess.Popen([sys.executable, "-m", "rubrika", "--db", source, "copy", postgresql_db])
        waiting = "SELECT 1 FROM pg_locks WHERE relation = 'article_versions'::regclass AND NOT granted"
        while not blocker.exec_driver_sql(waiting).first():
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
        process.wait()
    assert not rubrika.copy(postgresql_db, db=source).already
    assert len(rubrika.search("vláda", db=postgresql_db)) == 2


def test_only_sqlite_is_copied_and_only_to_postgresql(source, tmp_path):
    with pytest.raises(rubrika.UsageError, match="from SQLite to PostgreSQL"):
        rubrika.copy(tmp_path / "other.db", db=source)
