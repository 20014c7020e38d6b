import shutil
import socket
import subprocess
import sys
import time

import pytest
from sqlalchemy import make_url

import rubrika
from rubrika.storage.database import open_store
from rubrika.storage.locks import try_lock, try_locks

HOLDER = """
import sys
from rubrika.storage.database import open_store
from rubrika.storage.locks import try_lock
with open_store(sys.argv[1]) as store, try_lock(store, "night") as taken:
    print(taken, flush=True)
    sys.stdin.read()
"""


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_free(store):
    with try_lock(store, "night") as taken:
        return taken


def check_a_killed_holder(db):
    with open_store(db, create=True) as store:
        command = [sys.executable, "-c", HOLDER, db]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
            assert holder.stdout.readline() == "True\n"
            assert not any(is_free(store) for _ in range(5))
            holder.kill()
        soon(lambda: is_free(store))
        assert all(is_free(store) for _ in range(5))


def test_thousands_of_locks_are_held_at_once(store):
    names = [f"run {n}" for n in range(2000)]
    with try_locks(store, names) as first, try_locks(store, ["run 7", "other"]) as second:
        assert (first, second) == (set(names), {"other"})
    with try_locks(store, names) as again:
        assert len(again) == 2000


def test_a_killed_holder_leaves_no_lock(db):
    check_a_killed_holder(db)


def test_a_lock_does_not_delay_a_removal(store, add):
    add("a")
    with try_lock(store, "night"):
        assert rubrika.remove(1, db=store).articles == 1


@pytest.fixture
def pooled(postgresql, postgresql_db):
    """The database behind pgbouncer in transaction mode."""
    if not (program := shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")):
        pytest.skip("pgbouncer is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = postgresql.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgresql.port} user=rubrika\n[pgbouncer]\nauth_type = any\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\npool_mode = transaction\n"
    )

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "-q", settings], user=postgresql.user) as pooler:
        try:
            soon(listens)
            yield make_url(postgresql_db).set(port=port).render_as_string()
        finally:
            pooler.kill()


def test_postgresql_behind_a_transaction_pooler(pooled, tmp_path):
    check_a_killed_holder(pooled)
    (tmp_path / "a.jsonl").write_text('{"text": "první zpráva", "date": "2020-05-05T21:30:00Z"}\n', "utf-8")
    rubrika.import_files(tmp_path / "a.jsonl", db=pooled)
    assert len(rubrika.search("zpráva", db=pooled)) == 1
    assert rubrika.sql(
        "SELECT count(*) FROM articles WHERE published_at = '2020-05-05 21:30'", db=pooled
    ) == [(1,)]
    assert rubrika.remove(1, db=pooled).articles == 1
