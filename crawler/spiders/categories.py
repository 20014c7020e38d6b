"""The spider that learns articles' categories from the site's listings, where their own pages show none."""

import re
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import Any

from msgspec import structs
from scrapy import Request
from scrapy.http import Response
from sqlalchemy import Connection

from rubrika.crawler.extract.addresses import address_kind, label_kind, links, listing_of, resolved
from rubrika.crawler.extract.page import Page as Document
from rubrika.crawler.extract.page import Rejection
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.reading import read_page
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.spiders.base import DiscoverySpider
from rubrika.crawler.spiders.links import FrontPageSpider
from rubrika.crawler.spiders.sitemaps import SitemapSpider
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.preparation import Prepared, Refused, prepare
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue import sections, site_state
from rubrika.storage.queue.pages import Page
from rubrika.text.phrases import is_general_section, squeezed

_ENTRIES = "a[href]:not(:is(nav, aside, footer, .widget, .sidebar, #sidebar) *)"
_COUNT = re.compile(r"\s*[(\[]\d+[)\]]$")
_MOST_CATEGORIES = 100
_LONGEST_NAME = 60
_MOST_BARREN_PAGES = 2
"""So many pages in a row that name none of the new articles end a category, unless those are yet to come."""
_BATCH = 100


class CategorySpider(DiscoverySpider):
    """It asks for nothing unless most of the new articles lack a section."""

    def __init__(self, parent: ArticleSpider, front_page: FrontPageSpider, sitemaps: SitemapSpider) -> None:
        super().__init__(parent, "categories")
        self._front_page, self._sitemaps = front_page, sitemaps
        self._names: dict[str, str] = {}
        """Of each category, by the address of its listing."""
        self._waiting: set[int] = set()
        """The ids of the pages without a section."""
        self._listed: dict[str, set[int]] = defaultdict(set)
        """The pages that each category lists."""
        self._seen: set[str] = set()
        self._oldest = date.max
        """The day of the oldest article without a section."""

    async def start(self) -> AsyncIterator[Request]:
        """Only stored articles tell whether it is needed."""
        requests: tuple[Request, ...] = ()
        for request in requests:
            yield request

    async def backfill(self) -> None:
        if self.crawl.finished or self.profile.article.section != ():
            return
        new = await self.store.read(sections.articles_after, self.source, await self.bookmark() or 0)
        lacking = [article for article in new if not article.has_section]
        self._waiting = {article.page_id for article in lacking}
        self._oldest = min((article.day for article in lacking if article.day), default=date.max)
        if 2 * len(lacking) > len(new):
            indexes = self._named_indexes() or await self._indexes_beside(lacking[-1].page_id)
            for request in self._requests(indexes, self.parse_index):
                await self.follow(request)
            for url, name in self._categories().items():
                for request in self._requests([url], self.parse_listing, name=name, barren=0):
                    await self.follow(request)
            await self._label()
        if new and not (self.unsure or self.crawl.stopped):
            await self.store.write(site_state.set_bookmark, self.source, self.name, new[-1].id)

    def _named_indexes(self) -> list[str]:
        """The lists of categories that the sitemaps and the front page lead to."""
        indexes = [url for url in self._sitemaps.categories if not label_kind(url)]
        indexes += [self.profile.url] * any(address_kind(url) == "category" for url in self._front_page.links)
        # Hugo writes both of these, and a theme may link to only one.
        tags = [url for url in self._front_page.links if url.endswith("/tags/")]
        return indexes + [url.removesuffix("tags/") + "categories/" for url in tags[:1]]

    async def _indexes_beside(self, page_id: int) -> list[str]:
        """An article's side column may name the categories, where the front page does not."""
        encoding = self.profile.article.encoding
        for page in await self.store.read(sections.pages_by_id, [page_id]):
            with suppress(Rejection):
                return self._read_index(Document(page.body, page.url, page.content_type, encoding))
        return []

    def _categories(self) -> dict[str, str]:
        """Nikola lists its tags under /categories/ too, and marks the real ones with `cat_`."""
        names = {url: name for url, name in self._names.items() if "/cat_" in url} or self._names
        return names if len(names) <= _MOST_CATEGORIES else {}

    def parse_index(self, response: Response) -> list[Request]:
        """The front page, or a page such as /categories/."""
        document = self._document(response)
        return list(self._requests(self._read_index(document), self.parse_index)) if document else []

    def _read_index(self, document: Document) -> list[str]:
        """Notes the categories that it links to, and returns its links to lists of them."""
        indexes = []
        for link in document.tree.select("a[href]"):
            url = self.site.own(resolved(document.base_url, link.attr("href")) or "")
            name = _COUNT.sub("", squeezed(next(link.stripped_strings, "")))
            if url and label_kind(url) == "category" and url == listing_of(url):
                if 0 < len(name) <= _LONGEST_NAME and not is_general_section(name, None):
                    self._names.setdefault(url, name)
            elif url and address_kind(url) == "category" and not label_kind(url):
                indexes.append(url)
        return indexes

    async def parse_listing(self, response: Response, name: str, barren: int) -> list[Request]:
        if not (document := self._document(response)):
            return []
        keys = [self.site.key(url) for url in filter(None, map(self.site.own, links(document, _ENTRIES)))]
        pages = (await self.store.read(queue.known, self.source, keys)).values()
        found = {page.id for page in pages if page.id in self._waiting} - self._listed[name]
        self._listed[name] |= found
        if (barren := 0 if found or self._are_newer(pages) else barren + 1) == _MOST_BARREN_PAGES:
            return []
        own = listing_of(response.meta["listing"])
        others = [
            url
            for url in filter(None, map(self.site.own, links(document, "a[href]")))
            if listing_of(url) == own
        ]
        # The next page is the lowest that was not yet read.
        unread = sorted(set(others) - self._seen, key=lambda url: (len(url), url))
        return list(self._requests(unread[:1], self.parse_listing, name=name, barren=barren))

    def _are_newer(self, pages: Iterable[Page]) -> bool:
        """Whether a listing has yet to reach the oldest of the articles, as after a run on the backlog."""
        days = [page.latest for page in pages if page.latest]
        return 2 * sum(day > self._oldest for day in days) > len(days)

    def listing_failed(self, request: Request, error: FetchError) -> None:
        """The articles are stored, so the run is sound. The next one tries again."""
        self.unsure |= error.retry
        self.crawl.run.count("skipped", f"listing: {error.reason}", request.meta["listing"])

    def _requests(self, urls: list[str], callback: Any, **arguments: Any) -> Iterator[Request]:
        for url in urls:
            if url not in self._seen and self.site.may_be_page(url) and not self.crawl.stopped:
                self._seen.add(url)
                yield self.request(url, callback, meta={"html_listing": True}, cb_kwargs=arguments)

    def _document(self, response: Response) -> Document | None:
        try:
            return self.document(response)
        except FetchError:
            return None

    async def _label(self) -> None:
        categories: dict[int, list[str]] = defaultdict(list)
        for name, listed in self._listed.items():
            for id_ in listed:
                categories[id_].append(name)
        # What most categories link to is in a box of the latest articles, and not in their lists.
        most = max(2, len(self._listed) // 2)
        ids = [id_ for id_, names in categories.items() if len(names) <= most]
        for start in range(0, len(ids), _BATCH):
            labels, articles = {}, []
            for page in await self.store.read(sections.pages_by_id, ids[start : start + _BATCH]):
                first, *others = labels[page.id] = [*categories[page.id], *page.keywords]
                filed = structs.replace(page, section=first, keywords=tuple(others))
                articles += read_page(filed, self.site.profile.article, self.source).articles
            await self.store.write(_store, labels, prepare(articles))


def _store(connection: Connection, labels: dict[int, list[str]], articles: list[Prepared | Refused]) -> None:
    sections.set_listed_labels(connection, labels)
    ingest(connection, articles, revise=True, screen=True, reextracted=True)
