"""Users' text files as text, however they were saved."""

import io
from collections.abc import Sequence
from typing import IO

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What editors and spreadsheets write. Leaving out the rest makes the answer surer on short files.
USUAL = (
    *UNICODE,
    "ascii",
    *(f"cp{page}" for page in range(1250, 1259)),
    *("iso8859-2", "iso8859-6", "koi8-r", "cp874", "cp932", "cp949", "gb18030", "big5"),
)
_SAMPLE_BYTES = 4 << 20


def decode(data: bytes, encoding: str | None = None, among: Sequence[str] = USUAL) -> str:
    """A whole file, without its byte-order mark and with `\\n` for every kind of line end."""
    return open_text(io.BytesIO(data), encoding, among).read()


def open_text(binary: IO[bytes], encoding: str | None = None, among: Sequence[str] = USUAL) -> IO[str]:
    """A file of any size. Bytes that the encoding lacks become lone surrogates, so only their line is bad."""
    import chardet

    buffered = io.BufferedReader(binary, _SAMPLE_BYTES)  # type: ignore[type-var]
    if encoding is None:
        found = chardet.detect(
            buffered.peek(), max_bytes=_SAMPLE_BYTES, include_encodings=among, no_match_encoding="utf-8"
        )
        encoding = found["encoding"]
    return io.TextIOWrapper(buffered, encoding or "utf-8", "surrogateescape")
