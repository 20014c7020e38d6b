"""A language's rules are the TOML files in a folder named by its ISO 639-1 code. Each file is optional."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent
CODES = tuple(sorted({path.parent.name for path in _HERE.glob("*/*.toml")}))


@cache
def rules(language: str | None) -> dict[str, Any]:
    """The tables of a language's files; empty for a language without any, which gets plain defaults."""
    files = sorted(_HERE.glob(f"{language}/*.toml")) if language in CODES else []
    return {name: table for path in files for name, table in tomllib.loads(path.read_text("utf-8")).items()}
