"""Articles from rows, whether those came from JSON, a table or a workbook."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from xxhash import xxh3_64_hexdigest

from rubrika.readers.cells import as_labels, as_text, is_empty, is_missing, single, without_markup
from rubrika.readers.columns import find_columns, no_text
from rubrika.readers.exported import EXPORTED, as_exported
from rubrika.readers.published import Ambiguous, DateColumn
from rubrika.readers.records import BadRow, File, Found, Item, Options, Row, Unreadable
from rubrika.storage.articles.record import Article
from rubrika.text.detection import language_code
from rubrika.text.folding import fold

Rows: TypeAlias = Callable[[], Iterator[Row | BadRow]]
"""Starts from the first row at each call."""

_TEXTLESS_ROWS = 100
_WHOLE = re.compile(r"^(\d+)\.0$")  # pandas writes the id 17 as 17.0


def articles_from(rows: Rows, file: File, options: Options) -> Iterator[Item]:
    fields = RowReader(rows, file, options)
    textless: list[BadRow] | None = []
    for row in rows():
        if isinstance(row, BadRow):
            yield row
            continue
        if textless is not None:
            # A file whose text has another name gets one message, not one for each row.
            if "text" not in fields.columns(tuple(row.values)):
                textless.append(BadRow(file.name, row.line, "no text"))
                names = list(row.values)
                if len(textless) == _TEXTLESS_ROWS:
                    break
                continue
            yield from textless
            textless = None
        try:
            yield fields.found(row)
        except Unreadable as error:
            yield BadRow(file.name, row.line, *error.args)
        except Ambiguous as error:
            yield BadRow(
                file.name, row.line, error.args[0], f"{error.args[1]} (the file was read no further)"
            )
            return
    if textless:
        raise no_text(names)


def content_id(title: str | None, text: str) -> str:
    """The id of a row without one. It stays the same when the file is sorted, extended or saved again."""
    words = " ".join(f"{title or ''} {text}".split())
    return xxh3_64_hexdigest(unicodedata.normalize("NFC", words).encode(errors="replace"))


def _with_lead(lead: str, text: str) -> str:
    """Some systems repeat the lead, or its beginning, at the top of the text."""
    if is_missing(lead):
        return text
    opening = " ".join(fold(text[: 2 * len(lead) + 200]).split())
    return text if " ".join(fold(lead).split()) in opening else f"{lead.strip()}\n{text}"


class RowReader:
    """Makes an article of any one of the rows. The others tell the order of its day and month."""

    def __init__(self, rows: Rows, file: File, options: Options, id_fields: Sequence[str] = ("id",)) -> None:
        self.file, self.options, self.id_fields = file, options, id_fields
        self.columns = lru_cache(64)(lambda names: find_columns(names, options.columns))
        self.dates = DateColumn(options, lambda: (self.written_date(r) for r in rows() if isinstance(r, Row)))

    def found(self, row: Row) -> Found:
        text, title = self._text(row, "text"), self._text(row, "title")
        if text is None:
            raise Unreadable("no text")
        written = self.written_date(row)
        day, instant = (None, None) if written is None else self.dates.read(written)
        if instant and not is_missing(local_day := row.values.get("published_on")):
            day = self.dates.read(local_day)[0]
        section, keywords = self._topics(row)
        id_ = next(filter(None, (self._name(row, field) for field in self.id_fields)), "")
        id_ = _WHOLE.sub(r"\1", id_) or content_id(title, text)
        if not (exported := row.values.keys() >= EXPORTED):
            lead = without_markup(self._text(row, "lead") or "")
            text, title = _with_lead(lead, without_markup(text)), title and without_markup(title)
        article = Article(
            source=self.file.source,
            external_id=id_,
            text=text,
            title=title,
            url=self._name(row, "url"),
            language=self.options.language or language_code(self._name(row, "language")),
            section=section,
            keywords=keywords,
            published_on=day,
            published_at=instant,
        )
        found = Found(
            article, self.file.name, row.line, lost_date=None if day or not written else str(written)
        )
        return as_exported(found, row.values, self.options) if exported else found

    def written_date(self, row: Row) -> Any:
        return single(self._first(row, "date"))

    def _topics(self, row: Row) -> tuple[str | None, tuple[str, ...]]:
        """Section and keywords. Beside keywords, the first category is the section if there is no other."""
        columns, section = self.columns(tuple(row.values)), self._name(row, "section")
        categories = self._labels(row, "category") + self._labels(row, "categories")
        if "labels" in columns:
            if categories and not section:
                section, categories = categories[0], categories[1:]
            return section, categories + self._labels(row, "labels")
        if columns.keys() & {"category", "categories", "section"}:
            return section, categories
        return self.file.topic, ()

    def _first(self, row: Row, field: str) -> Any:
        """The value in the first of the field's columns that has one."""
        for name in self.columns(tuple(row.values)).get(field, ()):
            if not is_missing(row.values[name]):
                return row.values[name]
        return None

    def _name(self, row: Row, field: str) -> str | None:
        return None if (value := self._first(row, field)) is None else as_text(value, field).strip()

    def _text(self, row: Row, field: str) -> str | None:
        names = self.columns(tuple(row.values)).get(field)
        return as_text(row.values[names[0]], field) if names and not is_empty(row.values[names[0]]) else None

    def _labels(self, row: Row, field: str) -> tuple[str, ...]:
        # "Science, technology" is one category, but two keywords.
        value = self._first(row, field)
        return () if value is None else as_labels(value, self.options.separator, commas=field != "category")
