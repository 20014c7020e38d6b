"""Obeys a site's terms: its robots.txt, and its reservations of text and data mining."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from scrapy import Request
from scrapy.crawler import Crawler

from rubrika.crawler.context import Component
from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.fetch.download import download
from rubrika.crawler.fetch.errors import FORBIDDEN, FetchError
from rubrika.crawler.fetch.robots import Robots
from rubrika.crawler.hosts import origin_of
from rubrika.crawler.reservations import TDMREP, SiteReservations
from rubrika.errors import RubrikaError
from rubrika.storage.queue import site_state

T = TypeVar("T")

REREAD_SECONDS = 3600
RIGHTS_ADVICE = (
    "add --rights research if a research exception covers you, "
    "or --rights licensed if you have the publisher's permission"
)


class Readings(Generic[T]):
    """Files that are read again when they are old. If that fails the old copy holds (RFC 9309, 2.4)."""

    def __init__(self, again: bool = True) -> None:
        self._again = again
        self._readings: dict[str, tuple[float, asyncio.Task[T | FetchError]]] = {}

    async def get(self, key: str, read: Callable[[], Coroutine[Any, Any, T]]) -> T:
        expires, reading = self._readings.get(key, (0, None))
        if not reading or (reading.done() and expires < time.monotonic() and self._again):
            reading = asyncio.create_task(self._read(read, reading.result() if reading else None))
            self._readings[key] = time.monotonic() + REREAD_SECONDS, reading
        found = reading.result() if reading.done() else await asyncio.shield(reading)
        if isinstance(found, FetchError):
            raise FetchError(found.reason, target=found.target)
        return found

    def is_reading(self, key: str) -> bool:
        return key in self._readings and not self._readings[key][1].done()

    @staticmethod
    async def _read(read: Callable[[], Coroutine[Any, Any, T]], old: T | FetchError | None) -> T | FetchError:
        try:
            return await read()
        except FetchError as error:
            return old or error


class RobotsTxtMiddleware(Component):
    """Unlike Scrapy's, it forbids everything where robots.txt cannot be read, and keeps `Crawl-delay`."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._rules: Readings[Robots] = Readings()

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt"):
            return
        # A profile's middleware may log in before it lets robots.txt through, and must not wait for that.
        is_login = not (request.callback or request.meta.get("page") or request.meta.get("for_browser"))
        if is_login and self.site.scrapy_settings and self._rules.is_reading(origin_of(request.url)):
            return
        if not (await self.rules(request.url)).allows(request.url):
            raise FetchError(FORBIDDEN, "barred")

    async def rules(self, url: str) -> Robots:
        """Those for the scheme, host and port of `url`."""
        origin = origin_of(url)
        return await self._rules.get(origin, partial(self._read, f"{origin}/robots.txt"))

    async def _read(self, url: str) -> Robots:
        robots = await _read_robots(self.crawler, url)
        self.crawl.pace(url).slow_to(robots.delay)
        return robots


class Terms(NamedTuple):
    robots: Robots
    tdmrep: bytes
    reservations: SiteReservations


class ReservationMiddleware(Component):
    """Refuses the pages whose mining is reserved, unless the user has stated rights."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._terms: Readings[Terms] = Readings()

    async def process_request(self, request: Request) -> None:
        if request.meta.get("page") and await self.reservation(self.own_address(request)):
            raise FetchError(TDM_RESERVED, "barred")

    def own_address(self, request: Request) -> str:
        """That of a page's request, which may go to a mirror or an archive."""
        return self.site.own(self.site.original(request.url)) or request.meta["page"].url

    async def reservation(self, url: str) -> str | None:
        """In words, the reservation that bars one of the site's own addresses."""
        reservations = (await self.terms(url)).reservations
        return None if self.crawl.has_rights else reservations.of(url)

    async def terms(self, url: str) -> Terms:
        """Those of the origin of one of the site's own addresses."""
        origin = origin_of(url)
        return await self._terms.get(origin, partial(self._read, origin))

    async def _read(self, origin: str) -> Terms:
        crawl, robots = self.crawl, await self.site_robots(origin)
        tdmrep, reservations = b"", SiteReservations(robots.text)
        if not reservations.whole_site and robots.allows(origin + TDMREP):
            tdmrep = await self._tdmrep(origin)
            reservations = SiteReservations(robots.text, tdmrep)
        if reservations.any_part:
            crawl.store.write_later(site_state.set_reservation, crawl.run.source, reservations.any_part)
        if reservations.whole_site and origin == self.site.origin and not crawl.has_rights:
            found = f"it reserves text and data mining ({reservations.whole_site})"
            fetched = "no further" if crawl.run.stored or crawl.unsaved else "no"
            crawl.stop(RubrikaError(f"{found}, so {fetched} article was fetched; {RIGHTS_ADVICE}"))
        return Terms(robots, tdmrep, reservations)

    async def site_robots(self, origin: str) -> Robots:
        middleware = self.crawler.get_downloader_middleware(RobotsTxtMiddleware)
        assert middleware
        return await middleware.rules(self._locate(origin + "/"))

    def is_absent(self, error: FetchError) -> bool:
        """Whether the error shows that the site has no tdmrep.json."""
        return error.state in ("gone", "barred") or bool(error.status and not error.retry)

    async def _tdmrep(self, origin: str) -> bytes:
        try:
            request = Request(self._locate(origin + TDMREP), meta={"not_front_page": True})
            return (await download(self.crawler, request)).body
        except FetchError as error:
            if self.is_absent(error) or self.crawl.has_rights:
                return b""
            raise unreadable(TDMREP, error, ", so reservations could not be checked") from None

    def _locate(self, url: str) -> str:
        """Where a file is fetched from; in an archive, its latest copy."""
        return self.site.locate(url, f"{datetime.now(UTC):%Y%m%d%H%M%S}")


async def _read_robots(crawler: Crawler, url: str) -> Robots:
    try:
        return Robots((await download(crawler, Request(url, meta={"dont_obey_robotstxt": True}))).body)
    except FetchError as error:
        # RFC 9309, 2.3.1: 4xx allows everything, and no answer forbids everything. 429 is no answer.
        if 400 <= error.status < 500 and not error.retry:
            return Robots()
        raise unreadable("robots.txt", error) from None


def unreadable(name: str, error: FetchError, consequence: str = "") -> FetchError:
    cause = f"it redirects to {error.target}" if error.target else error.reason
    return FetchError(f"{name} cannot be read ({cause}){consequence}", target=error.target)
