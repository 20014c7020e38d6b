"""Scrapy downloader middlewares. Every request passes them, and so does every redirect."""

from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.fetch.pace import retry_after
from rubrika.crawler.hosts import host_of

if TYPE_CHECKING:
    from rubrika.crawler.fetch.fetcher import Fetcher

OFF_SITE = "leads off the site"
FORBIDDEN = "forbidden by robots.txt"
_UNSTATED_PAUSE = 5.0


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


class _Middleware:
    def __init__(self, fetcher: "Fetcher") -> None:
        self.fetcher = fetcher

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider.fetcher)  # type: ignore[union-attr]


class StayOnSite(_Middleware):
    def process_request(self, request: Request) -> Request | None:
        site = self.fetcher.site
        if site.may_contact(request.url):
            return None
        # A mirror's redirects may still name the original.
        if site.stand_in and not site.wayback and (own := site.own(request.url)):
            return request.replace(url=site.locate(own))
        raise FetchError(OFF_SITE, "rejected", target=host_of(site.original(request.url)) or "")


class NotToTheFrontPage(_Middleware):
    """Many sites answer for an article that does not exist with a redirect to their front page."""

    def process_request(self, request: Request) -> None:
        site = self.fetcher.site
        if request.meta.get("page") and request.meta.get("redirect_times"):
            own = site.own(site.original(request.url))
            if own and site.is_front_page(own):
                raise FetchError("redirects to the front page", "gone")


class ObeyRobots(_Middleware):
    async def process_request(self, request: Request) -> None:
        if not request.meta.get("robots") and not (await self.fetcher.robots(request.url)).allows(
            request.url
        ):
            raise FetchError(FORBIDDEN, "barred")


class KeepPace(_Middleware):
    async def process_request(self, request: Request) -> None:
        request.meta["turn"] = await self.fetcher.pace(request.url).enter()

    async def process_response(self, request: Request, response: Response) -> Response:
        pause = None
        if response.status in (429, 503):
            pause = retry_after(header(response, "Retry-After"), header(response, "Date"))
            if pause is None and response.status == 429:
                pause = _UNSTATED_PAUSE * 2 ** request.meta["tries"]
        await self.fetcher.pace(request.url).leave(request.meta.pop("turn"), pause or 0)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        if turn := request.meta.pop("turn", None):
            await self.fetcher.pace(request.url).leave(turn)
