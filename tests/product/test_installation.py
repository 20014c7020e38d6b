"""The demo, installed as users install it, far from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parents[2]
PINNED = ("-c", ROOT / "constraints.txt")
# Named as requirements, the dependencies count as direct ones.
LOWEST = ("--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml")
USE_EVERYTHING = """
from rubrika import *
import rubrika.api.labels.report, rubrika.web
from rubrika.crawler.profile import built_in_names, load_profile
assert search("fotbalisté", db="out/demo.db")
assert export("again", format="parquet", db="out/demo.db").articles == import_files("again").added
print([load_profile(name).name for name in built_in_names()])
"""


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def from_wheel(folder):
    call(find_uv_bin(), "build", "--wheel", "--out-dir", folder, ROOT)
    [wheel] = folder.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "rubrika/alembic/env.py" in names
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"rubrika"}
    return wheel


def from_git(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize(
    ("origin", "versions"), [(from_wheel, PINNED), (from_git, LOWEST)], ids=["pinned", "lowest"]
)
def test_the_demo_runs_with_the_declared_dependencies_alone(origin, versions, tmp_path):
    uv, scripts = find_uv_bin(), tmp_path / "venv" / "bin"
    call(uv, "venv", "--python", sys.executable, scripts.parent)
    call(uv, "pip", "install", "--python", scripts / "python", *versions, origin(tmp_path))
    assert "8 topics" in call(scripts / "rubrika", "demo", "--out", "out", cwd=tmp_path)
    for name in ("corpus", "storage", "crawler", "classify", "text"):
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    assert "ceskenoviny" in call(scripts / "python", "-c", USE_EVERYTHING, cwd=tmp_path)


@pytest.mark.parametrize(
    "platform", ["aarch64-manylinux_2_28", "x86_64-manylinux_2_28", "aarch64-apple-darwin", "windows"]
)
def test_every_dependency_has_a_wheel(platform):
    options = ("--only-binary", ":all:", "--python-platform", platform, "--python-version", "3.14")
    assert "scrapy==" in call(find_uv_bin(), "pip", "compile", ROOT / "pyproject.toml", *PINNED, *options)
