"""The demo, installed as users install it, far from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parents[2]
LOAD_EVERYTHING = """
from rubrika import *
import rubrika.api.labels.report, rubrika.web
from rubrika.crawler.profile import built_in_names
print(built_in_names())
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


@pytest.mark.parametrize("origin", [from_wheel, from_git])
def test_the_demo_runs_with_the_declared_dependencies_alone(origin, tmp_path):
    uv, scripts = find_uv_bin(), tmp_path / "venv" / "bin"
    call(uv, "venv", "--python", sys.executable, scripts.parent)
    call(
        uv, "pip", "install", "--python", scripts / "python", "-c", ROOT / "constraints.txt", origin(tmp_path)
    )
    assert "8 topics" in call(scripts / "rubrika", "demo", "--out", "out", cwd=tmp_path)
    assert "ceskenoviny" in call(scripts / "python", "-c", LOAD_EVERYTHING, cwd=tmp_path)
