"""Rows from a grid of cells, whose header may stand below a title or be missing."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, TypeAlias

from rubrika.readers.cells import is_empty
from rubrika.readers.columns import check_header, find_columns
from rubrika.readers.headless import name_columns, text_column
from rubrika.readers.records import BadRow, File, Options, Row

HEADER_ROWS = 50
Cells: TypeAlias = tuple[int, Sequence[Any]]
"""A row's line and its cells."""


def known_columns(cells: Sequence[Any], chosen: Mapping[str, str]) -> int:
    """How much a row looks like a header."""
    found = find_columns(_names(cells), _by_name(chosen))
    return len(found) + ("text" in found)


def rows_below_header(grid: Iterator[Cells | BadRow], file: File, options: Options) -> Iterator[Row | BadRow]:
    filled = (row for row in grid if isinstance(row, BadRow) or not all(map(is_empty, row[1])))
    top = list(islice(filled, HEADER_ROWS))
    candidates = [row for row in top if not isinstance(row, BadRow)]
    if not candidates:
        yield from (row for row in chain(top, filled) if isinstance(row, BadRow))
        return
    header = max(
        candidates, key=lambda row: (known_columns(row[1], options.columns), len(_names(row[1], True)) > 1)
    )
    names, first = _names(header[1]), top.index(header)
    below = [cells for number, cells in candidates if number >= header[0]]
    if (
        "text" not in find_columns(names, _by_name(options.columns))
        and (text := text_column(below)) is not None
    ):
        start = next(row for row in candidates if len(row[1]) >= len(header[1]))
        names, first = name_columns(below, text, options.columns), top.index(start) - 1
    check_header(names, options.columns)
    for row in chain(top[first + 1 :], filled):
        if isinstance(row, BadRow):
            yield row
        elif not all(map(is_empty, row[1][len(names) :])):
            detail = f"{len(row[1])} for {len(names)} columns; put a text that holds the delimiter in quotes"
            yield BadRow(file.name, row[0], "too many cells", detail)
        elif _names(row[1]) != names:  # files that were joined repeat their header
            values: dict[str, Any] = dict.fromkeys(names)
            for name, cell in zip(names, row[1], strict=False):
                if not is_empty(cell):
                    # Only labels may come in several columns of one name.
                    values[name] = cell if values[name] is None else f"{values[name]}|{cell}"
            yield Row(row[0], values)


def _by_name(chosen: Mapping[str, str]) -> dict[str, str]:
    """A column's number says nothing of which row is the header."""
    return {field: name for field, name in chosen.items() if not name.isdecimal()}


def _names(cells: Sequence[Any], filled: bool = False) -> list[str]:
    names = ["" if cell is None else str(cell)[:200].strip() for cell in cells]
    return [name for name in names if name or not filled]
