"""Named locks on a store. The system frees them when their process ends, however it ends."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout
from sqlalchemy import func, select
from xxhash import xxh3_64_intdigest

from rubrika.storage.database import Store


@contextmanager
def try_lock(store: Store, name: str) -> Iterator[bool]:
    """Hold the lock for the block; yields False, without waiting, if another holder has it."""
    key = xxh3_64_intdigest(name.encode()) >> 1
    with ExitStack() as held:
        if store.path:
            try:
                held.enter_context(FileLock(f"{store.path.resolve()}-{key:x}.lock", blocking=False))
                taken = True
            except Timeout:
                taken = False
        else:
            connection = held.enter_context(store.engine.connect())
            # The lock belongs to the session, so the session must end rather than return to the pool.
            held.callback(connection.invalidate)
            taken = bool(connection.scalar(select(func.pg_try_advisory_lock(key))))
            connection.commit()
        yield taken
