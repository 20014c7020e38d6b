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
_BUSY_SHARE = 0.4
_PAGES_A_WORKER = 24
_WAVE_PAGES = 32
_WAVE_SECONDS = 0.05


class ExtractionPool:
    def __init__(self, pool: Executor | None, workers: int) -> None:
        self._pool = pool
        self._room = workers * _PAGES_A_WORKER
        self._in_use = False
        self._wave: list[asyncio.Future[None]] = []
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
        await self._next_wave()
        start = time.monotonic()
        found = read_page(*arguments, body=body)  # type: ignore[misc]
        self._spent += time.monotonic() - start
        if self._spent > _TRIAL_SECONDS:
            self._in_use |= self._spent / (time.monotonic() - self._since) > _BUSY_SHARE
            self._spent, self._since = 0.0, time.monotonic()
        return found

    async def _next_wave(self) -> None:
        """Pages are read faster several in a row than between downloads, as the CPU's caches stay warm."""
        loop, wave = asyncio.get_running_loop(), self._wave
        wave.append(turn := loop.create_future())
        if len(wave) == 1:
            loop.call_later(_WAVE_SECONDS, self._release, wave)
        elif len(wave) == _WAVE_PAGES:
            self._release(wave)
        await turn

    def _release(self, wave: list[asyncio.Future[None]]) -> None:
        if wave is self._wave:
            self._wave = []
            for turn in wave:
                if not turn.done():
                    turn.set_result(None)
