"""What `predict` reads. JSON Lines stream through undecoded; other files go to the readers of `import`."""

import codecs
import gzip
import io
import json
import os
import re
import select
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from rubrika.errors import RubrikaError
from rubrika.text.decoding import open_text

MAX_LINE_BYTES = 32 << 20
_BATCH_BYTES = 2 << 20
_BATCH_ARTICLES = 500
_PAUSE_SECONDS = 0.05
_JSON_LINES = {".jsonl", ".ndjson", ".jl"}
_JSON_DOCUMENT = re.compile(rb"\[\s*[{\]]|\{[ \t]*[\r\n]")
_JSON_LINE = re.compile(rb'(?:\A|[\r\n])[ \t]*\{[ \t]*"')


class BadLine(NamedTuple):
    line: int
    reason: str


class TextLine(bytes):
    """A line of plain text, where `bytes` are a line of JSON."""


def read_input(path: str | os.PathLike[str], lines: bool = False) -> Iterator[list[Any]]:
    """Batches of lines, dicts and `BadLine`s, and an empty batch whenever a pipe pauses.

    "-" is standard input. With `lines`, each line is a plain text of its own.
    """
    file = Path(path)
    if path != "-" and file.is_dir():
        yield from in_batches(_read_articles(file))
        return
    stream: Any
    with nullcontext(sys.stdin.buffer) if path == "-" else file.open("rb") as stream:
        try:
            if stream.peek(2).startswith(b"\x1f\x8b"):
                blocks = _blocks(io.BufferedReader(gzip.GzipFile(fileobj=stream)), lambda: False)
            else:
                blocks = _blocks(stream, partial(_is_paused, stream))
            opening = b""
            while not opening.strip() and (block := next(blocks, None)) is not None:
                opening += block
            blocks = chain([opening], blocks)
            if lines:
                yield from (list(map(TextLine, batch)) for batch in _lines(blocks))
            elif _is_json_lines(opening.lstrip(), file):
                yield from _lines(blocks)
            elif path != "-" and file.is_file():
                yield from in_batches(_read_articles(file, opening))
            else:
                yield from in_batches(_read_pipe(blocks, opening))
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise RubrikaError(f"{path} is damaged or cut short ({error}); compress it again") from error


def in_batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    waiting = iter(items)
    while batch := list(islice(waiting, _BATCH_ARTICLES)):
        yield batch


def _is_json_lines(opening: bytes, file: Path) -> bool:
    """With the text under `text`. The readers of `import` know its other names."""
    if _JSON_DOCUMENT.match(opening) or b"\0" in opening[:1000]:
        return False
    try:
        first = json.loads(re.split(rb"[\r\n]", opening, maxsplit=1)[0])
    except (ValueError, RecursionError):
        first = None
    if isinstance(first, dict):
        return "text" in first
    return not opening or bool(
        _JSON_LINES.intersection(file.suffixes) or _JSON_LINE.search(opening[: 1 << 16])
    )


def _read_pipe(blocks: Iterable[bytes], opening: bytes) -> Iterator[dict[str, Any] | BadLine]:
    """The readers go through a file more than once."""
    with tempfile.TemporaryDirectory() as folder:
        with (copy := Path(folder, "input")).open("wb") as file:
            file.writelines(blocks)
        yield from _read_articles(copy, opening, piped=True)


def _read_articles(
    path: Path, opening: bytes = b"", piped: bool = False
) -> Iterator[dict[str, Any] | BadLine]:
    """Without an id of its own, a row gets its place in the input, and a file its name."""
    from rubrika.api.page_files import PageReaders
    from rubrika.readers import BadRow, Found, Options
    from rubrika.readers.files import visit_files
    from rubrika.readers.formats import read_file
    from rubrika.readers.rows import content_id

    numbered = re.search(rb'"id"\s*:\s*\d', opening)
    with PageReaders() as pages:
        for item in visit_files(path, "", partial(read_file, options=Options(), more=pages.readers)):
            if isinstance(item, BadRow):
                place = "" if item.file == str(path) else f"{item.file}: "
                yield BadLine(item.line or 1, f"{place}{item.reason}{item.detail and ': '}{item.detail}")
            elif isinstance(item, Found):
                article, id_ = item.article, item.article.external_id
                # The id made for a row leaves out the lead, which is the text's first line.
                made = (
                    content_id(article.title, text)
                    for text in (article.text, article.text.partition("\n")[2])
                )
                unnamed = id_ in made or (piped and id_ == path.name)
                yield {
                    "id": None
                    if unnamed
                    else int(id_)
                    if numbered and re.fullmatch(r"0|[1-9]\d{0,17}", id_)
                    else id_,
                    "title": article.title,
                    "text": article.text,
                    "language": article.language,
                }


def _is_paused(stream: io.BufferedReader) -> bool:
    # Windows can wait only on sockets.
    return os.name == "posix" and not select.select([stream], [], [], _PAUSE_SECONDS)[0]


def _blocks(stream: io.BufferedReader, is_paused: Callable[[], bool]) -> Iterator[bytes]:
    """UTF-8 as it comes, and an empty block at each pause."""
    text = None if _is_utf8(stream.peek(1)) else open_text(stream)

    def read() -> bytes:
        return (
            text.read(_BATCH_BYTES).encode(errors="surrogateescape") if text else stream.read1(_BATCH_BYTES)
        )

    block = read().removeprefix(codecs.BOM_UTF8)
    while block:
        yield block
        if is_paused():
            yield b""
        block = read()


def _lines(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Batches of lines, which may end in LF, CR LF or CR. An overlong line is cut short."""
    lines: list[bytes] = []
    unfinished, size, after_return = b"", 0, False
    for block in blocks:
        if block:
            rest, after_return = block.removeprefix(b"\n") if after_return else block, block.endswith(b"\r")
            if b"\r" in rest:
                rest = rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            first, *others = rest.split(b"\n")
            if len(unfinished) <= MAX_LINE_BYTES:
                unfinished += first
            if others:
                lines += [unfinished, *others[:-1]]
                unfinished = others[-1]
            size += len(block)
        if lines and (not block or size >= _BATCH_BYTES):
            yield lines
            lines, size = [], 0
        if not block:
            yield []
    yield [*lines, unfinished]


def _is_utf8(head: bytes) -> bool:
    """UTF-8 goes to the JSON parser as it is, which saves a third of the time of `predict`."""
    try:
        return "\0" not in codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
