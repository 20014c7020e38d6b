"""Kills, Ctrl-C, a failing store, and several crawlers on one queue."""

import random
import resource
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

import rubrika
from tests.postgres import PostgreSQL


@pytest.fixture
def start(tmp_path):
    started = []

    def crawler(site, db, delay=0, **options):
        command = [sys.executable, "-m", "rubrika", "--db", db, "crawl", str(site), "--delay", str(delay)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes, **options))
        return started[-1]

    yield crawler
    for process in started:
        process.kill()
        process.communicate()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def each_once(rows, db, paths):
    return sorted(rows("SELECT external_id FROM articles", db)) == sorted(paths)


def test_after_sigkill_the_next_run_ends_with_every_article_once(paper, start, crawl, rows, db):
    paths, rng = paper.publish(400), random.Random(1)
    for _ in range(2):
        moment = len(paper.asked()) + rng.randrange(50, 150)
        process = start(paper.profile(), db)
        wait_until(lambda moment=moment: len(paper.asked()) >= moment)
        process.kill()
        process.wait()
    wait_until(lambda: [run.status for run in rubrika.runs(db=db)] == ["killed", "killed"])
    crawl(paper.profile(), db=db)
    assert each_once(rows, db, paths)
    assert sum(run.stored for run in rubrika.runs(db=db)) == 400


def test_ctrl_c_stops_while_pages_hang_and_keeps_what_was_fetched(paper, start, crawl, rows, sqlite_db):
    paths, pages, released = paper.publish(20), dict(paper.pages), threading.Event()
    paper.pages |= dict.fromkeys(paths[10:], lambda asked: released.wait(60) and pages[asked.path])
    process = start(
        paper.profile(), sqlite_db, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_until(lambda: len(paper.asked()) == 18)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=20)
    released.set()
    assert process.returncode and errors.strip().count("\n") == 0, errors
    [run] = rubrika.runs(db=sqlite_db)
    assert (run.status, run.stored, run.waiting) == ("interrupted", 10, 10)
    crawl(paper.profile())
    assert each_once(rows, sqlite_db, paths)


def test_crawlers_share_the_queue_and_keep_the_delay_together(paper, start, rows, db):
    paths = paper.publish(120)
    listing = paper.pages["/sitemap.xml"]
    paper.pages["/sitemap.xml"] = lambda asked: (
        wait_until(lambda: len(paper.asked("/robots")) == 2) or listing(asked)
    )
    crawlers = [start(paper.profile(), db, delay=0.05) for _ in range(2)]
    assert [process.wait(120) for process in crawlers] == [0, 0]
    assert each_once(rows, db, paths) and sorted(paper.asked()) == sorted(paths)
    assert all(run.stored for run in rubrika.runs(db=db))
    assert min(paper.gaps()[4:]) >= 0.05


def test_a_living_crawler_takes_over_the_pages_of_one_that_dies(paper, start, rows, postgresql_db):
    paths, pages, released = paper.publish(30), dict(paper.pages), threading.Event()
    paper.pages |= dict.fromkeys(paths, lambda asked: released.wait(60) and pages[asked.path])
    doomed = start(paper.profile(), postgresql_db)
    wait_until(paper.asked)
    paths += paper.publish(5)
    heir = start(paper.profile(), postgresql_db)
    wait_until(lambda: len(rows("SELECT id FROM articles", postgresql_db)) == 5)
    assert max(Counter(paper.asked()).values()) == 1
    doomed.kill()
    released.set()
    assert heir.wait(60) == 0
    assert each_once(rows, postgresql_db, paths)


def test_a_full_disk_is_one_line_and_the_next_run_finishes(paper, start, crawl, rows, sqlite_db):
    paths = paper.publish(700)
    cap = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_200_000, 1_200_000))  # noqa: E731
    process = start(paper.profile(), sqlite_db, preexec_fn=cap)
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 1 and errors.startswith("Error: ") and errors.count("\n") == 1, errors
    assert paper.asked()
    crawl(paper.profile())
    assert each_once(rows, sqlite_db, paths)
    assert sum(run.stored for run in rubrika.runs(db=sqlite_db)) == 700


@pytest.mark.usefixtures("postgresql")
def test_postgresql_stopping_is_one_line_and_the_next_run_finishes(paper, start, crawl, rows):
    paths = paper.publish(300)
    with PostgreSQL(durable=False) as server, server.database() as db:
        process = start(paper.profile(), db, delay=0.02)
        wait_until(lambda: len(paper.asked()) > 50)
        server.control("stop")
        _, errors = process.communicate(timeout=120)
        server.control("start")
        assert process.returncode == 1 and errors.startswith("Error: ") and errors.count("\n") == 1, errors
        crawl(paper.profile(), db=db)
        assert each_once(rows, db, paths)
