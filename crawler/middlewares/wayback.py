"""A site's terms as a web archive has them."""

from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler

from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.fetch.download import download, header
from rubrika.crawler.fetch.errors import FORBIDDEN, FetchError
from rubrika.crawler.fetch.pace import http_date
from rubrika.crawler.fetch.robots import Robots
from rubrika.crawler.hosts import origin_of
from rubrika.crawler.middlewares.terms import Readings, ReservationMiddleware, unreadable
from rubrika.crawler.reservations import SiteReservations

_STEPS_BACK = [timedelta(days) for days in (0, 60, 365, 4 * 365, 30 * 365)]
_SAME_TIME = timedelta(days=31)


class _Copy(NamedTuple):
    robots: Robots
    captured: datetime


class ArchivedTermsMiddleware(ReservationMiddleware):
    """Obeys the robots.txt of each page's own time. Reservations count from then, and from the latest copy.

    The latest robots.txt of a site that has closed is often a redirect, an error or a domain parker's.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._by_month: Readings[tuple[Robots, SiteReservations]] = Readings(again=False)
        self._earliest: dict[str, _Copy] = {}

    async def process_request(self, request: Request) -> None:
        await super().process_request(request)
        if page := request.meta.get("page"):
            url = self.own_address(request)
            origin, captured = origin_of(url), _time(page.capture)
            read = partial(self._terms_at, origin, captured)
            robots, reservations = await self._by_month.get(f"{origin} {captured:%Y-%m}", read)
            if not robots.allows(url):
                raise FetchError(FORBIDDEN, "barred")
            if not self.crawl.has_rights and reservations.of(url):
                raise FetchError(TDM_RESERVED, "barred")

    async def site_robots(self, origin: str) -> Robots:
        await super().site_robots(origin)  # the archive's own, which must be readable too
        return await self._robots_at(origin, datetime.now(UTC))

    def is_absent(self, error: FetchError) -> bool:
        return not error.retry

    async def _terms_at(self, origin: str, when: datetime) -> tuple[Robots, SiteReservations]:
        robots = await self._robots_at(origin, when)
        return robots, SiteReservations(robots.text)

    async def _robots_at(self, origin: str, when: datetime) -> Robots:
        """The archive answers with the nearest copy, so earlier times are tried until one was in force."""
        later = self._earliest.get(origin)
        if not later or later.captured <= when + _SAME_TIME:
            later = None
            for step in _STEPS_BACK:
                copy = await self._copy(origin, when - step)
                if copy and copy.captured <= when + _SAME_TIME:
                    return copy.robots
                later = copy or later
            if copy:
                self._earliest[origin] = copy
        # With none of its time, a later one holds, unless it forbids everything as parked domains do.
        return later.robots if later and later.robots.allows(origin + "/") else Robots()

    async def _copy(self, origin: str, near: datetime) -> _Copy | None:
        """None if what was captured is a redirect or an error."""
        url = self.site.locate(f"{origin}/robots.txt", f"{near:%Y%m%d%H%M%S}")
        try:
            response = await download(self.crawler, Request(url, meta={"dont_obey_robotstxt": True}))
        except FetchError as error:
            if error.retry or self.crawl.stopped:
                raise unreadable("the archived robots.txt", error) from None
            return _Copy(Robots(), near) if 400 <= error.status < 500 else None
        captured = http_date(header(response, "Memento-Datetime")) or _time(self.site.capture(response.url))
        return _Copy(Robots(response.body), captured)


def _time(timestamp: str | None) -> datetime:
    try:
        return datetime.strptime(timestamp or "", "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        return datetime.now(UTC)
