"""Tables without a header: what each column holds, going by its cells."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from statistics import median
from typing import Any

from rubrika.readers.cells import as_text, is_empty
from rubrika.readers.records import Unreadable
from rubrika.text.dates import parse_date

# A text has at least this many words, and a header's or a topic's name fewer.
_TEXT_WORDS = 4
_ID = re.compile(r"[\w-]*\d[\w-]*")


def text_column(rows: Sequence[Sequence[Any]]) -> int | None:
    """The column with most words, if even its first row is text and so no header."""
    lengths = [median(map(_words, cells)) for cells in _columns(rows)]
    column = lengths.index(max(lengths))
    first = _words(rows[0][column]) if column < len(rows[0]) else 0
    return column if min(first, lengths[column]) >= _TEXT_WORDS else None


def is_labelled_text(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether each row has a name or an id, and a text: `sport<TAB>The match ended in a draw.`"""
    if len(rows[0]) < 2 or (text := text_column(rows)) is None:
        return False
    labels = [row[0 if text else -1] for row in rows]
    # The lines of a numbered list or of an interview open with `1.` or `Question:`.
    return all(0 < _words(label) < _TEXT_WORDS and label[-1] not in ".:)•*–-" for label in labels)


def name_columns(rows: Sequence[Sequence[Any]], text: int, chosen: Mapping[str, str]) -> list[str]:
    """A header for the rows. A column that the user has chosen is named by its number."""
    names = []
    for number, cells in enumerate(_columns(rows), 1):
        filled = [cell for cell in cells if not is_empty(cell)]
        field = "text" if number - 1 == text else _field(filled) if filled else ""
        names.append(str(number) if str(number) in chosen.values() or field in chosen else field)
    unclear = [n for n, name in enumerate(names) if name is None or (name and names.count(name) > 1)]
    if unclear and not chosen:
        examples = ", ".join(f"{n} {str(cell)[:20]!r}" for n, cell in enumerate(rows[0][:10], 1))
        raise Unreadable(
            "no header",
            f"name the columns by number, as in --text-column {text + 1} --labels-column {unclear[0] + 1}; "
            f"the first row has {examples}",
        )
    return [str(n + 1) if n in unclear or not name else name for n, name in enumerate(names)]


def _columns(rows: Sequence[Sequence[Any]]) -> list[list[Any]]:
    width = int(median(map(len, rows)))
    return [[row[n] if n < len(row) else None for row in rows] for n in range(width)]


def _words(cell: Any) -> int:
    return len(cell[:1000].split()) if isinstance(cell, str) else 0


def _field(cells: list[Any]) -> str | None:
    texts = [as_text(cell, "cell").strip() for cell in cells]
    distinct = len(set(texts)) == len(texts)
    if all(text.startswith(("http://", "https://")) for text in texts):
        return "url"
    if all(isinstance(c, date) or (len(t) < 40 and parse_date(t)) for c, t in zip(cells, texts, strict=True)):
        return "date"
    if distinct and all(map(_ID.fullmatch, texts)):
        return "id"
    if median(map(_words, texts)) < _TEXT_WORDS:
        return "category"
    return "title" if distinct and max(map(len, texts)) < 300 else None
