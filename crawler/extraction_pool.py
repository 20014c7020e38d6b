"""Extraction in worker processes, once it is what holds a crawl back."""

import asyncio
import time
from concurrent.futures import BrokenExecutor, Executor
from typing import Any

from rubrika.crawler.extract import Extracted
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.reading import read_page

# Sending a page to a worker costs time too, so extraction must first have kept this process busy.
_TRIAL_SECONDS = 1.0
_BUSY_SHARE = 0.25
_PAGES_A_WORKER = 24


class ExtractionPool:
    def __init__(self, pool: Executor | None, workers: int) -> None:
        self._pool = pool
        self._room = workers * _PAGES_A_WORKER
        self._in_use = False
        self._spent, self._since = 0.0, time.monotonic()

    async def read(self, *arguments: Any, body: bytes) -> Extracted:
        """The result of `read_page`. Pages that the workers have no room for are read here."""
        if self._pool and self._in_use and self._room:
            self._room -= 1
            try:
                return await asyncio.wrap_future(self._pool.submit(read_page, *arguments))
            except BrokenExecutor:
                self._pool = None
                raise FetchError("the process that read it died") from None
            finally:
                self._room += 1
        start = time.monotonic()
        found = read_page(*arguments, body=body)  # type: ignore[misc]
        self._spent += time.monotonic() - start
        if self._spent > _TRIAL_SECONDS:
            self._in_use |= self._spent / (time.monotonic() - self._since) > _BUSY_SHARE
            self._spent, self._since = 0.0, time.monotonic()
        return found
