"""CSV and TSV, with whichever delimiter makes sense of the header."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rubrika.readers.headless import is_labelled_text
from rubrika.readers.lines import MAX_ROW_CHARACTERS, TOO_LONG, checked, numbered_lines, text_of
from rubrika.readers.records import BadRow, File, Item, Options, Unreadable
from rubrika.readers.rows import articles_from
from rubrika.readers.tables import HEADER_ROWS, Cells, known_columns, rows_below_header

_DELIMITERS = ",;\t|؛"


class Dialect(NamedTuple):
    delimiter: str
    quote: str
    width: int
    known_columns: int
    """How much the best row looks like a header."""
    labelled: bool
    """Whether every line is a label or the like, and a text."""


def read_delimited(file: File, options: Options) -> Iterator[Item]:
    with text_of(file, options) as text:
        opening = text.read(1 << 18)
    dialect = sniff(opening, options)
    return articles_from(
        lambda: rows_below_header(_grid(file, options, dialect), file, options), file, options
    )


def sniff(opening: str, options: Options) -> Dialect:
    """The delimiter that gives the likeliest header and, failing one, the most rows of one width."""
    # The limit is the process's own, and by default too low for a long article.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    lines = list(islice(filter(str.strip, opening.split("\n")), 4 * HEADER_ROWS)) or [""]
    ranked = []
    for delimiter in _DELIMITERS:
        quote = _quote(lines, delimiter)
        rows = [
            next(csv.reader([line], delimiter=delimiter, quotechar=quote, skipinitialspace=True))
            for line in lines
        ]
        header = max(rows, key=lambda row: (known_columns(row, options.columns), len(row) > 1))
        known = known_columns(header, options.columns)
        fitting = sum(len(row) == len(header) for row in rows)
        labelled = fitting == len(rows) and is_labelled_text(rows)
        dialect = Dialect(delimiter, quote, len(header), known, labelled and len(rows) > 1)
        ranked.append(((known, len(header) > 1, fitting, labelled), dialect))
    return max(ranked, key=lambda entry: entry[0])[1]


def _quote(lines: list[str], delimiter: str) -> str:
    """The apostrophe, where it encloses more cells than the double quote, and most or those that need it."""
    mark = re.escape(delimiter)
    single, double = (
        [
            cell
            for line in lines
            for cell in re.findall(f"(?:^|{mark}){q}((?:[^{q}]|{q}{q})*+){q}(?={mark}|$)", line)
        ]
        for q in "'\""
    )
    needed = any(delimiter in cell or "''" in cell for cell in single)
    return "'" if len(single) > len(double) and (needed or 2 * len(single) >= len(lines)) else '"'


class _Lines:
    """Feeds the parser, and takes lines back when a stray quote has swallowed them."""

    def __init__(self, lines: Iterator[tuple[int, str]]) -> None:
        self.lines = lines
        self.returned: deque[tuple[int, str]] = deque()
        self.returned_through = 0
        self.taken: list[tuple[int, str]] = []
        self.length = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        self.taken.append(self.returned.popleft() if self.returned else next(self.lines))
        self.length += len(self.taken[-1][1])
        if self.length > MAX_ROW_CHARACTERS:
            raise Unreadable(TOO_LONG)
        return self.taken[-1][1]

    def start_row(self) -> None:
        self.taken, self.length = [], 0

    def give_back(self) -> None:
        """All but the row's first line; a line only once, which keeps the time linear."""
        if self.taken[0][0] >= self.returned_through and len(self.taken) > 1:
            self.returned.extendleft(reversed(self.taken[1:]))
            self.returned_through = self.taken[-1][0]


def _grid(file: File, options: Options, dialect: Dialect) -> Iterator[Cells | BadRow]:
    delimiter, quote, width, *_ = dialect
    with text_of(file, options) as text:
        lines = _Lines(numbered_lines(text))
        parser = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
        while True:
            lines.start_row()
            try:
                cells = next(parser)
                number = lines.taken[0][0]
                for _, line in lines.taken:
                    checked(line)
                if number <= lines.returned_through and 0 < len(cells) < width:
                    raise Unreadable("too few cells", "probably the rest of the broken row above")
            except StopIteration:
                return
            except Unreadable as error:
                yield BadRow(file.name, lines.taken[0][0], *error.args)
            except csv.Error:
                lines.give_back()
                yield _misquoted(*lines.taken[0], file, dialect)
            else:
                yield number, cells


def _misquoted(number: int, line: str, file: File, dialect: Dialect) -> Cells | BadRow:
    # TSV is often written with no quoting at all, and then a text may well open with a quotation.
    unquoted = dialect.delimiter == "\t" or dialect.labelled
    if unquoted and len(cells := line.rstrip("\n").split(dialect.delimiter)) == dialect.width:
        return number, cells
    advice = f"inside a quoted cell, write {dialect.quote} as {2 * dialect.quote}"
    return BadRow(file.name, number, "unbalanced quotes", advice)
