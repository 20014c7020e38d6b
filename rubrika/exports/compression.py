"""Compressed files, whose bytes depend on nothing but their content."""

import gzip
import sys
from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import IO, Literal, cast

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CODECS = {"gzip": ".gz", "zstd": ".zst"}
_CHUNK_BYTES = 8 << 20


def open_file(path: Path, mode: Literal["rb", "wb"]) -> IO[bytes]:
    """Plain or compressed, as its name says."""
    if path.suffix == CODECS["gzip"]:
        return cast(IO[bytes], gzip.GzipFile(path, mode, compresslevel=4, mtime=0))
    if path.suffix == CODECS["zstd"]:
        return cast(IO[bytes], zstd.ZstdFile(path, mode))
    return path.open(mode)


def whole_lines(file: IO[bytes], limit: float = float("inf")) -> Iterator[bytes]:
    """Runs of whole lines, up to the line in which `limit` bytes are reached."""
    while limit > 0 and (chunk := file.read(ceil(min(limit, _CHUNK_BYTES)))):
        if not chunk.endswith(b"\n"):
            chunk += file.readline()
        limit -= len(chunk)
        yield chunk


def read_lines(path: Path) -> Iterator[bytes]:
    with open_file(path, "rb") as file:
        yield from whole_lines(file)
