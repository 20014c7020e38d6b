"""Scrapy's settings for a site."""

from typing import Any

from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.spidermiddlewares.referer import RefererMiddleware

from rubrika.crawler.fetch.download import DownloadHandler
from rubrika.crawler.middlewares.offsite import OffsiteMiddleware
from rubrika.crawler.middlewares.retry import RetryMiddleware, StatusMiddleware
from rubrika.crawler.middlewares.terms import ReservationMiddleware, RobotsTxtMiddleware
from rubrika.crawler.middlewares.throttle import ThrottleMiddleware
from rubrika.crawler.pipelines import PagePipeline
from rubrika.crawler.scheduler import SqlScheduler
from rubrika.crawler.site import Site

MAX_REDIRECTS = 10
_UNBOUNDED = 10_000


def settings(site: Site, user_agent: str) -> dict[str, Any]:
    return {
        # Without Twisted's reactor, which can start only once in a process.
        "TWISTED_REACTOR_ENABLED": False,
        "USER_AGENT": user_agent,
        "SCHEDULER": SqlScheduler,
        "ITEM_PIPELINES": {PagePipeline: 1000},
        # Nothing is on unless it is named here: no control servers, no cookies, no `file:`.
        "EXTENSIONS_BASE": {},
        "SPIDER_MIDDLEWARES_BASE": {RefererMiddleware: 700},
        "DOWNLOAD_HANDLERS": dict.fromkeys(("data", "file", "s3", "ftp", "ftps"))
        | dict.fromkeys(("http", "https"), DownloadHandler),
        # At the places of Scrapy's own, so that other middlewares fit in at their usual numbers.
        "DOWNLOADER_MIDDLEWARES_BASE": {
            StatusMiddleware: 10,
            OffsiteMiddleware: 50,
            RobotsTxtMiddleware: 100,
            ReservationMiddleware: 110,
            RetryMiddleware: 550,
            RedirectMiddleware: 600,
            HttpProxyMiddleware: 750,
            ThrottleMiddleware: 990,
        },
        "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
        "REDIRECT_MAX_TIMES": MAX_REDIRECTS,
        "REFERRER_POLICY": "no-referrer",
        # The throttle bounds the requests, and the scheduler's window bounds the answers in memory.
        "CONCURRENT_REQUESTS": _UNBOUNDED,
        "CONCURRENT_REQUESTS_PER_DOMAIN": _UNBOUNDED,
        "DOWNLOAD_DELAY": 0,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
        "LOG_VERSIONS": [],
        "STATS_DUMP": False,
    }
