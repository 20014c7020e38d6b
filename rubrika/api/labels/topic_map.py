"""The file that says which topic each keyword becomes: CSV with the columns `keyword` and `topic`."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from rubrika.api.labels.names import as_stored, clean_name
from rubrika.errors import RubrikaError, UsageError
from rubrika.text.decoding import decode

MAX_MAP_BYTES = 64 << 20
NO_TOPIC = "-"

_DELIMITERS = ",;\t|"
# A spreadsheet runs a cell that starts so as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")


def write_topic_map_file(path: Path, rows: Iterable[tuple[str, str, int]]) -> None:
    """Write (keyword, topic, articles) so that a spreadsheet opens it as it is. Never over another file."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("keyword", "topic", "articles"))
    writer.writerows(
        (_guarded(keyword), _guarded(topic) or NO_TOPIC, count) for keyword, topic, count in rows
    )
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
    with Path(path).open("rb") as file:
        data = file.read(MAX_MAP_BYTES + 1)
    if len(data) > MAX_MAP_BYTES:
        raise RubrikaError(f"{path} is larger than {MAX_MAP_BYTES >> 20} MB, which no topic map needs")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise RubrikaError(f"{path} is a workbook; save its sheet as CSV")
    lines = io.StringIO(decode(data)).readlines()
    start, delimiter, header = _find_header(path, lines)
    keyword_at, topic_at = header.index("keyword"), header.index("topic")
    topic_map: dict[str, str] = {}
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            if any(cell.strip() for cell in row[len(header) :]):
                raise UsageError(
                    f"more cells than the header has; put quotes round a name with {delimiter!r}"
                )
            keyword, topic = (row[at].strip() if at < len(row) else "" for at in (keyword_at, topic_at))
            if topic and not keyword:
                raise UsageError(f"the topic {topic!r} has no keyword; give each keyword a row")
            if topic and (keyword.casefold(), topic.casefold()) != ("keyword", "topic"):
                _add(topic_map, _unguarded(keyword), "" if topic == NO_TOPIC else _unguarded(topic))
    except (UsageError, csv.Error) as error:
        raise RubrikaError(f"{path}, line {start + rows.line_num}: {error}") from None
    return topic_map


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
            if "keyword" in names and "topic" in names:
                return number, delimiter, names
    raise RubrikaError(
        f"{path} has no header with the columns keyword and topic; start it with `keyword,topic`"
    )


def _guarded(name: str) -> str:
    return f"'{name}" if _FORMULA.match(name) else name


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
