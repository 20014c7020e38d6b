"""A store that the first release damaged is mended when it is opened."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, insert, select, text

import rubrika
from rubrika.crawler.extract.addresses import path_of
from rubrika.storage import migrate
from rubrika.storage.database import locate
from tests.newspaper import MAINTENANCE, OFFER

DUMP = Path(__file__).parent / "releases" / "damaged" / "0.1.0.sql"
OVERWRITTEN = [f"/zpravy/{n}" for n in (1, 3, 4, 5, 7)]


def all_rows(db):
    engine, tables = create_engine(locate(db)), MetaData()
    with engine.connect() as connection:
        tables.reflect(connection, only=lambda name, _: not name.startswith("article_search"))
        rows = {
            t.name: [row._asdict() for row in connection.execute(select(t))] for t in tables.sorted_tables
        }
    engine.dispose()
    return rows


@pytest.fixture
def damaged(db, tmp_path):
    path = tmp_path / "rubrika.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(DUMP.read_text(encoding="utf-8"))
    if db != str(path):
        engine, tables = create_engine(locate(db)), MetaData()
        with engine.begin() as connection:
            connection.exec_driver_sql("SET TimeZone = 'UTC'")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(migrate.SCRIPTS))
            command.upgrade(config, "0001")
            tables.reflect(connection)
            for name, rows in all_rows(path).items():
                if rows and name != migrate.VERSION_TABLE:
                    connection.execute(insert(tables.tables[name]), rows)
        engine.dispose()
    return db


def test_sections_and_overwritten_texts_come_back(damaged, caplog):
    before = {row["id"]: row for row in all_rows(damaged)["articles"]}
    assert sum(MAINTENANCE in row["text"] or OFFER in row["text"] for row in before.values()) == 5
    stored = rubrika.articles(limit=None, db=damaged)
    assert "9 section labels were restored" in caplog.text
    assert "5 texts that a stub had overwritten were restored" in caplog.text

    assert sorted(a.external_id for a in stored if a.text != before[a.id]["text"]) == OVERWRITTEN
    paragraphs = {a.external_id: a.text.count("\n") + 1 for a in stored if a.source == "noviny"}
    assert paragraphs == {f"/zpravy/{n}": {1: 7, 2: 4}.get(n, 6) for n in range(1, 14)}
    assert all(a.published_on and not a.duplicate_of and a.title != "Back soon" for a in stored)
    assert all(a.section in [label.topic for label in a.topics] for a in stored if a.section)
    assert not rubrika.search("servers", db=damaged)
    assert len(rubrika.search("včera", db=damaged)) == 14
    waiting = rubrika.sql("SELECT key FROM pages WHERE state = 'failed' ORDER BY key", db=damaged)
    assert [key for (key,) in waiting] == OVERWRITTEN


def test_a_killed_migration_changes_nothing(damaged):
    before = all_rows(damaged)
    script = (
        "import os, sys, rubrika; from rubrika.storage.articles import repair\n"
        "repair.fetch_again = lambda *_: os.kill(os.getpid(), 9)\n"
        "rubrika.stats(db=sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, damaged]).returncode == -signal.SIGKILL
    assert all_rows(damaged) == before
    assert not rubrika.search("servers", db=damaged)


def test_a_page_is_known_by_one_spelling_of_its_escapes(damaged):
    keys = {1: "/mla%c4%8fata", 2: "/%7ea%2fb", 3: "/twice%c4%8f", 4: "/twice%C4%8F"}
    engine = create_engine(locate(damaged))
    with engine.begin() as connection:
        rows = [{"id": id_, "key": key} for id_, key in keys.items()]
        connection.execute(text("UPDATE pages SET key = :key WHERE id = :id"), rows)
    engine.dispose()
    found = rubrika.sql("SELECT key FROM pages WHERE id <= 4 ORDER BY id", db=damaged)
    assert [key for (key,) in found] == [path_of(f"http://a.test{keys[1]}"), "/~a%2Fb", keys[3], keys[4]]
