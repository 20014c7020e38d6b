"""The one spider, and Scrapy's settings for it."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.http import Response
from scrapy.spidermiddlewares.referer import RefererMiddleware

from rubrika.crawler.fetch import middlewares
from rubrika.crawler.fetch.download import Downloads
from rubrika.crawler.fetch.fetcher import Fetcher
from rubrika.crawler.site import Site

MAX_REDIRECTS = 10


class SiteSpider(Spider):
    """Its work awaits each download. The queue is in the store, where Scrapy's would not survive a kill."""

    name = "site"
    fetcher: Fetcher
    work: Callable[[], Awaitable[None]]

    async def start(self) -> AsyncIterator[Any]:
        await self.work()
        return
        yield


async def download(crawler: Crawler, request: Request) -> Response:
    """Through the middlewares to the handler. The downloader's slots would only repeat KeepPace's work."""
    downloader = crawler.engine.downloader
    result: Request | Response = request
    while isinstance(result, Request):
        result = await downloader.middleware.download_async(
            downloader.handlers.download_request_async, result
        )
    return result


def settings(site: Site, user_agent: str) -> dict[str, Any]:
    return {
        # Without Twisted's reactor, which can start only once in a process.
        "TWISTED_REACTOR_ENABLED": False,
        "USER_AGENT": user_agent,
        "NAMED_HOSTS": list(site.named),
        # Nothing is on unless it is named here: no control servers, no cookies, no `file:`.
        "EXTENSIONS_BASE": {},
        "SPIDER_MIDDLEWARES_BASE": {RefererMiddleware: 1},
        "DOWNLOAD_HANDLERS": dict.fromkeys(("data", "file", "s3", "ftp", "ftps"))
        | dict.fromkeys(("http", "https"), Downloads),
        "DOWNLOADER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES": {
            middlewares.StayOnSite: 1,
            middlewares.NotToTheFrontPage: 2,
            middlewares.ObeyRobots: 3,
            RedirectMiddleware: 4,
            HttpProxyMiddleware: 5,
            middlewares.KeepPace: 6,
        },
        "REDIRECT_MAX_TIMES": MAX_REDIRECTS,
        # The frontier's window bounds the answers in memory.
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
        "LOG_VERSIONS": [],
        "STATS_DUMP": False,
    }
