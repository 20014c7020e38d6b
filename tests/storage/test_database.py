import shutil
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, inspect

import rubrika
from rubrika.storage import database, migrate
from rubrika.storage.articles.ingest import ingest_batches
from rubrika.storage.articles.record import Article
from rubrika.storage.database import locate, open_store
from rubrika.storage.tables import metadata
from rubrika.storage.tables.index import SEARCH_INDEX
from rubrika.storage.transfer import count_rows
from tests.postgres import PostgreSQL


def fill(store, *names, text="zpráva"):
    batch = [Article(source="s", external_id=name, text=text, keywords=("a",)) for name in names]
    return list(ingest_batches(store, [batch]))


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_migrations_and_models_agree(store):
    def ours(name, *_):
        return not (name or "").startswith(SEARCH_INDEX)

    options = {"version_table": migrate.VERSION_TABLE, "include_name": ours, "compare_server_default": True}
    with store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
    assert ScriptDirectory(migrate.SCRIPTS).get_current_head() == migrate.HEAD


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Adds a migration with that body."""

    def release(body):
        scripts = shutil.copytree(migrate.SCRIPTS, tmp_path / "scripts")
        head = f"from alembic import op\nrevision, down_revision = 'next', '{migrate.HEAD}'\n"
        (scripts / "versions" / "next_one.py").write_text(f"{head}def upgrade():\n    {body}\n")
        monkeypatch.setattr(migrate, "SCRIPTS", scripts)
        for module in (migrate, database):
            monkeypatch.setattr(module, "HEAD", "next")

    return release


def test_a_migration_that_rebuilds_tables_keeps_every_row(sqlite_db, next_release):
    with open_store(sqlite_db, create=True) as store:
        fill(store, "1", "2")
        with store.read() as connection:
            before = count_rows(connection)
    next_release(
        "for t in 'articles', 'article_terms':\n        with op.batch_alter_table(t, recreate='always'): pass"
    )
    with open_store(sqlite_db, create=True) as store:
        with store.read() as connection:
            assert count_rows(connection) == before
            assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
        fill(store, "3")
        assert (
            len(rubrika.search("zpráva", topics="a", db=store))
            == len(rubrika.search("zpráva", db=store))
            == 3
        )


def test_a_migration_that_orphans_rows_is_undone(sqlite_db, next_release, monkeypatch):
    with open_store(sqlite_db, create=True) as store:
        fill(store, "1")
    next_release("op.execute('DELETE FROM articles')")
    with pytest.raises(rubrika.RubrikaError, match="undone"):
        rubrika.stats(db=sqlite_db)
    monkeypatch.undo()
    assert rubrika.stats(db=sqlite_db).articles == 1


def test_several_commands_can_create_and_write_at_once(db):
    together = threading.Barrier(4)

    def command(name):
        together.wait()
        with open_store(db, create=True) as store:
            for n in range(5):
                fill(store, f"{name}{n}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(command, "abcd"))
    counted = rubrika.stats(db=db)
    assert (counted.articles, counted.duplicates) == (20, 19)


def test_a_reader_keeps_its_view_and_holds_up_no_writer(store):
    with store.read() as connection:
        before = count_rows(connection)
        fill(store, "1")
        assert count_rows(connection) == before


def test_reading_creates_no_store(db, tmp_path):
    with pytest.raises(rubrika.RubrikaError, match="there is no store"):
        rubrika.stats(db=db)
    assert list(tmp_path.iterdir()) == []


def refusal(db):
    with pytest.raises(rubrika.RubrikaError) as raised, open_store(db, create=True) as store:
        fill(store, "new")
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_a_foreign_database_is_left_alone(db):
    engine = create_engine(locate(db))
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE articles (id int)")
    assert "is not a Rubrika store" in refusal(db)
    assert inspect(engine).get_table_names() == ["articles"]
    engine.dispose()


def test_a_newer_store_is_left_alone(db, store):
    with store.write() as connection:
        connection.exec_driver_sql("UPDATE rubrika_version SET version_num = '9999'")
    assert "newer release" in refusal(db)
    assert rubrika.stats(db=store).articles == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"id,text\n" * 100,
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:8192].ljust(len(whole), b"x"),
    ],
    ids=["text", "cut short", "overwritten"],
)
def test_a_damaged_file_is_left_alone(sqlite_db, damage):
    with open_store(sqlite_db, create=True) as store:
        fill(store, "1")
    path = Path(sqlite_db)
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert "damaged" in refusal(sqlite_db)
    assert path.read_bytes() == damaged


def test_a_full_store_says_so_and_stays_whole(sqlite_db):
    with (
        pytest.raises(rubrika.RubrikaError, match="free some disk space"),
        open_store(sqlite_db, create=True) as store,
    ):
        fill(store, "1")
        with store.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA max_page_count = 1")
        fill(store, "2", text="slovo " * 10_000)
    with closing(sqlite3.connect(sqlite_db)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert rubrika.stats(db=sqlite_db).articles == 1


def test_a_restarting_server_fails_only_the_transaction_under_way(postgresql):
    with PostgreSQL() as server, server.database() as url, open_store(url, create=True) as store:
        fill(store, "1")
        with (
            pytest.raises(rubrika.RubrikaError, match="run the command again"),
            open_store(store),
            store.write() as connection,
        ):
            server.control("restart")
            count_rows(connection)
        fill(store, "2")
        assert rubrika.stats(db=store).articles == 2


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://user:hunter2@{host}/name",
        "postgres://user@{host}/name?password=hunter2&sslpassword=hunter2",
        "postgresql://user:x@hunter2@{host}/name",
        "postgresql://user:x@y/hunter2@{host}/name",
        "postgresql://user:hunter2/name",
        "postgresql:/user:hunter2@{host}/name",
        "user:hunter2@{host}/name",
        "host=127.0.0.1 password=hunter2",
        "mysql://user:hunter2@{host}/name",
    ],
)
def test_no_message_shows_the_password(form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        assert "hunter2" not in refusal(form.format(host=f"127.0.0.1:{unanswered.getsockname()[1]}"))
    assert list(tmp_path.iterdir()) == []


def test_a_missing_database_is_named(postgresql_db):
    assert "createdb" in refusal(postgresql_db + "_missing")


def test_any_file_name_will_do(tmp_path):
    path = tmp_path / "nová složka" / "a?b#c%20@d.db"
    with open_store(path, create=True) as store:
        fill(store, "1")
    assert rubrika.sql("SELECT count(*) FROM articles", db=path) == [(1,)]
    assert [file.name for file in path.parent.iterdir() if file.suffix == ".db"] == [path.name]


def test_a_closed_store_keeps_no_connection(postgresql_db):
    with open_store(postgresql_db, create=True) as store, store.read() as connection:
        first = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
    with open_store(postgresql_db) as again, again.read() as connection:
        assert again.engine is store.engine
        assert connection.exec_driver_sql("SELECT pg_backend_pid()").scalar() != first


def test_a_name_opens_the_file_that_it_names_now(tmp_path, monkeypatch):
    for folder, names in (("one", "a"), ("two", "bc")):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        with open_store("news.db", create=True) as store:
            fill(store, *names)
    assert sorted(article.external_id for article in rubrika.articles(db="news.db")) == ["b", "c"]
    (tmp_path / "one" / "news.db").replace("news.db")
    assert [article.external_id for article in rubrika.articles(db="news.db")] == ["a"]


@pytest.mark.parametrize("replaced", [False, True])
def test_a_write_to_a_deleted_file_is_an_error(sqlite_db, tmp_path, replaced):
    with open_store(sqlite_db, create=True) as old:
        fill(old, "1")
        for file in tmp_path.glob("rubrika.db*"):
            file.unlink()
        if replaced:
            with open_store(sqlite_db, create=True) as new:
                fill(new, "1", "2")
        with pytest.raises(rubrika.RubrikaError, match="deleted or replaced"):
            rubrika.correct(1, ["b"], db=old)
    assert (tmp_path / "rubrika.db").exists() == replaced
    assert not replaced or rubrika.stats(db=sqlite_db).articles == 2


def test_an_old_sqlite_is_named_before_a_file_is_made(sqlite_db, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    message = r"needs SQLite 3\.36 or later, and this is 3\.26\.0"
    with pytest.raises(rubrika.RubrikaError, match=message), open_store(sqlite_db, create=True):
        pass
    assert list(tmp_path.iterdir()) == []
