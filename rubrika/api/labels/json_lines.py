"""Reading the lines of a large file or a slow pipe in batches, without decoding them."""

import codecs
import gzip
import io
import os
import select
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from rubrika.errors import RubrikaError
from rubrika.text.decoding import open_text

MAX_LINE_BYTES = 32 << 20
_BATCH_BYTES = 2 << 20
_PAUSE_SECONDS = 0.05


def read_lines(path: str | os.PathLike[str]) -> Iterator[list[bytes]]:
    """Batches of UTF-8 lines, and an empty batch whenever a pipe pauses. An overlong line is cut short."""
    stream: Any
    with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as stream:
        try:
            if stream.peek(2).startswith(b"\x1f\x8b"):
                yield from _batches(io.BufferedReader(gzip.GzipFile(fileobj=stream)), lambda: False)
            else:
                yield from _batches(stream, lambda: _is_paused(stream))
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise RubrikaError(f"{path} is damaged or cut short ({error}); compress it again") from error


def _is_paused(stream: io.BufferedReader) -> bool:
    # Windows can wait only on sockets.
    return os.name == "posix" and not select.select([stream], [], [], _PAUSE_SECONDS)[0]


def _batches(stream: io.BufferedReader, is_paused: Callable[[], bool]) -> Iterator[list[bytes]]:
    text = None if _is_utf8(stream.peek(1)) else open_text(stream)

    def read() -> bytes:
        return (
            text.read(_BATCH_BYTES).encode(errors="surrogateescape") if text else stream.read1(_BATCH_BYTES)
        )

    lines: list[bytes] = []
    unfinished, size = b"", 0
    block = read().removeprefix(codecs.BOM_UTF8)
    while block:
        first, *others = block.split(b"\n")
        if len(unfinished) <= MAX_LINE_BYTES:
            unfinished += first
        if others:
            lines += [unfinished, *others[:-1]]
            unfinished = others[-1]
        size += len(block)
        paused = is_paused()
        if lines and (paused or size >= _BATCH_BYTES):
            yield lines
            lines, size = [], 0
        if paused:
            yield []
        block = read()
    yield [*lines, unfinished]


def _is_utf8(head: bytes) -> bool:
    """UTF-8 goes to the JSON parser as it is, which saves a third of the time of `predict`."""
    try:
        return "\0" not in codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
