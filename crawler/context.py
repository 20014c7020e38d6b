"""What the spiders, the scheduler, the middlewares and the pipeline of one site's crawl share."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version
from typing import Any, Self

from scrapy.crawler import Crawler

from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.fetch.pace import Pace
from rubrika.crawler.fetch.robots import PRODUCT
from rubrika.crawler.health import BARREN_IN_A_ROW, Health
from rubrika.crawler.hosts import host_of
from rubrika.crawler.items import PageItem
from rubrika.crawler.queueing import MINOR_LISTINGS
from rubrika.crawler.site import Site
from rubrika.crawler.store_thread import StoreThread
from rubrika.storage.queue.pages import Scope
from rubrika.storage.queue.runs import Run

STALE_LISTINGS_IN_A_ROW = 5
_ARTICLES_REMEMBERED = 2000


@dataclass(frozen=True, kw_only=True)
class CrawlOptions:
    since: date | None = None
    until: date | None = None
    limit: int | None = None
    delay: float = 1.0
    rights: str | None = None
    contact: str | None = None

    @property
    def user_agent(self) -> str:
        about = "news archiver for text corpora" + (f"; +{self.contact}" if self.contact else "")
        return f"{PRODUCT}/{version('rubrika')} ({about})"


class Crawl:
    """The state of one run over one site. It is a spider's `crawl` attribute."""

    def __init__(
        self, site: Site, run: Run, options: CrawlOptions, store: StoreThread, pace_of: Callable[[str], Pace]
    ) -> None:
        self.site = site
        self.run = run
        self.limit = options.limit
        self.scope = Scope(run.source, options.since, options.until, site.wayback)
        self.store = store
        self.health = Health(site.profile)
        self.has_rights = False
        self.follows_links = False
        self.texts_seen: deque[int] = deque(maxlen=_ARTICLES_REMEMBERED)
        """Hashes of the latest articles found by following links."""
        self.pages_added: deque[int] = deque(maxlen=_ARTICLES_REMEMBERED)
        """Ids of the pages of the latest new articles."""
        self.downloading = self.unsaved = 0
        """Pages that the scheduler has handed out and the pipeline has not got, and those that wait in it."""
        self.announces = True
        """Whether it logs the size of a long backfill, which with many sites would fill the screen."""
        self.stopped = False
        self.error: BaseException | None = None
        self._pace_of = pace_of
        self._stale_listings: Counter[int] = Counter()
        self._interruptible: set[asyncio.Task[Any]] = set()

    def pace(self, url: str, service: str = "") -> Pace:
        """That of the address's host, or of a service there that has a pace of its own."""
        return self._pace_of(f"{host_of(url)} {service}".rstrip())

    @property
    def delay(self) -> float:
        """Seconds between requests to the site's main host."""
        return self.pace(self.site.locate(self.site.origin)).delay

    @property
    def finished(self) -> bool:
        """Whether the limit is reached, or a bounded run has met too many pages without an article."""
        bounded = self.limit is not None or self.follows_links
        barren = bounded and self.health.barren_in_a_row >= BARREN_IN_A_ROW
        return self.stopped or barren or (self.limit is not None and self.run.stored >= self.limit)

    def note_listing(self, item: PageItem) -> None:
        """Leave out for this run a kind of listing, such as tags, whose pages name no new article."""
        rank = item.page.rank
        if item.page.role != "followed" or rank not in MINOR_LISTINGS.values():
            return
        # A link has an id only if the queue did not know it.
        names_new = item.articles or any(link.id and not self.site.kind(link.url) for link in item.links)
        self._stale_listings[rank] = 0 if names_new else self._stale_listings[rank] + 1
        if self._stale_listings[rank] == STALE_LISTINGS_IN_A_ROW:
            self.scope = replace(self.scope, spent_ranks=(*self.scope.spent_ranks, rank))

    def stop(self, error: BaseException | None = None) -> None:
        """End the run as failed or, without an error, as interrupted. What was fetched is still stored."""
        if not self.stopped:
            self.stopped, self.error = True, error
            for task in self._interruptible - {asyncio.current_task()}:
                task.cancel()

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Around a long wait, which `stop` then ends with a FetchError. Scrapy would wait for it."""
        task = asyncio.current_task()
        assert task
        if self.stopped:
            raise FetchError("the run has ended")
        self._interruptible.add(task)
        try:
            yield
        except asyncio.CancelledError:
            if not self.stopped:
                raise
            task.uncancel()
            raise FetchError("the run has ended") from None
        finally:
            self._interruptible.discard(task)


class Component:
    """Base class for a Scrapy component that works for the crawl of its crawler's spider."""

    def __init__(self, crawler: Crawler) -> None:
        spider: Any = crawler.spider
        self.crawler = crawler
        self.crawl: Crawl = spider.crawl
        self.site = self.crawl.site

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
