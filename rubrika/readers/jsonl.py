"""JSON Lines, and JSON files that hold a list of articles or a single one."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from rubrika.readers.lines import checked, numbered_lines, text_of
from rubrika.readers.records import BadRow, File, Item, Options, Row, Unreadable
from rubrika.readers.rows import articles_from
from rubrika.text.decoding import UNICODE

MAX_DOCUMENT_CHARACTERS = 200_000_000
_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,\[\]]*")


def read_json(file: File, options: Options) -> Iterator[Item]:
    return articles_from(partial(json_rows, file, options), file, options)


def json_rows(file: File, options: Options) -> Iterator[Row | BadRow]:
    with text_of(file, options, UNICODE) as text:
        opening = text.read(1 << 16).lstrip()
    by_line = not re.match(r"\[\s*[{\]]|\{[ \t]*\n", opening)
    return (_lines if by_line else _document)(file, options)


def _lines(file: File, options: Options) -> Iterator[Row | BadRow]:
    with text_of(file, options, UNICODE) as text:
        for number, line in numbered_lines(text):
            if not line or line.isspace():
                continue
            try:
                value, end = _decode(checked(line), len(line) - len(line.lstrip()))
                if line[end:].strip(", \t\n"):
                    raise Unreadable("not JSON", f"more follows at column {end + 1}")
            except Unreadable as error:
                yield BadRow(file.name, number, *error.args)
            else:
                yield from _rows(value, file, number)


def _document(file: File, options: Options) -> Iterator[Row | BadRow]:
    """Objects one after another, within a list or not. A mistake ends the file."""
    with text_of(file, options, UNICODE) as stream:
        text = "".join(
            block for _ in range(MAX_DOCUMENT_CHARACTERS // 10**6) if (block := stream.read(10**6))
        )
        if stream.read(1):
            raise Unreadable(
                f"JSON document longer than {MAX_DOCUMENT_CHARACTERS:,} characters", "save it as JSON Lines"
            )
    number, start, end = 1, 0, 0
    while (position := _BETWEEN.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        number, start = number + text.count("\n", start, position), position
        try:
            value, end = _decode(text, start)
        except Unreadable as error:
            yield BadRow(file.name, number, error.args[0], f"{error.args[1]} (the file was read no further)")
            return
        try:
            if not _wrapped(value):
                checked(text[start:end])
            yield from _rows(value, file, number)
        except Unreadable as error:
            yield BadRow(file.name, number, *error.args)


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise Unreadable("not JSON", f"{error.msg.removesuffix(' at')} at column {error.colno}") from None
    except (RecursionError, ValueError):
        raise Unreadable("not JSON", "nested too deeply, or a number too long") from None


def _wrapped(value: Any) -> list[Any] | None:
    """The list in `{"articles": [...]}`, as web APIs give it."""
    if isinstance(value, dict):
        for key in ("articles", "data", "items", "results", "records"):
            if isinstance(value.get(key), list) and "text" not in value:
                return value[key]
    return None


def _rows(value: Any, file: File, line: int) -> Iterator[Row | BadRow]:
    for item in _wrapped(value) or [value]:
        yield Row(line, item) if isinstance(item, dict) else BadRow(file.name, line, "not a JSON object")
