"""The time between requests to one host, kept together with every crawler on the store."""

import asyncio
import logging
import time
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import TypeAlias

from sqlalchemy import Connection

from rubrika.crawler.store_thread import StoreThread
from rubrika.errors import RubrikaError
from rubrika.storage.queue import site_state

CONNECTIONS = 8
MAX_WAIT_SECONDS = 600
_SENDING_SECONDS = 1.0
_POLL_SECONDS = 0.01
_MAX_RETRY_AFTER = 7 * 86400

Turn: TypeAlias = asyncio.Lock | asyncio.Semaphore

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

    async def enter(self) -> Turn:
        """Wait for a turn, and return what to hand to `leave` after the request."""
        turn = self._alone if self.delay else self._connections
        await turn.acquire()
        try:
            await (self._take_turn() if self.delay else self._hear_of_pauses())
            while self._seconds_left() > 0:
                await self._sleep(self._seconds_left())
        except BaseException:
            turn.release()
            raise
        return turn

    def leave(self, turn: Turn, pause: float = 0) -> None:
        if pause >= 10:
            log.info("%s asks for a pause of %.0f seconds", self._host, pause)
        self._hold(max(pause, self.delay))
        turn.release()

    def slow_to(self, delay: float) -> None:
        if delay > self.delay:
            self.delay = delay
            self._hold(delay)

    def _hold(self, seconds: float) -> None:
        if seconds:
            self._free_at = max(self._free_at, time.monotonic() + seconds)
            ticket, self._ticket = self._ticket, None
            self._store.write_later(
                lambda connection: site_state.end_turn(connection, self._host, ticket, self._seconds_left())
            )

    def _seconds_left(self) -> float:
        return self._free_at - time.monotonic()

    async def _take_turn(self) -> None:
        """The turn is booked half way through the delay, so that the wait for the store adds nothing to it.

        Until then another crawler can book it, which is how several take turns.
        """

        def book(connection: Connection) -> tuple[float, float | None]:
            wait, ticket = site_state.take_turn(connection, self._host, self.delay, self._lease)
            return time.monotonic() + wait, ticket

        await self._sleep(self._seconds_left() - self.delay / 2)
        while True:
            free_at, self._ticket = await self._store.write(book)
            if self._ticket:
                self._free_at = max(self._free_at, free_at)
                return
            wait = free_at - time.monotonic()
            await self._sleep(wait if wait > self.delay + self._lease else max(self.delay / 4, _POLL_SECONDS))

    async def _hear_of_pauses(self) -> None:
        """Another crawler may have been told to wait."""
        if time.monotonic() - self._heard_at > 1:
            self._heard_at = time.monotonic()
            wait = await self._store.read(site_state.host_wait, self._host)
            self._free_at = max(self._free_at, time.monotonic() + wait)

    async def _sleep(self, seconds: float) -> None:
        if seconds > max(MAX_WAIT_SECONDS, self.delay + self._lease):
            until = datetime.now(UTC) + timedelta(seconds=seconds)
            raise RubrikaError(f"{self._host} asks for a pause; crawl again after {until:%F %R} UTC")
        if seconds > 0:
            await asyncio.sleep(seconds)


def retry_after(value: str, sent: str = "") -> float | None:
    """The seconds in a Retry-After header. A date counts from `sent`, as the server's clock may be off."""
    value = value.strip()
    if value.isascii() and value.isdigit():
        return min(float(value), _MAX_RETRY_AFTER)
    if until := http_date(value):
        return min(max(0, (until - (http_date(sent) or datetime.now(UTC))).total_seconds()), _MAX_RETRY_AFTER)
    return None


def http_date(value: str) -> datetime | None:
    try:
        parsed = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
