"""`ledger.gz`: which articles an export holds, and what has become of them in the store since.

A line is a JSON list of an article's source, its id as exported, and `ENTRY` in Base64.
"""

import gzip
import struct
import zlib
from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection
from xxhash import xxh3_64_intdigest

from rubrika.errors import RubrikaError
from rubrika.exports.compression import read_lines
from rubrika.exports.formats.jsonl import public_id
from rubrika.exports.rendering import Rendered
from rubrika.exports.splits import contains
from rubrika.storage.articles.exportable import identify

NAME = "ledger.gz"
ENTRY = np.dtype([("key", "<u8"), ("digest", "<i8"), ("text_key", "<u8"), ("words", "<u4")])
"""Hashes of the source and id, of the stored text and of the clean text; and the words exported."""
_PACKED = struct.Struct("<QqQI")
_AT_ONCE = 10_000


class Entry(NamedTuple):
    source: str
    external_id: str
    digest: int
    text_key: int
    words: int


class Ledger:
    """Collects the articles as they are written."""

    def __init__(self) -> None:
        self.ids, self._text_keys, self._words = array("q"), array("Q"), array("I")

    def add(self, article: Rendered) -> None:
        self.ids.append(article.id)
        self._text_keys.append(article.text_key)
        self._words.append(article.words)

    def entries(self, connection: Connection) -> Iterator[Entry]:
        """One for each article, however often a mix repeats it."""
        ids, places = np.unique(self.ids, return_index=True)
        for start in range(0, len(ids), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            for stored, n in zip(
                identify(connection, ids[part].tolist()), places[part].tolist(), strict=True
            ):
                yield Entry(
                    stored.source, stored.external_id, stored.digest, self._text_keys[n], self._words[n]
                )


def write_ledger(path: Path, entries: Iterable[Entry]) -> None:
    lines = (
        (source, public_id(id_), b64encode(_PACKED.pack(_key(source, id_), *numbers)).decode())
        for source, id_, *numbers in entries
    )
    encoder = msgspec.json.Encoder()
    # Hashes do not compress, so the fastest level is as good as any.
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        while part := list(islice(lines, _AT_ONCE)):
            file.write(encoder.encode_lines(part))


class Comparison:
    """The articles of some ledgers, compared with the store as it is now."""

    def __init__(self, connection: Connection, ledgers: Sequence[Path]) -> None:
        self._ledgers = ledgers
        packed = bytearray()
        for _, _, entry in self._lines():
            packed += b64decode(entry)
        self.entries: NDArray[Any] = np.frombuffer(packed, ENTRY)
        self.ids = np.zeros(len(self.entries), np.int64)
        """Each entry's id in the store; 0 once the article has been removed."""
        self.groups = np.zeros(len(self.entries), np.int64)
        self.edited = np.zeros(len(self.entries), bool)
        order = self.entries["key"].argsort()
        known, stored = self.entries["key"][order], identify(connection)
        while part := list(islice(stored, _AT_ONCE)):
            keys = np.array([_key(article.source, article.external_id) for article in part], np.uint64)
            found = contains(known, keys)
            places = order[known.searchsorted(keys[found])]
            ids, digests, groups = np.array([(a.id, a.digest, a.group) for a in part], np.int64)[found].T
            self.ids[places], self.groups[places] = ids, groups
            self.edited[places] = digests != self.entries["digest"][places]

    def names(self, chosen: NDArray[np.bool_]) -> list[dict[str, str]]:
        """The source and id of the chosen entries."""
        if not chosen.any():
            return []
        lines = zip(self._lines(), chosen, strict=True)
        return [{"source": source, "id": id_} for (source, id_, _), wanted in lines if wanted]

    def _lines(self) -> Iterator[tuple[str, str, str]]:
        decoder = msgspec.json.Decoder(tuple[str, str, str])
        for path in self._ledgers:
            try:
                for lines in read_lines(path):
                    yield from decoder.decode_lines(lines)
            except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
                raise RubrikaError(f"cannot read an earlier export's {NAME}: {error}") from error


def _key(source: str, external_id: str) -> int:
    return xxh3_64_intdigest(f"{source}\n{external_id}".encode())
