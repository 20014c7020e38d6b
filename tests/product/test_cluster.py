"""A real Dask scheduler and two worker processes, one of which is killed while it works."""

import json
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from distributed import Client

import rubrika
from rubrika.demo_sites.invention import Newsroom
from rubrika.storage.database import open_store


@pytest.fixture
def cluster(tmp_path):
    """Calls a function with a cluster's address, and kills a worker that holds one of its batches."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(*arguments):
            command = [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                "--host=127.0.0.1",
                "--dashboard-address=127.0.0.1:0",
            ]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", f"--port={port}")
        workers = {
            name: start("worker", address, "--no-nanny", "--nthreads=1", f"--name={name}") for name in "ab"
        }
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        names = {place: worker["name"] for place, worker in client.scheduler_info()["workers"].items()}

        def call(function):
            with ThreadPoolExecutor(1) as pool:
                result = pool.submit(function, address)
                while not result.done():
                    for place, tasks in client.processing().items():
                        if any("apply" in task for task in tasks):
                            workers[names[place]].kill()
                            return result.result(timeout=300)
                    time.sleep(0.005)
            result.result()
            pytest.fail("no batch reached a worker")

        yield call


def everything(db):
    with open_store(db) as store, store.read() as connection:
        queries = (
            "SELECT id, title, text FROM articles ORDER BY 1",
            "SELECT * FROM article_topics ORDER BY 1, 2, 3",
        )
        return [connection.exec_driver_sql(query).all() for query in queries]


@pytest.fixture
def twins(demo_db, tmp_path):
    """Two equal stores with several batches of unlabelled articles."""
    newsroom = Newsroom("cs")
    stories = [newsroom.write(topic) for _ in range(1000) for topic in newsroom.topics]
    lines = (json.dumps({"id": n, "text": "\n".join(story.paragraphs)}) for n, story in enumerate(stories))
    (tmp_path / "more.jsonl").write_text("\n".join(lines))
    rubrika.import_files(tmp_path / "more.jsonl", language="cs", db=demo_db)
    return demo_db, shutil.copy(demo_db, tmp_path / "twin.db")


def test_label(cluster, twins):
    here, there = twins
    assert cluster(lambda address: rubrika.label(cluster=address, db=there)) == rubrika.label(db=here)
    assert everything(there) == everything(here)


def test_export(cluster, twins, tmp_path, files_of):
    db = twins[0]
    rubrika.label(db=db)
    rubrika.export(tmp_path / "here", db=db)
    cluster(lambda address: rubrika.export(tmp_path / "there", cluster=address, db=db))
    assert files_of(tmp_path / "there") == files_of(tmp_path / "here")


def test_reextract(cluster, twins, demo_profiles, tmp_path):
    here, there = twins
    profile = tmp_path / "demo-cs.toml"
    rules = demo_profiles["demo-cs"].read_text(encoding="utf-8")
    profile.write_text(rules.replace("article > p", "article > p:not(:last-of-type)"), encoding="utf-8")
    assert cluster(lambda address: rubrika.reextract(profile, cluster=address, db=there)).revised == 300
    rubrika.reextract(profile, db=here)
    assert everything(there) == everything(here)


def test_an_address_without_a_scheduler_is_named(demo_db):
    with pytest.raises(rubrika.RubrikaError, match="no Dask scheduler answers at nonsense"):
        rubrika.label(cluster="nonsense://127.0.0.1", db=demo_db)
