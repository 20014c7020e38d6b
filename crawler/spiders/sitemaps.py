"""The spider for sitemaps, sitemap indexes and feeds."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urljoin

from scrapy import Request
from scrapy.http import Response
from xxhash import xxh3_64_hexdigest

from rubrika.crawler.extract.addresses import label_kind, lists_no_articles
from rubrika.crawler.fetch.download import header
from rubrika.crawler.fetch.errors import NOT_AN_ARTICLE, OFF_SITE, FetchError
from rubrika.crawler.listings import MAX_LISTING_BYTES, Entry, read_listing
from rubrika.crawler.queueing import BACKLOG, new_page, rank_at
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.spiders.base import DiscoverySpider
from rubrika.storage.articles.record import storable
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.pages import Page

MAX_SITEMAPS = 50_000
_SECONDS = 180
_ENTRIES_A_TURN = 1000
_LARGE_BYTES = 100_000
# An index's `lastmod` is trusted only for its older sitemaps, and only for a while.
_ALWAYS_READ = 10
_TRUSTED_FOR = timedelta(days=30)


class SitemapSpider(DiscoverySpider):
    """Reads one file at a time. Under a limit, those that were never read wait until the queue runs short."""

    def __init__(
        self,
        parent: ArticleSpider,
        name: str,
        urls: Iterable[str],
        *,
        fresh: bool = False,
        guessed: bool = False,
    ) -> None:
        """`fresh` says that undated entries are new, and `guessed` that the files may well not exist."""
        super().__init__(parent, name)
        self._fresh = fresh
        self.guessed = guessed
        self.urls: list[str] = []
        self.categories: list[str] = []
        """The listings of categories that the files name."""
        self._unread: deque[tuple[Entry, bool]] = deque()
        """With each file, whether the index's `lastmod` for it is trusted."""
        self._seen: set[str] = set()
        self._postponed: deque[Entry] = deque()
        self.add(urls)

    def add(self, urls: Iterable[str]) -> None:
        self.urls += (new := [url for url in dict.fromkeys(urls) if url not in self._seen])
        self._seen.update(new)
        self._unread += ((Entry(url), False) for url in new)

    async def start(self) -> AsyncIterator[Request]:
        if request := await self._next_request():
            yield request

    async def backfill(self) -> None:
        while self._postponed and not self.crawl.finished:
            await self.follow(self._request(self._postponed.popleft(), None))

    async def parse_sitemap(
        self, response: Response, sitemap: Entry, old: dict[str, Any] | None
    ) -> Request | None:
        """`old` is the file's bookmark from an earlier run."""
        assert response.request
        # What a sitemap names also depends on the profile.
        digest = xxh3_64_hexdigest(repr(self.profile).encode() + response.body)
        mark: dict[str, Any] = {
            "digest": digest,
            "modified": str(sitemap.modified),
            "read_at": datetime.now(UTC).isoformat(),
        }
        pages: list[Page] = []
        if old and old["digest"] == digest and len(response.body) > _LARGE_BYTES and not old["is_index"]:
            mark = old | mark
        else:
            try:
                entries = read_listing(response.body, response.url, header(response, "Content-Type"))
            except FetchError as error:
                return await self.listing_failed(response.request, error)
            inner = [entry for entry in entries if entry.is_sitemap]
            self._descend(inner, response.url)
            # An address that a sitemap has gained since the last run is new, whether it has a date or not.
            rank = rank_at(datetime.now(UTC)) if self._fresh or old else BACKLOG
            pages = await self._pages(entries, response.url, rank)
            mark |= {"entries": len(entries) - len(inner), "named": len(pages), "is_index": bool(inner)}
        self._count(mark)
        await self.enqueue(pages, mark, self._mark_name(sitemap))
        return await self._next_request()

    async def listing_failed(self, request: Request, error: FetchError) -> Request | None:
        if not (self.guessed and request.meta["listing"] in self.urls and not error.retry):
            super().listing_failed(request, error)
        return await self._next_request()

    async def _next_request(self) -> Request | None:
        while self._unread:
            entry, trusted = self._unread.popleft()
            mark = await self.bookmark(self._mark_name(entry))
            if mark and trusted and _unchanged(entry, mark):
                self._count(mark)
            elif not mark and entry.url not in self.urls and await self._has_enough():
                self._postponed.append(entry)
            else:
                return self._request(entry, mark)
        return None

    def _request(self, sitemap: Entry, mark: dict[str, Any] | None) -> Request:
        meta = {"download_maxsize": MAX_LISTING_BYTES, "download_timeout": _SECONDS}
        return self.request(
            sitemap.url, self.parse_sitemap, meta=meta, cb_kwargs={"sitemap": sitemap, "old": mark}
        )

    async def _has_enough(self) -> bool:
        limit = self.crawl.limit
        if limit is None or not self.named:
            return False
        return (
            bool(self._postponed) or await self.store.read(queue.count, self.crawl.scope, "queued") >= limit
        )

    def _mark_name(self, entry: Entry) -> str:
        return f"sitemap {xxh3_64_hexdigest((self.site.own(entry.url) or entry.url).encode())}"

    def _count(self, mark: dict[str, Any]) -> None:
        self.read += 1
        self.entries += mark["entries"]
        self.named += mark["named"]

    async def _pages(self, entries: list[Entry], base: str, rank: int) -> list[Page]:
        pages = []
        for number, entry in enumerate(entries, 1):
            url = self.site.own(_absolute(entry.url, base))
            if not url:
                self.crawl.run.count("skipped", OFF_SITE)
            elif entry.is_sitemap or not self.site.may_be_article(url):
                pass
            # A feed knows better than the form of an address what is an article.
            elif not (self._fresh and entry.published) and self.site.kind(url):
                self.crawl.run.count("skipped", NOT_AN_ARTICLE)
                self.categories += [url] * (self.site.kind(url) == "category")
            else:
                names = list(map(storable, entry.categories))
                labels = {"section": names[0] if names else None, "keywords": names[1:] or None}
                pages.append(
                    new_page(self.site, url, "listed", rank, entry.published, entry.modified, **labels)
                )
            if not number % _ENTRIES_A_TURN:
                await asyncio.sleep(0)  # a long file holds up no other site
        return pages

    def _descend(self, inner: list[Entry], base: str) -> None:
        since = self.crawl.scope.since
        # Undated sitemaps have the newest at one end or the other.
        inner = inner[:1] + inner[:0:-1]
        inner.sort(key=lambda entry: -entry.modified.timestamp() if entry.modified else float("-inf"))
        has_whole = any(entry.url.endswith("/sitemap.xml") and not label_kind(entry.url) for entry in inner)
        for place, entry in enumerate(inner):
            url = _absolute(entry.url, base)
            too_old = since and entry.modified and entry.modified.date() < since - timedelta(days=1)
            if url in self._seen or too_old or not self.site.own(url):
                continue
            if (lists_no_articles(url) or (has_whole and _is_label_feed(url))) and not self.profile.include:
                self.crawl.run.count("skipped", "listing: of tags, authors or the like")
                continue
            if len(self._seen) >= MAX_SITEMAPS:
                self.crawl.run.count("skipped", f"listing: past the first {MAX_SITEMAPS:,} sitemaps")
                continue
            self._seen.add(url)
            self._unread.append((entry._replace(url=url), place >= _ALWAYS_READ))


def _is_label_feed(url: str) -> bool:
    """Some indexes name a feed for every tag, beside the sitemap of the whole site."""
    return "sitemap" not in url and label_kind(url) is not None


def _unchanged(entry: Entry, mark: dict[str, Any]) -> bool:
    lately = datetime.now(UTC) - datetime.fromisoformat(mark["read_at"]) < _TRUSTED_FOR
    return (
        bool(entry.modified) and mark["modified"] == str(entry.modified) and lately and not mark["is_index"]
    )


def _absolute(url: str, base: str) -> str:
    try:
        return url if url.startswith(("http://", "https://")) else urljoin(base, url)
    except ValueError:
        return ""
