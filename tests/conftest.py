"""Fixtures for every test: both databases, the command line, and the reference data."""

import importlib.util
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import settings

import rubrika
from rubrika.storage.database import open_store
from tests.postgres import PostgreSQL, programs

SHARED = Path(os.environ.get("RUBRIKA_SHARED", Path(__file__).parents[2] / "shared"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgresql():
    if not programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "PostgreSQL's server programs are not installed"
        )
    with PostgreSQL(durable=False) as server:
        yield server


@pytest.fixture
def sqlite_db(tmp_path):
    return str(tmp_path / "rubrika.db")


@pytest.fixture
def postgresql_db(postgresql):
    with postgresql.database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request):
    """The location of a store that does not exist yet, once for each database."""
    return request.getfixturevalue(f"{request.param}_db")


@pytest.fixture
def store(db):
    with open_store(db, create=True) as opened:
        yield opened


@pytest.fixture
def cli(tmp_path):
    """Runs `rubrika` as a process in a scratch folder, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "rubrika", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def shared_data():
    if not (SHARED / "data").is_dir():
        expected = os.environ.get("CI") and os.environ.get("RUBRIKA_SHARED") != "none"
        (pytest.fail if expected else pytest.skip)(
            f"the corpora and pages are not at {SHARED}; set RUBRIKA_SHARED to their folder, or to none"
        )
    return SHARED / "data"


@pytest.fixture(scope="session")
def replica(shared_data):
    """The module that serves stand-ins for the sites."""
    spec = importlib.util.spec_from_file_location("replica", SHARED / "tools" / "replica.py")
    module = sys.modules["replica"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def gold_labels():
    """A store's labels as a replica's gold has them: the keywords or, on a site without any, the section."""

    def read(db):
        query = "SELECT * FROM article_topics WHERE origin = 'editor' ORDER BY rank"
        rows, labels = rubrika.sql(query, db=db), defaultdict(list)
        for row in [row for row in rows if not row.section_only] or rows:
            labels[row.article_id].append(row.topic)
        return labels

    return read
