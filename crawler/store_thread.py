"""Store transactions for coroutines."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from scrapy.exceptions import CloseSpider

from rubrika.storage.database import Store

T = TypeVar("T")


class StoreFailed(CloseSpider):
    """A transaction failed. Its cause has gone to `on_error`, so Scrapy need not log it."""


class _Job(NamedTuple):
    writes: bool
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    result: asyncio.Future[Any]


class StoreThread:
    """Runs transactions beside the event loop, so that waiting for the write lock stalls no download.

    Jobs that wait together share a transaction, which keeps the cost of a job low with many sites.
    """

    def __init__(self, store: Store, on_error: Callable[[Exception], None]) -> None:
        self.store = store
        self._on_error = on_error
        self._loop = asyncio.get_running_loop()
        self._jobs: deque[_Job] = deque()
        self._wake = threading.Event()
        self._closed = False
        # Unlike an executor's, a daemon thread that waits for a lock does not hold up the exit after Ctrl-C.
        threading.Thread(target=self._serve, name="store", daemon=True).start()

    async def read(self, function: Callable[..., T], *arguments: Any) -> T:
        """The result of `function(connection, *arguments)`."""
        return await self._submit(False, function, arguments)

    async def write(self, function: Callable[..., T], *arguments: Any) -> T:
        """Like `read`. It returns after the commit, and is carried out even if its caller is cancelled."""
        return await self._submit(True, function, arguments)

    def write_later(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Like `write`, without waiting. It precedes every job that is submitted after it."""
        self._submit(True, function, arguments).cancel()

    def close(self) -> None:
        self._closed = True
        self._wake.set()

    def _submit(self, writes: bool, function: Callable[..., Any], arguments: Any) -> asyncio.Future[Any]:
        result = self._loop.create_future()
        self._jobs.append(_Job(writes, function, arguments, result))
        self._wake.set()
        return result

    def _serve(self) -> None:
        while self._wake.wait() and not self._closed:
            self._wake.clear()
            if jobs := [self._jobs.popleft() for _ in range(len(self._jobs))]:
                outcome = self._transact(jobs)
                try:
                    self._loop.call_soon_threadsafe(self._deliver, jobs, outcome)
                except RuntimeError:  # the loop has ended
                    return

    def _transact(self, jobs: list[_Job]) -> list[Any] | Exception:
        transaction = self.store.write if any(job.writes for job in jobs) else self.store.read
        try:
            with transaction() as connection:
                return [job.function(connection, *job.arguments) for job in jobs]
        except Exception as error:
            return error

    def _deliver(self, jobs: list[_Job], outcome: list[Any] | Exception) -> None:
        if isinstance(outcome, Exception):
            self._on_error(outcome)
        for number, job in enumerate(jobs):
            if job.result.cancelled():
                continue
            if isinstance(outcome, Exception):
                job.result.set_exception(StoreFailed("the store failed"))
            else:
                job.result.set_result(outcome[number])
