"""The spider that Scrapy runs for a site: its terms first, then what is new, then the backlog."""

import asyncio
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from scrapy import Request, signals
from scrapy.exceptions import DontCloseSpider
from sqlalchemy import Connection
from xxhash import xxh3_64_hexdigest

from rubrika.crawler.extract import NOT_ARTICLES
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.fetch.robots import Robots
from rubrika.crawler.health import NO_FAULT
from rubrika.crawler.hosts import host_of
from rubrika.crawler.middlewares.terms import Terms
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.spiders.base import DiscoverySpider, announce
from rubrika.crawler.spiders.categories import CategorySpider
from rubrika.crawler.spiders.days import DaySpider
from rubrika.crawler.spiders.ids import IdSpider
from rubrika.crawler.spiders.links import FrontPageSpider, LinkSpider
from rubrika.crawler.spiders.listings import ListingSpider
from rubrika.crawler.spiders.sitemaps import SitemapSpider
from rubrika.crawler.spiders.wayback import WaybackSpider, find_collection
from rubrika.crawler.spiders.wordpress import WordPressSpider
from rubrika.crawler.verdict import judge
from rubrika.errors import RubrikaError
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue import site_state
from rubrika.storage.queue.runs import requeue_abandoned_pages

if TYPE_CHECKING:
    from twisted.python.failure import Failure


class SiteSpider(ArticleSpider):
    """Runs the discovery spiders that the profile calls for, one after another, in one crawler.

    So they share the site's cookies, connections and robots.txt. A stage begins when the engine is idle.
    """

    name = "site"
    uses_api = True
    robots: Robots
    spiders: list[DiscoverySpider]
    _stages: asyncio.Task[None] | None = None

    async def start(self) -> AsyncIterator[Request]:
        self.crawler.signals.connect(self._spider_error, signals.spider_error)
        self.crawler.signals.connect(self._spider_idle, signals.spider_idle)
        try:
            self.robots = await self._admit()
            self.spiders = self._plan()
            for first in self.spiders[:1]:
                async for request in first.start():
                    yield request
        except Exception as error:
            self.crawl.stop(error)
        self._stages = asyncio.create_task(self._run_stages())

    async def collect(self) -> None:
        """The stages after every spider's `start`."""
        crawl, rules = self.crawl, self.crawl.site.profile.article
        # A day's first page leads to those of its other sections.
        pages_a_day = len(set(rules.sections.values())) or 1 if rules.split_at else 1
        announce(crawl, pages_a_day * await crawl.store.read(queue.count, crawl.scope, "queued"))
        # Where ids tell the age, walking them first finds which of the listed pages are outside the dates.
        bounded = crawl.scope.since or crawl.scope.until
        early = [spider for spider in self.spiders if bounded and isinstance(spider, IdSpider)]
        for spider in early:
            await spider.backfill()
        await self.scheduler.drain()
        for later in self.spiders:
            if later not in early:
                await later.backfill()
        await judge(crawl, self.spiders)

    def closed(self, reason: str) -> None:
        if reason != "finished":  # as by an extension from the profile
            self.crawl.stop()

    async def _run_stages(self) -> None:
        try:
            with self.crawl.interruptible():
                await self._start_spiders()
                await self.collect()
        except Exception as error:
            self.crawl.stop(error)
        await self.crawler.engine.close_spider_async(reason="finished")

    async def _start_spiders(self) -> None:
        await self.scheduler.join()
        for spider in self.spiders[1:]:
            async for request in spider.start():
                self.crawler.engine.crawl(request)
            await self.scheduler.join()

    def _spider_idle(self) -> None:
        raise DontCloseSpider

    def _spider_error(self, failure: "Failure") -> None:
        self.crawl.stop(RubrikaError(f"{type(failure.value).__name__}: {failure.value}"))

    async def _admit(self) -> Robots:
        """Read the site's terms, and stop unless they and the user's statement allow the crawl."""
        crawl = self.crawl
        crawl.has_rights = bool(await crawl.store.read(site_state.statement, crawl.run.source))
        try:
            if crawl.site.wayback:
                await find_collection(self.crawler, crawl.site)
            terms = await self.terms.terms(crawl.site.origin)
        except FetchError as error:
            advice = "crawl that address, or name it under `hosts` in a profile"
            raise RubrikaError(
                f"{error.reason}; nothing was fetched: {advice if error.target else 'try again later'}"
            ) from None
        if not crawl.stopped:
            await crawl.store.write(self._requeue, terms)
        return terms.robots

    def _requeue(self, connection: Connection, terms: Terms) -> None:
        """Put back the pages that this run is to try again."""
        crawl, source, profile = self.crawl, self.crawl.run.source, self.crawl.site.profile
        requeue_abandoned_pages(crawl.store.store, connection, crawl.run)
        queue.requeue_failed(connection, source, NO_FAULT | NOT_ARTICLES)
        stated = f"{crawl.has_rights} {profile.exclude} {terms.robots.text}".encode()
        digest = xxh3_64_hexdigest(stated + terms.tdmrep * bool(terms.reservations.any_part))
        # The digest covers neither further hosts nor an archive's earlier copies.
        if profile.hosts or crawl.site.wayback or site_state.bookmark(connection, source, "terms") != digest:
            queue.requeue_barred(connection, source)
            site_state.set_bookmark(connection, source, "terms", digest)

    def _plan(self) -> list[DiscoverySpider]:
        site, profile = self.crawl.site, self.crawl.site.profile
        if site.wayback:
            if profile.dates:
                return [DaySpider(self, profile.dates)]
            hosts = [site.host, *(host_of(f"http://{host}") for host in profile.hosts)]
            return [WaybackSpider(self, host) for host in dict.fromkeys(filter(None, hosts))]
        named = self.robots.sitemaps if profile.sitemaps is None else profile.sitemaps
        urls = list(map(site.address, named))
        guessed = profile.explores and profile.sitemaps is None and not any(map(site.own, urls))
        sitemaps = SitemapSpider(
            self, "sitemaps", urls + [site.address("/sitemap.xml")] * guessed, guessed=guessed
        )
        feeds = SitemapSpider(self, "feeds", map(site.address, profile.feeds), fresh=True)
        if profile.explores:
            front_page = FrontPageSpider(self, sitemaps, feeds)
            wordpress = WordPressSpider(self, front_page)
            links = LinkSpider(self, front_page, sitemaps, wordpress.lists_every_article)
            categories = CategorySpider(self, front_page, sitemaps)
            return [front_page, *[wordpress] * self.uses_api, sitemaps, feeds, links, categories]
        # Paged listings come first: they tell where the new articles end by what the queue already has.
        spiders: list[DiscoverySpider] = [
            ListingSpider(self, f"listings[{number}]", each) for number, each in enumerate(profile.listings)
        ]
        spiders += [spider for spider in (feeds, sitemaps) if spider.urls]
        if profile.dates:
            spiders.append(DaySpider(self, profile.dates))
        if profile.ids:
            spiders.append(IdSpider(self, profile.ids, climbs=not spiders and profile.ids.last is None))
        return spiders
