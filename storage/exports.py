"""A record of which articles each export holds, so that `remove` can name the exports to write again."""

import zlib
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from rubrika.storage.articles.record import storable
from rubrika.storage.tables.history import exports


def record_export(connection: Connection, path: Path, article_ids: Iterable[int]) -> None:
    """Note that the folder or file now holds the texts of these articles, and no others."""
    ids = np.fromiter(article_ids, np.int64)
    bitmap = np.zeros(ids.max(initial=0) + 1, bool)
    bitmap[ids] = True
    name, packed = storable(str(path.absolute())), zlib.compress(np.packbits(bitmap).tobytes())
    connection.execute(delete(exports).where(exports.c.path == name))
    connection.execute(insert(exports).values(path=name, written_at=datetime.now(UTC), article_ids=packed))


def exports_holding(connection: Connection, article_ids: Collection[int]) -> list[str]:
    """The paths of the recorded exports that have any of the articles."""
    ids = np.fromiter(article_ids, np.int64)
    paths = []
    for path, packed in connection.execute(select(*exports.c["path", "article_ids"])):
        bitmap = np.unpackbits(np.frombuffer(zlib.decompress(packed), np.uint8))
        if bitmap[ids[ids < len(bitmap)]].any():
            paths.append(path)
    return sorted(paths)
