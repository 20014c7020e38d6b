"""The manual says what the product does."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import rubrika
from rubrika.cli import main

ROOT = Path(__file__).parents[2]
PAGES = {
    str(page.relative_to(ROOT)): page.read_text(encoding="utf-8")
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
}
MANUAL = "\n".join(PAGES.values())
# Blocks fenced as `console` need a live site or the reader's own files, and are not run.
RUNNABLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.S | re.M)


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if RUNNABLE.search(text)])
def test_the_examples_run(page, demo_db, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"RUBRIKA_DB": str(demo_db), "PATH": path}
    for language, code in RUNNABLE.findall(PAGES[page]):
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize("name", sorted(main.commands))
def test_every_command_and_option_is_documented(name):
    assert re.search(rf"rubrika (--db \S+ )?{name}\b", MANUAL)
    options = [option for option in main.commands[name].params if isinstance(option, click.Option)]
    assert [option.opts[0] for option in options if option.opts[0] not in MANUAL] == []


def test_every_name_of_the_api_loads_and_is_documented():
    assert all(callable(getattr(rubrika, name)) for name in rubrika.__all__)
    assert [name for name in rubrika.__all__ if not re.search(rf"\b{name}\b", PAGES["docs/api.md"])] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)([^) ]+)\)", PAGES[page])
    ):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
