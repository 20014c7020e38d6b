"""One damaged file must not end an import."""

import struct
import tarfile
import zipfile
from collections.abc import Iterator

from rubrika.readers.expansion import DAMAGED
from rubrika.readers.records import BadRow, Item, Unreadable

# What decompressors and the parsers of archives, workbooks and Parquet raise on bad bytes.
_DAMAGE = (
    *DAMAGED,
    *(ValueError, LookupError, SyntaxError, NotImplementedError, MemoryError),
    *(struct.error, zipfile.BadZipFile, tarfile.TarError),
)


def guarded(name: str, items: Iterator[Item], passing: type[Exception] | tuple[()] = ()) -> Iterator[Item]:
    """The items of one file, ending with a `BadRow` if reading it fails."""
    try:
        yield from items
    except passing:
        raise
    except Unreadable as error:
        yield BadRow(name, None, *error.args)
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            yield BadRow(name, None, "cannot be read", error.strerror)
        else:
            yield BadRow(name, None, "damaged, or not what its name says", " ".join(str(error).split())[:200])
