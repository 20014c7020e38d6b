"""The time between requests to one host, kept together with every crawler on the store."""

import asyncio
import logging
import time
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from rubrika.crawler.store_thread import StoreThread
from rubrika.errors import RubrikaError
from rubrika.storage.queue import site_state as crawl_state

CONNECTIONS = 8
MAX_WAIT_SECONDS = 600
_SENDING_SECONDS = 1.0
_POLL_SECONDS = 0.02
_MAX_RETRY_AFTER = 7 * 86400

log = logging.getLogger("rubrika.crawl")


class Pace:
    """With a delay, one request at a time, each that long after the last answer; without, a few at once."""

    def __init__(self, store: StoreThread, host: str, delay: float) -> None:
        self.delay = delay
        self._store = store
        self._host = host
        self._free_at = self._heard_at = 0.0
        self._connections = asyncio.Semaphore(CONNECTIONS)
        self._alone = asyncio.Lock()
        self._ticket: float | None = None

    @property
    def _lease(self) -> float:
        """How long a turn holds the host unless it is ended, which a killed crawler's never is."""
        return self.delay + _SENDING_SECONDS

    async def enter(self) -> asyncio.Lock | asyncio.Semaphore:
        """Wait for a turn, and return what to hand to `leave` after the request."""
        turn = self._alone if self.delay else self._connections
        await turn.acquire()
        try:
            while wait := await self._wait():
                if wait > max(MAX_WAIT_SECONDS, self._lease):
                    until = datetime.now(UTC) + timedelta(seconds=wait)
                    raise RubrikaError(f"{self._host} asks for a pause; crawl again after {until:%F %R} UTC")
                await asyncio.sleep(
                    min(wait, max(self.delay, _POLL_SECONDS)) if wait <= self._lease else wait
                )
        except BaseException:
            turn.release()
            raise
        return turn

    async def leave(self, turn: asyncio.Lock | asyncio.Semaphore, pause: float = 0) -> None:
        try:
            if pause >= 10:
                log.info("%s asks for a pause of %.0f seconds", self._host, pause)
            await self._hold(max(pause, self.delay))
        finally:
            turn.release()

    async def slow_to(self, delay: float) -> None:
        if delay > self.delay:
            self.delay = delay
            await self._hold(delay)

    async def _hold(self, seconds: float) -> None:
        if seconds:
            self._free_at = max(self._free_at, time.monotonic() + seconds)
            ticket, self._ticket = self._ticket, None
            await self._store.write(crawl_state.end_turn, self._host, ticket, seconds)

    async def _wait(self) -> float:
        if (wait := self._free_at - time.monotonic()) > 0:
            return wait
        if self.delay:
            wait, self._ticket = await self._store.write(crawl_state.take_turn, self._host, self._lease)
            return wait
        if time.monotonic() - self._heard_at > 1:
            # Another crawler may have been told to wait.
            self._heard_at = time.monotonic()
            wait = await self._store.read(crawl_state.host_wait, self._host)
            self._free_at = max(self._free_at, time.monotonic() + wait)
        return max(0, self._free_at - time.monotonic())


def retry_after(value: str, sent: str = "") -> float | None:
    """The seconds in a Retry-After header. A date counts from `sent`, as the server's clock may be off."""
    value = value.strip()
    if value.isascii() and value.isdigit():
        return min(float(value), _MAX_RETRY_AFTER)
    if until := _http_date(value):
        return min(
            max(0, (until - (_http_date(sent) or datetime.now(UTC))).total_seconds()), _MAX_RETRY_AFTER
        )
    return None


def _http_date(value: str) -> datetime | None:
    try:
        parsed = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
