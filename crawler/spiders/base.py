"""The base class of the spiders that find articles."""

import logging
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.http import Response

from rubrika.crawler.context import Crawl
from rubrika.crawler.extract.page import Page as Document
from rubrika.crawler.extract.page import Rejection
from rubrika.crawler.fetch.download import header
from rubrika.crawler.fetch.errors import FetchError, as_fetch_error
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.storage.queue import site_state
from rubrika.storage.queue.pages import Page

if TYPE_CHECKING:
    from twisted.python.failure import Failure

log = logging.getLogger("rubrika.crawl")

_EXAMPLES = 4
_LONG_BACKFILL_SECONDS = 600
_LONG_BACKFILL_PAGES = 20_000
_UNTHROTTLED_SECONDS = 0.05


class DiscoverySpider(Spider):
    """One way of finding a site's articles. All of a site's spiders share one crawler, as parts of `parent`.

    `start` yields the requests that find what is new; the next spider starts once they, and all that follow
    from them, are answered. `backfill` goes on through the site's past.
    """

    def __init__(self, parent: ArticleSpider, name: str) -> None:
        """`name` is the part of the profile, and the name of the spider's bookmark."""
        super().__init__(name)
        self.parent = parent
        self.crawler = parent.crawler
        self.scheduler = parent.scheduler
        self.crawl = parent.crawl
        self.site = self.crawl.site
        self.profile = self.site.profile
        self.store = self.crawl.store
        self.source = self.crawl.run.source
        self.read = self.entries = self.named = 0
        """Listings that it could read, their entries, and the articles among those."""
        self.problem: str | None = None
        """The last listing that it could not read, and why."""
        self.down: list[str] = []
        """Likewise, every listing that the site should have served and did not."""
        self.unsure = False
        """Whether a listing failed that may answer next time."""
        self._examples: list[Page] = []
        self._most_named = 0

    async def backfill(self) -> None:
        """Called once the pages that `start` found are stored. It drains the queue of those that it adds."""

    async def follow(self, request: Request) -> None:
        """Send a request, and wait until all that follows from it is stored."""
        self.crawler.engine.crawl(request)
        await self.scheduler.drain()

    async def examples(self) -> list[Page]:
        """A few of the pages that `start` named, from its longest listing, for `check`."""
        return self._examples

    def request(self, url: str, callback: Callable[..., Any], **arguments: Any) -> Request:
        """For a listing at an address that the site or its profile gave. One off the site fails."""
        own = self.site.own(url)
        arguments["meta"] = arguments.get("meta", {}) | {"listing": url}
        arguments.setdefault("errback", self.request_failed)
        # Anything else may be no valid URL. The offsite middleware refuses the empty one in its place.
        return Request(self.site.locate(own) if own else "data:,", callback, **arguments)

    def request_failed(self, failure: "Failure") -> Any:
        request: Request = failure.request  # type: ignore[attr-defined]
        return None if self.crawl.stopped else self.listing_failed(request, as_fetch_error(failure.value))

    def listing_failed(self, request: Request, error: FetchError) -> Any:
        """Counts the failure. An override may return requests, as a callback does."""
        url = request.meta["listing"]
        self.problem = f"{url}: {error.reason}"
        self.unsure |= error.retry
        is_down = error.state in ("failed", "gone")
        self.down += [self.problem] * is_down
        self.crawl.run.count("failed" if is_down else "skipped", f"listing: {error.reason}", url)

    def document(self, response: Response) -> Document:
        try:
            content_type = header(response, "Content-Type")
            return Document(response.body, response.url, content_type, self.profile.article.encoding)
        except Rejection as reason:
            raise FetchError(str(reason)) from None

    async def bookmark(self, name: str | None = None) -> Any:
        """Where an earlier run left off."""
        return await self.store.read(site_state.bookmark, self.source, name or self.name)

    async def enqueue(self, pages: Sequence[Page], bookmark: Any = None, name: str | None = None) -> None:
        """Queue a listing's pages, and then move the bookmark."""
        self.keep_examples(pages)
        await self.scheduler.enqueue_pages(pages, None if bookmark is None else (name or self.name, bookmark))

    def keep_examples(self, pages: Sequence[Page]) -> None:
        if len(pages) > self._most_named:
            self._most_named = len(pages)
            # From both ends, as the top of a sitemap is often the site's sections.
            ordered = sorted(pages, key=lambda page: page.rank)
            self._examples = ordered[:_EXAMPLES] + ordered[_EXAMPLES:][-_EXAMPLES:]


def announce(crawl: Crawl, pages: int, size: str = "about") -> None:
    """Before a long backfill, say how long it is and how to bound it."""
    pages = min(pages, crawl.limit or pages)
    seconds = pages * (crawl.delay or _UNTHROTTLED_SECONDS)
    if crawl.announces and (pages * crawl.delay >= _LONG_BACKFILL_SECONDS or pages >= _LONG_BACKFILL_PAGES):
        log.info(
            "%s: %s %s pages to fetch, which takes %s %s. Bound it with --since, --until or --limit, "
            "or stop it at any time: the next run goes on from there.",
            *(crawl.run.source, size, f"{pages:,}", size, _duration(timedelta(seconds=seconds))),
        )


def _duration(time: timedelta) -> str:
    hours = time / timedelta(hours=1)
    if hours < 2:
        return f"{hours * 60:.0f} minutes"
    return f"{hours:.0f} hours" if hours < 48 else f"{hours / 24:.0f} days"
