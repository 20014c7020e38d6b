"""A sentence a line, as KenLM and SRILM read it."""

from collections.abc import Iterator
from pathlib import Path

from rubrika.exports.compression import read_lines
from rubrika.exports.formats.base import Document, Format


def encode(document: Document) -> bytes:
    return f"{document.text}\n".encode() if document.paragraphs else b""


def sentences(path: Path) -> Iterator[str]:
    return map(bytes.decode, read_lines(path))


FORMAT = Format(name="{}.txt", preset="raw", encode=encode, sentences=sentences)
