"""Scrapy's settings for a site."""

import logging
import sys
from importlib.util import find_spec
from typing import Any

from scrapy.logformatter import LogFormatter
from scrapy.utils.misc import load_object
from scrapy.utils.reactor import is_reactor_installed

from rubrika.crawler.fetch.download import DownloadHandler
from rubrika.crawler.middlewares.access import ProxyMiddleware, SecretsMiddleware
from rubrika.crawler.middlewares.browser import BrowserMiddleware, browser_settings
from rubrika.crawler.middlewares.offsite import OffsiteMiddleware, SiteRedirectMiddleware
from rubrika.crawler.middlewares.retry import RetryMiddleware, StatusMiddleware
from rubrika.crawler.middlewares.terms import ReservationMiddleware, RobotsTxtMiddleware
from rubrika.crawler.middlewares.throttle import ThrottleMiddleware
from rubrika.crawler.middlewares.wayback import ArchivedTermsMiddleware
from rubrika.crawler.pipelines import PagePipeline
from rubrika.crawler.scheduler import SqlScheduler
from rubrika.crawler.site import Site
from rubrika.errors import UsageError

MAX_REDIRECTS = 10
_ENGINE_LOG = logging.getLogger("scrapy.core.engine")
_UNBOUNDED = 10_000
_COMPONENTS = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS", "ADDONS")
# These do nothing until a profile's settings ask for it.
_FOR_PROFILES = {
    SecretsMiddleware: 20,
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": 300,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": 700,
}


class _LogFormatter(LogFormatter):
    def scraped(self, *_: Any) -> Any:
        """Scrapy would log each item, and with it the whole page."""

    def crawled(self, *arguments: Any) -> Any:
        return super().crawled(*arguments) if _ENGINE_LOG.isEnabledFor(logging.DEBUG) else None


def settings(site: Site, user_agent: str) -> dict[str, Any]:
    """Rubrika's, and on top of them the profile's."""
    own, added = _own_settings(user_agent), site.scrapy_settings
    if site.wayback:
        middlewares = own["DOWNLOADER_MIDDLEWARES_BASE"]
        middlewares[ArchivedTermsMiddleware] = middlewares.pop(ReservationMiddleware)
    if added:
        own["DOWNLOADER_MIDDLEWARES_BASE"] |= _FOR_PROFILES
    if site.uses_browser:
        own["DOWNLOADER_MIDDLEWARES_BASE"][BrowserMiddleware] = 30
        added = added | browser_settings(added, user_agent)
    return own | added


def load_components(site: Site) -> None:
    """Import the middlewares and the like that the profile names, so that a mistake shows before the crawl.

    Their modules may lie beside the profile.
    """
    if site.uses_browser and not find_spec("scrapy_playwright"):
        raise UsageError(
            '`browser = true` needs the extra "browser": pip install ".[browser]" in the checkout'
        )
    for name in _COMPONENTS:
        for path in site.scrapy_settings.get(name, ()):
            if site.folder and str(site.folder) not in sys.path:
                sys.path.append(str(site.folder))
            try:
                load_object(path)
            except (ImportError, NameError, ValueError, SyntaxError) as error:
                raise UsageError(
                    f"{site.profile.name}: `{path}` in {name} cannot be loaded: {error}"
                ) from None


def _own_settings(user_agent: str) -> dict[str, Any]:
    return {
        "TWISTED_REACTOR_ENABLED": is_reactor_installed(),
        "USER_AGENT": user_agent,
        "SCHEDULER": SqlScheduler,
        "ITEM_PIPELINES_BASE": {PagePipeline: 1000},
        # Nothing is on unless it is named here: no control servers, no `file:`.
        "EXTENSIONS_BASE": {},
        "SPIDER_MIDDLEWARES_BASE": {},
        "DOWNLOAD_HANDLERS": dict.fromkeys(("data", "file", "s3", "ftp", "ftps"))
        | dict.fromkeys(("http", "https"), DownloadHandler),
        # At the places of Scrapy's own, so that other middlewares fit in at their usual numbers.
        "DOWNLOADER_MIDDLEWARES_BASE": {
            StatusMiddleware: 10,
            OffsiteMiddleware: 50,
            RobotsTxtMiddleware: 100,
            ReservationMiddleware: 110,
            RetryMiddleware: 550,
            SiteRedirectMiddleware: 600,
            ProxyMiddleware: 750,
            ThrottleMiddleware: 990,
        },
        "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
        "REDIRECT_MAX_TIMES": MAX_REDIRECTS,
        # The throttle bounds the requests, and the scheduler's window bounds the answers in memory.
        "CONCURRENT_REQUESTS": _UNBOUNDED,
        "CONCURRENT_REQUESTS_PER_DOMAIN": _UNBOUNDED,
        "DOWNLOAD_DELAY": 0,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
        "COOKIES_ENABLED": False,
        "DEFAULT_REQUEST_HEADERS": {},
        "LOG_FORMATTER": _LogFormatter,
        "LOG_VERSIONS": [],
        "STATS_DUMP": False,
    }
