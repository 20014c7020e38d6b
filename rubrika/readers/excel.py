"""Excel workbooks. Every visible sheet that has a text column is read."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO, Any, NamedTuple, TypeAlias

from rubrika.readers.archives import check_zip
from rubrika.readers.cells import is_empty
from rubrika.readers.columns import listed
from rubrika.readers.records import BadRow, File, Item, Options, Row, Skipped, Unreadable
from rubrika.readers.rows import articles_from
from rubrika.readers.tables import Cells, rows_below_header

_Sheets: TypeAlias = dict[str, Callable[[], Iterator[Cells]]]
_MAX_ROWS = 1 << 20  # Excel's own
_MERGED_CELL = re.compile(rb"""<(?:\w+:)?mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})""")


class _Merged(NamedTuple):
    first_row: int
    last_row: int
    column: int
    """Rows count from 1, and columns from 0."""


@contextmanager
def _parsing(*errors: type[Exception]) -> Iterator[None]:
    """Both libraries also meet damage with errors that elsewhere would mean a bug."""
    errors += (TypeError, AttributeError, AssertionError)
    try:
        # They warn of styles and extensions, which do not matter here.
        with warnings.catch_warnings(action="ignore"):
            yield
    except errors as error:
        raise Unreadable("not a readable workbook", f"save it again as .xlsx or CSV ({error})") from None


def read_xlsx(file: File, options: Options) -> Iterator[Item]:
    from openpyxl.reader.excel import ExcelReader

    with file.open() as stream:
        check_zip(zipfile.ZipFile(stream))
        with _parsing():
            reader = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)
            reader.read()
            parts = {sheet.name: part.target for sheet, part in reader.parser.find_sheets()}

        def grid(sheet: Any) -> Iterator[Cells]:
            with reader.archive.open(parts[sheet.title]) as part:
                merged = list(_xlsx_merged(part))
            return _filled_down(_xlsx_grid(sheet), merged)

        with closing(reader.wb) as book:
            shown = [s for s in book.worksheets if s.sheet_state == "visible" or s.title == options.sheet]
            yield from _read_sheets({s.title: partial(grid, s) for s in shown}, file, options)


def read_xls(file: File, options: Options) -> Iterator[Item]:
    import xlrd

    with file.open() as stream, _parsing(xlrd.XLRDError, xlrd.compdoc.CompDocError):
        book = xlrd.open_workbook(
            file_contents=stream.read(), logfile=io.StringIO(), ragged_rows=True, formatting_info=True
        )
    shown = [s for s in book.sheets() if not s.visibility or s.name == options.sheet]
    yield from _read_sheets({s.name: partial(_xls_grid, s) for s in shown}, file, options)


def _xlsx_grid(sheet: Any) -> Iterator[Cells]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state them wrongly
    rows = enumerate(islice(sheet.iter_rows(values_only=True), _MAX_ROWS), 1)
    while True:
        with _parsing():
            block = list(islice(rows, 100))
        if not block:
            return
        for number, row in block:
            yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in row]


def _xlsx_merged(part: IO[bytes]) -> Iterator[_Merged]:
    """openpyxl lists merged cells only where it holds the whole sheet in memory."""
    from openpyxl.utils import column_index_from_string

    tail = b""
    while block := part.read(1 << 20):
        block = tail + block
        end = block.rfind(b">") + 1
        for column, first, last in _MERGED_CELL.findall(block, 0, end):
            yield _Merged(int(first), int(last), column_index_from_string(column.decode()) - 1)
        tail = block[end:][-200:]


def _xls_grid(sheet: Any) -> Iterator[Cells]:
    import xlrd

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, sheet.book.datemode)
        return None if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    rows = ((number, list(map(value, row))) for number, row in enumerate(sheet.get_rows(), 1))
    return _filled_down(rows, [_Merged(top + 1, end, left) for top, end, left, _ in sheet.merged_cells])


def _filled_down(grid: Iterator[Cells], merged: list[_Merged]) -> Iterator[Cells]:
    """A cell that is merged over several rows belongs to each, but only the first holds its value."""
    starting = defaultdict(list)
    for cell in merged:
        starting[cell.first_row].append(cell)
    carried: dict[int, tuple[int, Any]] = {}
    for number, cells in grid:
        row = dict(enumerate(cells))
        if carried and not all(map(is_empty, cells)):
            carried = {column: held for column, held in carried.items() if held[0] >= number}
            row |= {column: value for column, (_, value) in carried.items()}
            cells = [row.get(column) for column in range(max(row) + 1)]
        carried |= {cell.column: (cell.last_row, row.get(cell.column)) for cell in starting.pop(number, ())}
        yield number, cells


def _read_sheets(sheets: _Sheets, file: File, options: Options) -> Iterator[Item]:
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise Unreadable(f"no sheet {options.sheet!r}", f"--sheet must be one of {listed(sheets)}")
        sheets = {options.sheet: sheets[options.sheet]}
    refused: list[BadRow] = []
    any_read = False
    for title, grid in sheets.items():
        sheet = replace(file, name=f"{file.name}, sheet {title}") if len(sheets) > 1 else file
        try:
            for item in articles_from(partial(_rows, grid, sheet, options), sheet, options):
                any_read = True
                yield item
        except Unreadable as error:
            refused.append(BadRow(sheet.name, None, *error.args))
    for bad in refused:
        yield (
            Skipped(bad.file, "sheet without a text column")
            if any_read and bad.reason.startswith("no ")
            else bad
        )


def _rows(grid: Callable[[], Iterator[Cells]], sheet: File, options: Options) -> Iterator[Row | BadRow]:
    return rows_below_header(grid(), sheet, options)
