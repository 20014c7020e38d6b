"""Compressed files, and the limit on how far a file may expand."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable
from typing import IO, Any

from rubrika.readers.records import Unreadable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# News compresses 3 to 10 times and saved pages up to 50; a gzip bomb about 1,000 times.
MAX_RATIO = 200
FREE_BYTES = 64 << 20


DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)


def check_expansion(expanded: int, packed: int) -> None:
    if expanded > FREE_BYTES + MAX_RATIO * packed:
        raise TooExpanded(f"expands more than {MAX_RATIO} times", "if you trust it, unpack it first")


class TooExpanded(Unreadable):
    """Ends the outermost archive, not just one of its members."""


class Allowance:
    """Counts what one file on disk expands to, through all its layers."""

    def __init__(self, size: int) -> None:
        self.size, self.spent = size, 0

    def spend(self, count: int) -> None:
        self.spent += count
        check_expansion(self.spent, self.size)


class Decompressed:
    """Opens a compressed file any number of times, and pays for each of its bytes once."""

    def __init__(self, packed: Callable[[], IO[bytes]], suffix: str, allowance: Allowance) -> None:
        self.packed, self.decompress, self.allowance = packed, DECOMPRESSORS[suffix], allowance
        self.paid = 0
        self.skimmed = False

    def __call__(self) -> IO[bytes]:
        return io.BufferedReader(_Metered(self), 1 << 16)

    def reach(self, position: int, packed_position: int) -> None:
        check_expansion(position, packed_position)
        if position > self.paid:
            self.allowance.spend(position - self.paid)
            self.paid = position
        if position > MAX_RATIO * packed_position + (1 << 20) and not self.skimmed:
            # Decompressing alone finds the limit in a moment; parsing the rows on the way would take minutes.
            self.skimmed = True
            with self() as stream:
                stream.seek(0, io.SEEK_END)


class _Metered(io.RawIOBase):
    def __init__(self, file: Decompressed) -> None:
        self.file, self.packed = file, file.packed()
        self.stream = file.decompress(self.packed)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.stream.tell()

    def readinto(self, buffer: Any) -> int:
        # read1, so that what precedes the damage in a file cut short is not lost with it.
        data = self.stream.read1(min(len(buffer), 1 << 20))
        buffer[: len(data)] = data
        self.file.reach(self.tell(), self.packed.tell())
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Seeking forwards decompresses too, so it is done by reading."""
        scratch = bytearray(1 << 16)
        if whence == io.SEEK_END:
            while self.readinto(scratch):
                pass
        target = offset if whence == io.SEEK_SET else self.tell() + offset
        if target < self.tell():
            self.stream.seek(max(target, 0))
        while self.tell() < target and self.readinto(memoryview(scratch)[: target - self.tell()]):
            pass
        return self.tell()

    def close(self) -> None:
        self.stream.close()
        self.packed.close()
        super().close()
