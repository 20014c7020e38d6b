"""Users' text files as text, however they were saved."""

import io
from collections.abc import Sequence
from typing import IO

from rubrika.errors import RubrikaError

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What editors and spreadsheets write. Leaving out the rest makes the answer surer on short files.
USUAL = (
    *UNICODE,
    "ascii",
    *(f"cp{page}" for page in range(1250, 1259)),
    *("iso8859-2", "iso8859-6", "koi8-r", "cp874", "cp932", "cp949", "gb18030", "big5"),
)
_SAMPLE_BYTES = 4 << 20
# The runner-up is as good a guess when its confidence is this share of the winner's.
_TIE = 0.97


class UnclearEncoding(RubrikaError):
    """The bytes do not tell which encoding they are in, and a guess could garble the text."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)

    def __str__(self) -> str:
        return f"{self.args[0]} ({self.args[1].partition(';')[0]}); save the file as UTF-8"


def decode(data: bytes, encoding: str | None = None, among: Sequence[str] = USUAL) -> str:
    """A whole file, without its byte-order mark and with `\\n` for every kind of line end."""
    return open_text(io.BytesIO(data), encoding, among).read()


def open_text(binary: IO[bytes], encoding: str | None = None, among: Sequence[str] = USUAL) -> IO[str]:
    """A file of any size. Bytes that the encoding lacks become lone surrogates, so only their line is bad."""
    buffered = io.BufferedReader(binary, _SAMPLE_BYTES)  # type: ignore[type-var]
    try:
        return io.TextIOWrapper(buffered, encoding or _detect(buffered.peek(), among), "surrogateescape")
    except UnclearEncoding:
        buffered.close()
        raise


def _detect(sample: bytes, among: Sequence[str]) -> str:
    import chardet

    best, *others = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=_SAMPLE_BYTES,
        include_encodings=among,
        no_match_encoding="utf-8",
    )
    encoding = best["encoding"] or "utf-8"
    if encoding.lower().startswith(("utf", "ascii")):
        return encoding
    # One damaged byte rules UTF-8 out, and every article would be stored garbled.
    if line := _damaged_line(sample):
        raise UnclearEncoding(
            "UTF-8 mixed with other bytes",
            f"the first is on line {line}; --encoding utf-8 imports the sound rows and lists the others",
        )
    for rival in (other["encoding"] for other in others if other["confidence"] >= _TIE * best["confidence"]):
        readings = zip(
            *(sample.decode(name or encoding, "replace").split() for name in (encoding, rival)), strict=False
        )
        if words := next((pair for pair in readings if pair[0] != pair[1] and pair[1].isprintable()), None):
            raise UnclearEncoding(
                "unclear encoding",
                f"{encoding} gives {words[0][:30]!r} and {rival} {words[1][:30]!r}; choose with --encoding",
            )
    return encoding


def _damaged_line(sample: bytes) -> int | None:
    """Where text that is mostly UTF-8 first fails to be."""
    sound = sample.decode(errors="ignore")
    if len(sound) - len(sound.encode("ascii", "ignore")) > len(sample) - len(sound.encode()):
        try:
            sample.decode()
        except UnicodeDecodeError as error:
            return 1 + sample.count(b"\n", 0, error.start)
    return None
