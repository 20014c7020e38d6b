"""The file that says which topic each keyword becomes: CSV with the columns `keyword` and `topic`."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

from rubrika.api.labels.names import as_stored, clean_name, existing_names
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.topics.model_store import LabelMeaning
from rubrika.text.decoding import decode

MAX_MAP_BYTES = 64 << 20
NO_TOPIC = "-"
MappingRow = tuple[str, str, list[str]]
"""A source, or none for all; one of its labels; and the scheme's topics that this means."""

_DELIMITERS = ",;\t|"
# A spreadsheet runs a cell that starts so as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")


def write_topic_map_file(path: Path, rows: Iterable[tuple[str, str, int]]) -> None:
    """Of rows of keyword, topic and articles."""
    cells = ((_guarded(keyword), _guarded(topic) or NO_TOPIC, count) for keyword, topic, count in rows)
    _write(path, ("keyword", "topic", "articles"), cells)


def write_mapping_file(path: Path, meanings: Iterable[LabelMeaning]) -> None:
    """A row for each of a label's topics. A source in two languages gets its rows once."""
    first: dict[tuple[str, str], LabelMeaning] = {}
    for meaning in sorted(meanings, key=lambda each: (each.source, -each.articles)):
        first.setdefault((meaning.source, meaning.label), meaning)
    cells = (
        (
            _guarded(each.source),
            _guarded(each.label),
            _guarded(topic) or NO_TOPIC,
            each.articles,
            f"{each.share:.0%}" * bool(topic),
        )
        for each in first.values()
        for topic in each.topics or [""]
    )
    _write(path, ("source", "keyword", "topic", "articles", "share"), cells)


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """So that a spreadsheet opens it as it is, and never over another file."""
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    try:
        file = path.open("xb")
    except FileExistsError:
        raise RubrikaError(f"{path} exists, and may hold your edits; name a new file") from None
    try:
        with file:
            file.write(text.getvalue().encode("utf-8-sig"))
    except BaseException:
        path.unlink()
        raise


def read_topic_map_file(path: str | PathLike[str]) -> dict[str, str]:
    """An empty topic leaves the keyword as it is; `-` gives it none."""
    topic_map: dict[str, str] = {}
    _read(path, lambda _, keyword, topic: _add(topic_map, keyword, topic))
    return topic_map


def scheme_mapping(given: Mapping[str, str] | str | PathLike[str], topics: Sequence[str]) -> list[MappingRow]:
    """From a file, or from a dict whose labels hold for every source. A label may have several topics."""
    mapping: dict[tuple[str, str], list[str]] = {}

    def add(source: str, label: str, cell: str) -> None:
        names, unknown = existing_names([cell] if cell else [], [topics])
        if unknown:
            listed = ", ".join(topics[:20]) + ", …" * (len(topics) > 20)
            raise UsageError(f"the scheme has no topic {unknown[0]!r}; it has {listed}")
        known = mapping.setdefault((as_stored(source), as_stored(label)), names)
        if bool(known) != bool(names):
            raise UsageError(f"{label!r} is given {(known or names)[0]!r} and {NO_TOPIC!r}; keep one")
        known += [name for name in names if name not in known]

    if isinstance(given, Mapping):
        for label, topic in given.items():
            add("", label, topic)
    else:
        _read(given, add)
    return [(*key, names) for key, names in mapping.items()]


def _read(path: str | PathLike[str], add: Callable[[str, str, str], None]) -> None:
    """Call `add` with the source, keyword and topic of each row that has a topic, which is empty for `-`."""
    with Path(path).open("rb") as file:
        data = file.read(MAX_MAP_BYTES + 1)
    if len(data) > MAX_MAP_BYTES:
        raise RubrikaError(f"{path} is larger than {MAX_MAP_BYTES >> 20} MB, which no topic map needs")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise RubrikaError(f"{path} is a workbook; save its sheet as CSV")
    lines = io.StringIO(decode(data)).readlines()
    start, delimiter, header = _find_header(path, lines)
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            if any(cell.strip() for cell in row[len(header) :]):
                raise UsageError(
                    f"more cells than the header has; put quotes round a name with {delimiter!r}"
                )
            cells = dict(zip(header, row, strict=False))
            source, keyword, topic = (cells.get(name, "").strip() for name in ("source", "keyword", "topic"))
            if topic and not keyword:
                raise UsageError(f"the topic {topic!r} has no keyword; give each keyword a row")
            if topic and (keyword.casefold(), topic.casefold()) != ("keyword", "topic"):
                add(_unguarded(source), _unguarded(keyword), "" if topic == NO_TOPIC else _unguarded(topic))
    except (UsageError, csv.Error) as error:
        raise RubrikaError(f"{path}, line {start + rows.line_num}: {error}") from None


def clean_topic_map(topic_map: Mapping[str, str]) -> dict[str, str]:
    cleaned: dict[str, str] = {}
    for keyword, topic in topic_map.items():
        _add(cleaned, keyword, topic)
    return cleaned


def _add(topic_map: dict[str, str], keyword: str, topic: str) -> None:
    keyword, topic = as_stored(keyword), as_stored(topic)
    if topic not in ("", keyword):
        topic = clean_name(topic)
    if topic_map.setdefault(keyword, topic) != topic:
        raise UsageError(
            f"{keyword!r} is given {topic_map[keyword] or NO_TOPIC!r} and {topic or NO_TOPIC!r}; keep one"
        )


def _find_header(path: str | PathLike[str], lines: list[str]) -> tuple[int, str, list[str]]:
    """The number of the header's line, its delimiter and its names. A title may stand above it."""
    for number, line in enumerate(lines[:50], 1):
        for delimiter in _DELIMITERS:
            names = [
                cell.strip().strip('"').strip().casefold().removesuffix("s") for cell in line.split(delimiter)
            ]
            if "keyword" not in names:
                names = ["keyword" if name == "label" else name for name in names]
            if "keyword" in names and "topic" in names:
                return number, delimiter, names
    raise RubrikaError(
        f"{path} has no header with the columns keyword and topic; start it with `keyword,topic`"
    )


def _guarded(name: str) -> str:
    return f"'{name}" if _FORMULA.match(name) else name


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
