"""A language's rules are one TOML file in this folder, named by its ISO 639-1 code."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_FILES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
CODES = tuple(_FILES)


@cache
def rules(language: str | None) -> dict[str, Any]:
    """The tables of a language's file; empty for a language without one, which gets plain defaults."""
    return tomllib.loads(_FILES[language].read_text(encoding="utf-8")) if language in _FILES else {}
