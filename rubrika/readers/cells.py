"""Texts, ids and labels from cells and JSON values."""

import ast
import html
import re
from html.entities import html5
from typing import Any

from rubrika.errors import RubrikaError
from rubrika.readers.records import Unreadable

# What databases, R and pandas write for an empty cell.
_NOTHING = {"", "NULL", "null", "None", "NaN", "nan", "NaT", "NA", "N/A", "n/a", "#N/A", "\\N", "-"}
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_BLOCKS = "p|div|h[1-6]|ul|ol|li|table|blockquote|figure|section|article|pre"
_BLOCK_TAG = re.compile(rf"<(?:{_BLOCKS})[\s>]", re.IGNORECASE)
# Prose may mention a tag, but it seldom closes one or opens with one.
_MARKUP = re.compile(
    rf"</(?:{_BLOCKS}|a|b|i|u|em|strong|span|font|sub|sup)>"
    r"|<br ?/?>|<img\s+\w+=|<!-- wp:|\A\s*<(?:p|div)[\s>]",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][\dA-Fa-f]{1,6});")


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


def without_markup(text: str) -> str:
    """Content management systems export HTML. Plain text stays as it is, `a < b` included."""
    if "<" not in text or not _MARKUP.search(text):
        return _unescaped(text)
    from rubrika.text.markup import html_to_text

    try:
        # Without block tags, line ends part the paragraphs, as in WordPress's classic editor.
        return html_to_text(text if _BLOCK_TAG.search(text) else text.replace("\n", "<br><br>"))
    except RubrikaError as error:
        raise Unreadable("unreadable HTML", str(error)) from None


def _unescaped(text: str) -> str:
    """Only whole entities: in `?a=1&copy=2` there is none."""

    def character(entity: re.Match[str]) -> str:
        return html.unescape(entity[0]) if entity[0][1] == "#" else html5.get(entity[0][1:], entity[0])

    return _ENTITY.sub(character, text) if "&" in text else text


def as_labels(value: Any, separator: str | None, commas: bool) -> tuple[str, ...]:
    """From a list, a list as Python or JSON writes it, or names between separators."""
    if isinstance(value, list):
        names = (item.get("name", item) if isinstance(item, dict) else item for item in value)
        return tuple(as_text(name, "label").strip() for name in names if not is_empty(name))
    text = as_text(value, "label").strip()
    if not separator:
        text = _unescaped(text)  # the end of `&amp;` is no separator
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
