"""Users' TOML files as checked structures. A mistake is reported with its file and key."""

import re
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from rubrika.errors import RubrikaError
from rubrika.text.decoding import decode

MAX_BYTES = 1 << 20

Shape = TypeVar("Shape", bound=msgspec.Struct)


def read_toml(path: Path, shape: type[Shape]) -> Shape:
    if path.stat().st_size > MAX_BYTES:
        raise RubrikaError(f"{path} is over {MAX_BYTES >> 20} MB, which no file of settings is")
    text = decode(path.read_bytes())
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise RubrikaError(f"{path} is not valid TOML: {error}{_hint(str(error), text)}") from None
    except RecursionError:
        raise RubrikaError(f"{path} is nested too deeply for a file of settings") from None
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise RubrikaError(f"{path}: {_explained(str(error), shape, document)}") from None


def _hint(message: str, text: str) -> str:
    if re.search(r"\\|hex value|Unicode scalar", message):
        return "; put patterns and Windows paths in 'single quotes'"
    if not (place := re.search(r"line (\d+), column (\d+)", message)):
        return ""
    line, column = text.split("\n")[int(place[1]) - 1], int(place[2]) - 1
    culprit = line[column : column + 1]
    if culprit.isspace() and not culprit.isascii():
        return "; that is a no-break space, so type a plain one"
    if culprit.isalpha() and "=" not in line[:column] and ("=" in line or line.startswith("[")):
        return '; put a name with spaces or letters beyond A to Z in "quotes"'
    return ""


def _explained(message: str, shape: type[msgspec.Struct], document: dict[str, Any]) -> str:
    """msgspec's message in TOML's terms and, for an unknown key, where it belongs or what it resembles."""
    problem, _, place = message.partition(" - at `$.")
    place = place.removesuffix("`")
    tables = dict(_tables(inspect.type_info(shape)))
    if unknown := re.fullmatch("Object contains unknown field `(.*)`", problem, re.S):
        key, here = unknown[1], tables.get(re.sub(r"\[.*?\]", "", place), [])
        problem = f"unknown key `{key}`"
        if homes := [name for name, keys in tables.items() if key in keys]:
            problem += (
                f"; it belongs under [{homes[0]}]" if homes[0] else "; it belongs above the first table"
            )
        elif near := get_close_matches(key.lower(), here, 1):
            problem += f"; did you mean `{near[0]}`?"
    problem = problem.replace("Object missing required field", "missing key").replace("`object`", "`table`")
    if "[...]" in place:
        place = place.replace("[...]", _culprit(shape, document, place.partition("[...]")[0]), 1)
    return f"in `{place}`: {problem}" if place else problem


def _tables(kind: inspect.Type, name: str = "") -> Iterator[tuple[str, list[str]]]:
    """The dotted name and the keys of every table that the shape allows."""
    if isinstance(kind, inspect.StructType):
        yield name, [field.encode_name for field in kind.fields]
        for field in kind.fields:
            yield from _tables(field.type, f"{name}.{field.encode_name}".lstrip("."))
    elif isinstance(kind, inspect.UnionType):
        for member in kind.types:
            yield from _tables(member, name)
    elif isinstance(kind, inspect.CollectionType):
        yield from _tables(kind.item_type, name)
    elif isinstance(kind, inspect.DictType):
        yield from _tables(kind.value_type, name)


def _culprit(shape: type[msgspec.Struct], document: dict[str, Any], table: str) -> str:
    """Which entry of a top-level table is wrong; msgspec writes only `[...]` for it."""
    for name, entry in document.get(table, {}).items():
        try:
            msgspec.convert(document | {table: {name: entry}}, shape)
        except msgspec.ValidationError as error:
            if "[...]" in str(error):
                return f".{name}"
    return ""
