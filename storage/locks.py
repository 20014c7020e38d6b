"""Named locks on a store. The system frees them when their process ends, however it ends."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import BigInteger, func, literal, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.types import ARRAY
from xxhash import xxh3_64_intdigest

from rubrika.storage.database import Store


@contextmanager
def try_lock(store: Store, name: str) -> Iterator[bool]:
    """Hold the lock for the block; yields False, without waiting, if another holder has it."""
    with try_locks(store, [name]) as taken:
        yield bool(taken)


@contextmanager
def try_locks(store: Store, names: Iterable[str]) -> Iterator[set[str]]:
    """Hold those of the locks that are free, and yield their names. All take one file or one connection."""
    keys = {xxh3_64_intdigest(name.encode()) >> 1: name for name in names}
    with _in_files(store.path, set(keys)) if store.path else _on_server(store, set(keys)) as taken:
        yield {keys[key] for key in taken}


@contextmanager
def _in_files(path: Path, keys: set[int]) -> Iterator[set[int]]:
    """Each holder locks a file of its own, and lists its keys beside it. An unlocked file's list is void."""
    folder = Path(f"{path.resolve()}-locks")
    folder.mkdir(exist_ok=True)
    own = folder / f"{uuid.uuid4().hex}.keys"
    lock, turn = _lock_of(own), FileLock(folder / "turn.lock", thread_local=False)
    with turn:
        for other in folder.glob("*.keys"):
            try:
                _lock_of(other).acquire().lock.release()
                _delete(other)
            except Timeout:
                keys -= set(map(int, other.read_text().split()))
        lock.acquire()
        own.write_text(" ".join(map(str, keys)))
    try:
        yield keys
    finally:
        # The store's folder may be gone by now.
        with turn if folder.exists() else nullcontext():
            lock.release()
            _delete(own)


def _lock_of(listing: Path) -> FileLock:
    return FileLock(listing.with_suffix(".lock"), blocking=False, thread_local=False)


def _delete(listing: Path) -> None:
    for file in (listing, listing.with_suffix(".lock")):
        file.unlink(missing_ok=True)


@contextmanager
def _on_server(store: Store, keys: set[int]) -> Iterator[set[int]]:
    """They belong to an open transaction, as a session's would outlive the process behind a pooler."""
    wanted = func.unnest(literal(sorted(keys), ARRAY(BigInteger))).column_valued("key")
    connection = store.engine.connect()
    try:
        taken = set(connection.scalars(select(wanted).where(func.pg_try_advisory_xact_lock(wanted))))
        # This also ends the query above, whose snapshot would hold back VACUUM.
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield taken
    finally:
        # A server that was restarted has freed them already.
        with suppress(DBAPIError):
            connection.close()
