"""Fetching an address through Scrapy, with the tries that it deserves."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.fetch.middlewares import OFF_SITE, header
from rubrika.crawler.fetch.pace import Pace
from rubrika.crawler.fetch.robots import Robots
from rubrika.crawler.hosts import host_of, origin_of
from rubrika.crawler.site import Site

TRIES = 4
BACKOFF_SECONDS = 0.5
_ROBOTS_SECONDS = 24 * 3600


class Fetcher:
    def __init__(
        self, site: Site, download: Callable[[Request], Awaitable[Response]], pace_of: Callable[[str], Pace]
    ) -> None:
        self.site = site
        self.answers = 0
        self._download = download
        self._pace_of = pace_of
        self._robots: dict[str, tuple[float, asyncio.Task[Robots]]] = {}

    def pace(self, url: str) -> Pace:
        return self._pace_of(host_of(url) or "")

    async def get(self, url: str, headers: dict[str, str] | None = None, **meta: Any) -> Response:
        """An answer of 2xx or, to a conditional request, 304. Anything else raises FetchError."""
        tries = 0
        while True:
            try:
                return await self._try(url, headers, meta | {"tries": tries})
            except FetchError as error:
                if not error.retry or tries + 1 == TRIES:
                    raise
            await asyncio.sleep(BACKOFF_SECONDS * 2**tries)
            tries += 1

    async def _try(self, url: str, headers: dict[str, str] | None, meta: dict[str, Any]) -> Response:
        try:
            response = await self._download(Request(url, headers=headers, meta=meta))
        except IgnoreRequest:
            raise FetchError("too many redirects") from None
        except ValueError:
            raise FetchError("not a valid address", "rejected") from None
        status = response.status
        if 200 <= status < 300 or (status == 304 and headers):
            self.answers += 1
            return response
        if 300 <= status < 400 and header(response, "Location"):
            raise FetchError(OFF_SITE, "rejected")  # Scrapy follows only http: and https:
        if status in (404, 410):
            raise FetchError("not found", "gone", status=status)
        raise FetchError(f"HTTP {status}", retry=status in (408, 429) or status >= 500, status=status)

    async def robots(self, url: str) -> Robots:
        """The rules for the scheme, host and port of `url`."""
        origin = origin_of(url)
        if origin not in self._robots or self._robots[origin][0] < time.monotonic():
            reading = asyncio.create_task(self._obtain_robots(f"{origin}/robots.txt"))
            self._robots[origin] = time.monotonic() + _ROBOTS_SECONDS, reading
        return await asyncio.shield(self._robots[origin][1])

    async def close(self) -> None:
        readings = [reading for _, reading in self._robots.values()]
        for reading in readings:
            reading.cancel()
        await asyncio.gather(*readings, return_exceptions=True)

    async def _obtain_robots(self, url: str) -> Robots:
        robots = await self.read_robots(url)
        await self.pace(url).slow_to(robots.delay)
        return robots

    async def read_robots(self, url: str) -> Robots:
        try:
            return Robots((await self.get(url, robots=True)).body)
        except FetchError as error:
            # RFC 9309, 2.3.1: 4xx allows everything, and no answer forbids everything. 429 is no answer.
            if 400 <= error.status < 500 and not error.retry:
                return Robots()
            cause = f"it redirects to {error.target}" if error.target else error.reason
            raise FetchError(f"robots.txt cannot be read: {cause}", target=error.target) from None
