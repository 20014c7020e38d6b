"""Which reader takes which file."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from rubrika.readers.delimited import read_delimited, sniff
from rubrika.readers.excel import read_xls, read_xlsx
from rubrika.readers.fasttext import LABEL, read_fasttext
from rubrika.readers.jsonl import read_json
from rubrika.readers.lines import text_of
from rubrika.readers.parquet import read_parquet
from rubrika.readers.plain import read_plain
from rubrika.readers.records import File, Item, Options, Reader, Skipped, Unreadable

READERS: dict[str, Reader] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".jl", ".json"), read_json),
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), read_xlsx),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".ft", ".fasttext"), read_fasttext),
    ".xls": read_xls,
}
# Under these names may be any kind of text.
_TEXT = re.compile(r"|\.(txt|text|md|train|test|valid|dev|s?html?|xhtml|\d+)")
_MARKUP = re.compile(r"<(!doctype html|html|head|body|article|meta|div|h1|p)[\s>]", re.IGNORECASE)
_KINDS = "JSON Lines, CSV, TSV, Excel, Parquet, fastText, text, HTML, WARC, a WordPress export, zip or tar"


def read_file(file: File, options: Options, more: Mapping[str, Reader]) -> Iterator[Item]:
    """`more` has the readers that need the extractor, under `.html`, `.warc`, `wxr` and `wp-json`."""
    reader = READERS.get(file.suffix)
    if not reader and file.suffix == ".warc":
        reader = more.get(".warc")
    elif not reader and _TEXT.fullmatch(file.suffix):
        reader = _by_content(file, options, more)
    if file.suffix in (".xml", ".wxr") or reader is read_json:
        reader = more.get(_wordpress_format(file)) or reader
    if reader:
        yield from reader(file, options)
    elif file.named:
        raise Unreadable(
            "not a kind of file that can be read", f"save it as {_KINDS}, under the usual suffix"
        )
    else:
        yield Skipped(file.name, "of another kind")


def _wordpress_format(file: File) -> str:
    with file.open() as stream:
        opening = stream.read(1 << 16).replace(b"\0", b"")  # which makes UTF-16 readable
    if file.suffix in (".xml", ".wxr"):
        return "wxr" if b"wordpress.org/export/" in opening else ""
    return "wp-json" if re.search(rb'"content"\s*:\s*\{\s*"(?:rendered|raw|protected)"', opening) else ""


def is_one_article(path: Path) -> bool:
    if not path.is_file() or not _TEXT.fullmatch(path.suffix.lower()) or not os.access(path, os.R_OK):
        return False
    file = File(str(path), PurePosixPath(path.name), lambda: path.open("rb"), source="", named=True)
    try:
        return _by_content(file, Options(), {".html": read_plain}) is read_plain
    except UnicodeError:
        return False
    except Unreadable:
        return True  # `read_file` reports it


def _by_content(file: File, options: Options, more: Mapping[str, Reader]) -> Reader | None:
    with text_of(file, options) as text:
        opening = text.read(1 << 14).lstrip()
    if opening.count("\0") > 1 + len(opening) // 100:
        return None
    if (opening.startswith("<") or "htm" in file.suffix) and _MARKUP.search(opening):
        return more.get(".html")
    if LABEL.search(opening):
        return read_fasttext
    if re.match(r'\[?\s*\{\s*"', opening):
        return read_json
    if "\n" in opening:
        # Excel saves "Unicode text" as a table named .txt.
        dialect = sniff("\n".join(line[:500] for line in opening.split("\n")[:8]), options)
        if dialect.known_columns > 2 and dialect.width > 1:
            return read_delimited
    # Prose has commas, and a file that is one of many is likelier one article.
    if file.named and not file.topics_in_name and _is_labelled_lines(file, options):
        return read_delimited
    return read_plain


def _is_labelled_lines(file: File, options: Options) -> bool:
    with text_of(file, options) as text:
        dialect = sniff(text.read(1 << 18) + text.readline(1 << 18), options)
    return dialect.labelled and dialect.delimiter not in ",؛"
