"""The store, for coroutines."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from sqlalchemy import Connection

from rubrika.storage.database import Store

T = TypeVar("T")


class StoreThread:
    """One transaction at a time, beside the event loop, so that waiting for a writer stalls no download."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._turn = asyncio.Lock()

    async def read(self, work: Callable[..., T], *arguments: Any) -> T:
        """The result of `work(connection, *arguments)`."""
        return await self._run(self.store.read, work, arguments)

    async def write(self, work: Callable[..., T], *arguments: Any) -> T:
        return await self._run(self.store.write, work, arguments)

    async def _run(
        self,
        transaction: Callable[[], AbstractContextManager[Connection]],
        work: Callable[..., T],
        arguments: Any,
    ) -> T:
        result: Future[T] = Future()

        def run() -> None:
            try:
                with transaction() as connection:
                    value = work(connection, *arguments)
                result.set_result(value)
            except BaseException as error:
                result.set_exception(error)

        await self._turn.acquire()
        # A cancelled caller does not stop its transaction, so the turn lasts until that ends.
        ended = asyncio.wrap_future(result)
        ended.add_done_callback(lambda _: self._turn.release())
        # Unlike an executor's, a daemon thread that waits for a lock does not hold up the exit after Ctrl-C.
        threading.Thread(target=run, daemon=True).start()
        return await asyncio.shield(ended)
