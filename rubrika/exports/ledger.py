"""`ledger.gz`: which articles an export holds, and what has become of them in the store since.

A line is a JSON list of an article's source, its id as exported, and `ENTRY` in Base64.
"""

import gzip
import struct
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection
from xxhash import xxh3_64_intdigest

from rubrika.errors import RubrikaError
from rubrika.exports.compression import read_lines
from rubrika.exports.formats.jsonl import public_id
from rubrika.exports.splits import contains
from rubrika.storage.articles.exportable import identify, read_wordings
from rubrika.text.cleaning import redact_stored

NAME = "ledger.gz"
ENTRY = np.dtype([("key", "<u8"), ("digest", "<i8"), ("text_key", "<u8"), ("words", "<u4")])
"""Hashes of the source and id, of the stored text and of the clean text; and the words exported."""
_PACKED = struct.Struct("<QqQI")
_AT_ONCE = 10_000


def line(source: str, external_id: str, digest: int, text_key: int, words: int) -> bytes:
    entry = _PACKED.pack(_key(source, external_id), digest, text_key, words)
    return msgspec.json.encode((source, public_id(external_id), b64encode(entry).decode())) + b"\n"


def redacted_digest(title: str | None, text: str, language: str | None) -> int:
    """For an article with personal data, which could be guessed from a hash of its stored text. Negative."""
    return ~(xxh3_64_intdigest(redact_stored(f"{title or ''}\n{text}", language).encode()) >> 1)


def create(path: Path) -> IO[bytes]:
    """Hashes do not compress, so the fastest level is as good as any."""
    return cast(IO[bytes], gzip.GzipFile(path, "wb", compresslevel=1, mtime=0))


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
        self._compare_redacted(connection)

    def _compare_redacted(self, connection: Connection) -> None:
        digests = self.entries["digest"]
        redacted = np.flatnonzero((digests < 0) & (self.ids != 0))
        for places in np.array_split(redacted, len(redacted) // _AT_ONCE + 1):
            ids = self.ids[places].tolist()
            stored = read_wordings(connection, ids)
            self.edited[places] = digests[places] != [redacted_digest(*stored[id_]) for id_ in ids]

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
