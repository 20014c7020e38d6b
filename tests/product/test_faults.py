"""Whatever befalls a command that writes, running it again ends where an undisturbed run would."""

import json
import random
import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pytest

import rubrika
from rubrika.demo_sites.invention import Newsroom
from rubrika.storage.database import open_store
from tests.postgres import PostgreSQL

CONTENT = (
    "SELECT source, external_id, title, text, published_on FROM articles",
    "SELECT source, external_id, topic, origin, rank FROM article_topics JOIN articles ON id = article_id",
)


@dataclass
class Job:
    """One command after another, each of which has something to write."""

    folder: Path
    steps: list[list]
    db: str = ""

    def start(self, step, **options):
        command = [sys.executable, "-m", "rubrika", "--db", self.db, *map(str, step)]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, **pipes, **options)

    def finish(self, step):
        status, errors = ended(self.start(step))
        assert status == 0, errors

    def outcome(self):
        with open_store(self.db) as store, store.read() as connection:
            if store.path:
                assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
            content = [sorted(tuple(map(str, row)) for row in connection.exec_driver_sql(q)) for q in CONTENT]
        found = len(rubrika.search("penaltu", limit=10_000, db=self.db))
        corpora = {p.relative_to(self.folder): p.read_bytes() for p in self.folder.glob("out/**/*.txt")}
        return content, found, corpora


def ended(process):
    errors = process.communicate(timeout=600)[1]
    assert "Traceback" not in errors, errors
    return process.returncode, errors


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, demo_site, demo_profiles):
    """The job, how long each step takes, and what it ends with."""
    folder = tmp_path_factory.mktemp("undisturbed")
    newsroom = Newsroom("cs")
    stories = [newsroom.write(topic) for _ in range(1000) for topic in newsroom.topics]
    lines = ({"id": n, "text": "\n".join(s.paragraphs), "labels": [s.topic]} for n, s in enumerate(stories))
    (folder / "wire.jsonl").write_text("\n".join(map(json.dumps, lines)))
    rules = demo_profiles["demo-cs"].read_text(encoding="utf-8")
    (folder / "demo-cs.toml").write_text(rules.replace("article > p", "article > p:not(:last-of-type)"))
    steps = [
        ["import", folder / "wire.jsonl", "--lang", "cs"],
        ["train"],
        ["crawl", demo_profiles["demo-cs"], "--base-url", demo_site, "--delay", 0],
        ["reextract", folder / "demo-cs.toml"],
        ["label"],
        ["correct", 1, "kultura"],
        ["export", "out", "--source", "wire"],
    ]
    job = Job(folder, steps, str(folder / "rubrika.db"))
    durations = []
    for step in steps:
        start = time.monotonic()
        job.finish(step)
        durations.append(time.monotonic() - start)
    return job, durations, job.outcome()


def test_sigkill_at_random_moments(undisturbed, db, tmp_path):
    clean, durations, expected = undisturbed
    job, rng = replace(clean, folder=tmp_path, db=db), random.Random(7)
    for step, duration in zip(job.steps, durations, strict=True):
        for share in sorted(rng.uniform(0.4, 1) for _ in range(3)):
            with job.start(step) as process:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(duration * share)
                process.kill()
        job.finish(step)
    assert job.outcome() == expected


def test_two_at_once(undisturbed, db, tmp_path):
    job = replace(undisturbed[0], folder=tmp_path, db=db)
    for step in job.steps:
        for status, errors in map(ended, [job.start(step), job.start(step)]):
            assert status == 0, errors
    assert job.outcome() == undisturbed[2]


def test_a_full_disk(undisturbed, sqlite_db, tmp_path):
    """A cap on the size of files stands in for one, since it needs no rights."""
    job = replace(undisturbed[0], folder=tmp_path, db=sqlite_db)
    for step in job.steps:
        room = 1 if step[0] == "correct" else 33_000
        cramped = job.start(step, preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room)))
        status, errors = ended(cramped)
        assert (status, errors.splitlines()[-1][:6]) == (1, "Error:"), step
        job.finish(step)
    assert job.outcome() == undisturbed[2]


@pytest.mark.usefixtures("postgresql")
def test_postgresql_restarting(undisturbed, tmp_path):
    clean, durations, expected = undisturbed
    rng = random.Random(7)
    with PostgreSQL(durable=False) as server, server.database() as url:
        job = replace(clean, folder=tmp_path, db=url)
        for step, duration in zip(job.steps, durations, strict=True):
            process = job.start(step)
            time.sleep(duration * rng.uniform(0.6, 1))
            server.control("restart")
            assert ended(process)[0] in (0, 1)
            job.finish(step)
        assert job.outcome() == expected
