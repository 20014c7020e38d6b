import shutil
from pathlib import Path

import pytest

import rubrika
from rubrika.demo_sites import archive


@pytest.fixture(scope="session")
def demo_site():
    """The address of both invented sites."""
    with archive.serve_archive() as address:
        yield address


@pytest.fixture(scope="session")
def demo_profiles():
    return {path.stem: path for path in (Path(archive.__file__).parent / "sites").glob("*.toml")}


@pytest.fixture(scope="session")
def finished_demo(tmp_path_factory):
    return rubrika.demo(tmp_path_factory.mktemp("demo") / "rubrika-demo")


@pytest.fixture
def demo_db(finished_demo, tmp_path):
    """A copy of the demo's store, at the place where `rubrika demo` leaves it."""
    return shutil.copytree(finished_demo.export.directory, tmp_path / "rubrika-demo") / "demo.db"


@pytest.fixture
def files_of():
    return lambda folder: {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
