"""Feeds, sitemaps and sitemap indexes."""

from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urljoin

from xxhash import xxh3_64_hexdigest

from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.fetch.middlewares import OFF_SITE
from rubrika.crawler.frontier import Frontier
from rubrika.crawler.listings import MAX_LISTING_BYTES, Entry, read_listing
from rubrika.crawler.naming import BACKLOG, name_page, rank_at
from rubrika.crawler.walks.walk import Walk
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.pages import Page

MAX_SITEMAPS = 50_000
_SECONDS = 180
_BATCH = 5000
_LARGE_BYTES = 100_000
# An index's `lastmod` is trusted only for its older sitemaps, and only for a while.
_ALWAYS_READ = 10
_TRUSTED_FOR = timedelta(days=30)


class Sitemaps(Walk):
    """Reads feeds too. Under a limit, sitemaps that were never read wait until the queue runs short."""

    def __init__(
        self,
        frontier: Frontier,
        name: str,
        urls: Iterable[str],
        *,
        fresh: bool = False,
        guessed: bool = False,
    ) -> None:
        super().__init__(frontier, name)
        self.urls = list(dict.fromkeys(urls))
        self._fresh = fresh
        self._guessed = guessed
        self._unread = deque((Entry(url), False) for url in self.urls)
        self._seen = set(self.urls)
        self._postponed: deque[Entry] = deque()

    async def start(self) -> None:
        while self._unread:
            entry, trusted = self._unread.popleft()
            mark = await self.bookmark(self._mark_name(entry))
            if mark and trusted and _unchanged(entry, mark):
                self._count(mark)
            elif not mark and entry.url not in self.urls and await self._has_enough():
                self._postponed.append(entry)
            else:
                await self._read(entry, mark)

    async def finish(self) -> None:
        while self._postponed and not self.frontier.finished:
            await self._read(self._postponed.popleft(), None)
            await self.start()
            await self.frontier.drain()

    async def _has_enough(self) -> bool:
        limit = self.frontier.limit
        if limit is None or not self.named:
            return False
        return (
            bool(self._postponed)
            or await self.store.read(queue.count, self.frontier.scope, "queued") >= limit
        )

    def _mark_name(self, entry: Entry) -> str:
        return f"sitemap {xxh3_64_hexdigest((self.site.own(entry.url) or entry.url).encode())}"

    def _count(self, mark: dict[str, Any]) -> None:
        self.read += 1
        self.entries += mark["entries"]
        self.named += mark["named"]

    async def _read(self, sitemap: Entry, old: dict[str, Any] | None) -> None:
        try:
            response = await self.fetch(
                sitemap.url, download_maxsize=MAX_LISTING_BYTES, download_timeout=_SECONDS
            )
            # What a sitemap names also depends on the profile.
            digest = xxh3_64_hexdigest(repr(self.profile).encode() + response.body)
            mark = {
                "digest": digest,
                "modified": str(sitemap.modified),
                "read_at": datetime.now(UTC).isoformat(),
            }
            if old and old["digest"] == digest and len(response.body) > _LARGE_BYTES and not old["is_index"]:
                self._count(old)
                await self.enqueue([], old | mark, self._mark_name(sitemap))
                return
            entries = read_listing(response.body)
        except FetchError as error:
            if not (self._guessed and sitemap.url in self.urls and not error.retry):
                self.failed(sitemap.url, error)
            return
        inner = [entry for entry in entries if entry.is_sitemap]
        self._descend(inner, response.url)
        # An address that a sitemap has gained since the last run is new, whether it has a date or not.
        rank = rank_at(datetime.now(UTC)) if self._fresh or old else BACKLOG
        named = 0
        for start in range(0, len(entries), _BATCH):
            pages = self._pages(entries[start : start + _BATCH], response.url, rank)
            named += len(pages)
            await self.enqueue(pages)
        mark |= {"entries": len(entries) - len(inner), "named": named, "is_index": bool(inner)}  # type: ignore[dict-item]
        self._count(mark)
        await self.enqueue([], mark, self._mark_name(sitemap))

    def _pages(self, entries: list[Entry], base: str, rank: int) -> list[Page]:
        pages = []
        for entry in entries:
            url = self.site.own(_absolute(entry.url, base))
            if not url:
                self.frontier.run.skipped[OFF_SITE] += 1
            elif not entry.is_sitemap and self.site.may_be_article(url):
                pages.append(name_page(self.site, url, "listed", rank, entry.published, entry.modified))
        return pages

    def _descend(self, inner: list[Entry], base: str) -> None:
        since = self.frontier.scope.since
        # Undated sitemaps have the newest at one end or the other.
        inner = inner[:1] + inner[:0:-1]
        inner.sort(key=lambda entry: -entry.modified.timestamp() if entry.modified else float("-inf"))
        for place, entry in enumerate(inner):
            url = _absolute(entry.url, base)
            too_old = since and entry.modified and entry.modified.date() < since - timedelta(days=1)
            if url in self._seen or too_old or not self.site.own(url):
                continue
            if len(self._seen) >= MAX_SITEMAPS:
                self.frontier.run.skipped[f"listing: past the first {MAX_SITEMAPS:,} sitemaps"] += 1
                continue
            self._seen.add(url)
            self._unread.append((entry._replace(url=url), place >= _ALWAYS_READ))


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
