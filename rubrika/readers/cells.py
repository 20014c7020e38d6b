"""Texts, ids and labels from cells and JSON values."""

import ast
import re
from typing import Any

from rubrika.readers.records import Unreadable

# What databases, R and pandas write for an empty cell.
_NOTHING = {"", "NULL", "null", "None", "NaN", "nan", "NaT", "NA", "N/A", "n/a", "#N/A", "\\N", "-"}
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value != value or value == []  # NaN differs from itself


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip() in _NOTHING
    # `"published": true` says nothing of when.
    return is_empty(value) or isinstance(value, bool)


def single(value: Any) -> Any:
    """Scrapy's item loaders, and the files that they fill, put every value in a list."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def as_text(value: Any, field: str) -> str:
    value = single(value)
    if isinstance(value, str):
        return value
    if isinstance(value, list) and field == "text" and all(isinstance(part, str) for part in value):
        return "\n".join(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict) or (field == "text" and isinstance(value, bool | int | float)):
        raise Unreadable(f"{field} is not text", repr(value)[:60])
    # A spreadsheet or pandas makes 17.0 of the id 17.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_labels(value: Any, separator: str | None, commas: bool) -> tuple[str, ...]:
    """From a list, a list as Python or JSON writes it, or names between separators."""
    if isinstance(value, list):
        names = (item.get("name", item) if isinstance(item, dict) else item for item in value)
        return tuple(as_text(name, "label").strip() for name in names if not is_empty(name))
    text = as_text(value, "label").strip()
    if separator:
        parts = text.split(separator)
    elif text[:1] + text[-1:] in ("[]", "{}") and not _QUOTED.sub("", text[1:-1]).strip(", \n"):
        parts = list(map(_unquoted, _QUOTED.findall(text)))
    else:
        inner = text[1:-1] if commas and text[:1] + text[-1:] in ("[]", "{}") else text
        parts = re.split("[;؛|\n]", inner)
        if len(parts) == 1 and commas:
            parts = [part.strip().strip('"') for part in re.split("[,،]", inner)]
    return tuple(filter(None, map(str.strip, parts)))


def _unquoted(literal: str) -> str:
    try:
        return ast.literal_eval(literal) if "\\" in literal else literal[1:-1]
    except (SyntaxError, ValueError):
        return literal[1:-1]
