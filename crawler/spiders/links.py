"""The spiders for a site without a profile: its front page and, failing sitemaps, its links."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from scrapy import Request
from scrapy.http import Response

from rubrika.crawler.extract.addresses import links
from rubrika.crawler.extract.generic.labels import KEYWORD_METAS
from rubrika.crawler.extract.page import Page as Document
from rubrika.crawler.fetch.download import header
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.profile import SITE_KEYWORDS, with_site_keywords
from rubrika.crawler.queueing import links_to_follow
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.spiders.base import DiscoverySpider
from rubrika.crawler.spiders.sitemaps import SitemapSpider
from rubrika.storage.articles.record import storable
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.pages import Page

_FEEDS = "link[rel~=alternate i]:is([type*=rss i], [type*=atom i]):not([href*=comments])"
_MAX_FEEDS = 30
_MOST_KEYWORD_LISTS = 20
_API_LINK = "link[rel='https://api.w.org/']"
_API_HEADER = re.compile(rb'<([!-;=?-~]+)>\s*;\s*rel="https://api\.w\.org/"')


class FrontPageSpider(DiscoverySpider):
    """Finds the site's feeds, its WordPress API and its first links, for the spiders after it."""

    def __init__(self, parent: ArticleSpider, sitemaps: SitemapSpider, feeds: SitemapSpider) -> None:
        super().__init__(parent, "front page")
        self._sitemaps, self.feeds = sitemaps, feeds
        self.links: list[str] = []
        self.is_feed = False
        """Whether the site's URL is that of a feed or a sitemap."""
        self.api_root: str | None = None

    async def start(self) -> AsyncIterator[Request]:
        yield self.request(self.profile.url, self.parse, meta={"html_listing": True})

    async def parse(self, response: Response, **_: Any) -> None:
        url = self.profile.url
        self.is_feed = "xml" in header(response, "Content-Type") and b"<html" not in response.body[:2000]
        if self.is_feed:
            self.feeds.add([url])
        else:
            try:
                document = self.document(response)
            except FetchError as error:
                assert response.request
                return self.listing_failed(response.request, error)
            self.feeds.add(links(document, _FEEDS)[:_MAX_FEEDS])
            self.links = [url, *links(document, "a[href]")]
            in_header = _API_HEADER.findall(b",".join(response.headers.getlist("Link")))
            self.api_root = next(iter([*links(document, _API_LINK), *map(bytes.decode, in_header)]), None)
            if document.is_wordpress and self._sitemaps.guessed:
                # Without pretty permalinks, WordPress has no robots.txt to name its sitemap.
                self._sitemaps.add([self.site.address("?sitemap=index")])
            await self._note_keywords(document)
        self.read += 1
        return None

    async def _note_keywords(self, front_page: Document) -> None:
        """Many templates give the site's own keywords to each article that has none."""
        known = await self.bookmark(SITE_KEYWORDS) or []
        lists = [text for name in KEYWORD_METAS for text in front_page.metas.get(name, ())]
        if new := [storable(text) for text in lists if storable(text) not in known]:
            known = [*known, *new][-_MOST_KEYWORD_LISTS:]
            await self.enqueue([], known, SITE_KEYWORDS)
        self.site.profile = with_site_keywords(self.profile, known)


class LinkSpider(DiscoverySpider):
    """Starts following links where the sitemaps give no articles. `ArticleSpider` then finds further ones."""

    def __init__(
        self,
        parent: ArticleSpider,
        front_page: FrontPageSpider,
        sitemaps: SitemapSpider,
        api_lists_all: Callable[[], Awaitable[bool]],
    ) -> None:
        super().__init__(parent, "links")
        self._api_lists_all = api_lists_all
        self._front_page = front_page
        self._sitemaps = sitemaps

    async def start(self) -> AsyncIterator[Request]:
        # A feed has only the latest articles, so it is no reason to leave the links alone.
        listed = self._sitemaps.named or self._sitemaps.unsure or self._front_page.is_feed
        if (not listed or await self.bookmark(self._front_page.name)) and not await self._api_lists_all():
            for page in self._first_pages():
                yield self.parent.page_request(page)

    async def backfill(self) -> None:
        """For sitemaps that turned out to list no articles."""
        crawl = self.crawl
        if crawl.follows_links or crawl.health.yielding or crawl.finished or not self._front_page.links:
            return
        if not await self.store.read(queue.has_articles, self.source):
            from_now_on = bool(crawl.run.rejected) and not self._sitemaps.unsure
            await self.enqueue(self._first_pages(), from_now_on or None, self._front_page.name)
            await self.scheduler.drain()

    def _first_pages(self) -> list[Page]:
        self.crawl.follows_links = True
        pages = links_to_follow(self.site, self._front_page.links, self.crawl.run)
        self.read, self.named = 1, len(pages)
        self.keep_examples(pages)
        return pages
