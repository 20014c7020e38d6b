"""Scrapy's scheduler over the SQL queue, which survives a kill and is shared between machines."""

import asyncio
import time
from collections import deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from sqlalchemy import Connection

from rubrika.crawler.context import STALE_LISTINGS_IN_A_ROW, Component
from rubrika.crawler.queueing import MINOR_LISTINGS, merge_pages
from rubrika.crawler.store_thread import StoreFailed
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue import site_state
from rubrika.storage.queue.pages import Page
from rubrika.storage.queue.runs import requeue_abandoned_pages

_WINDOW = 160
"""The most pages of one site that are claimed at a time."""
_PACED_WINDOW_SECONDS = 3
_LEAST_WINDOW = 16
_AT_ONCE = 64
_AT_ONCE_PACED = 3
"""Pages that the engine has at a time: waiting for their turn, downloading, or being read."""
_POLL_SECONDS = 0.2
_ARTICLES_A_SPLIT_PAGE = 10
_PAGES_A_TRANSACTION = 5000


class SqlScheduler(Component, BaseScheduler):
    """Requests for pages wait in the `pages` table, which also filters duplicates.

    Other requests (listings, redirects and retries) wait in memory and go first. Pages are handed out
    only during `drain`, so that every listing can be read before the backlog begins. The spider's
    `page_request` turns a row back into a request.
    """

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._ready: deque[Request] = deque()
        self._claimed: deque[Page] = deque()
        self._unwritten: list[Page] = []
        self._draining = False
        self._ids: Collection[int] | None = None
        self._claiming = asyncio.Lock()
        self._topping_up: asyncio.Task[None] | None = None
        self._empty_until = 0.0
        self._idle = asyncio.Event()
        crawler.signals.connect(self._spider_idle, signals.spider_idle)

    def open(self, spider: Any) -> None:
        self._spider = spider
        self._spider.scheduler = self

    def has_pending_requests(self) -> bool:
        return bool(self._ready)

    def enqueue_request(self, request: Request) -> bool:
        request.meta.pop("skip_dupefilter_once", None)
        page = request.meta.get("page")
        if page and not page.id:
            self._unwritten.append(page)
        else:
            self._ready.append(request)
        self._idle.clear()
        return True

    def next_request(self) -> Request | None:
        if self.crawl.stopped:
            self._ready.clear()
        elif self._ready:
            return self._ready.popleft()
        elif self._spider.writer.is_full:
            pass  # the engine falls idle, and `drain` goes on once the batch is stored
        elif self._claimed and self.crawl.downloading < (_AT_ONCE_PACED if self.crawl.delay else _AT_ONCE):
            return self._hand_out()
        elif self._should_top_up():
            self._topping_up = asyncio.create_task(self._top_up())
        return None

    async def enqueue_pages(self, pages: Sequence[Page], bookmark: tuple[str, Any] | None = None) -> None:
        """Queue many pages without a request for each. A bookmark (name, value) is saved with the last."""
        run = self.crawl.run

        def write(connection: Connection, part: Sequence[Page], is_last: bool) -> None:
            queue.enqueue(connection, part, partial(merge_pages, run.id))
            if bookmark and is_last:
                site_state.set_bookmark(connection, run.source, *bookmark)

        for start in range(0, len(pages) or bool(bookmark), _PAGES_A_TRANSACTION):
            end = start + _PAGES_A_TRANSACTION
            await self.crawl.store.write(write, pages[start:end], end >= len(pages))

    async def join(self) -> None:
        """Wait until every request so far has been through its callback or is in the table."""
        while not self._idle.is_set():
            await self._idle.wait()
        pages, self._unwritten = self._unwritten, []
        await self.enqueue_pages(pages)

    async def drain(self, ids: Collection[int] | None = None) -> None:
        """Hand out the waiting pages, or those of `ids`, until all are stored, by any crawler."""
        crawl = self.crawl
        self._draining, self._ids = True, ids
        try:
            while True:
                await self.join()
                if crawl.unsaved:
                    await self._spider.writer.flush()
                async with self._claiming:
                    if crawl.unsaved or not self._idle.is_set():
                        continue
                    crawl.downloading = 0  # a profile's middleware may have dropped an item
                    if self._wake_engine() or await self._claim():
                        continue
                    if crawl.finished or not await crawl.store.write(self._others_hold_pages):
                        return
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._draining = False

    def _spider_idle(self) -> None:
        self._idle.set()

    def _should_top_up(self) -> bool:
        """Claiming costs the same for one page as for many, so it waits until most of the window is free."""
        return (
            self._draining
            and 0 < self._in_hand() <= self._window() // 3
            and not self._topping_up
            and self._empty_until < time.monotonic()
        )

    async def _top_up(self) -> None:
        with suppress(StoreFailed):
            async with self._claiming:
                if self._draining and not await self._claim():
                    self._empty_until = time.monotonic() + max(_POLL_SECONDS, 2 * self.crawl.delay)
        self._topping_up = None

    def _in_hand(self) -> int:
        return len(self._claimed) + self.crawl.downloading

    def _hand_out(self) -> Request:
        self.crawl.downloading += 1
        return self._spider.page_request(self._claimed.popleft())

    def _wake_engine(self) -> bool:
        """An idle engine asks for requests only every few seconds, unless it is given one."""
        if not self._claimed or self.crawl.stopped:
            return False
        if self.crawl.downloading < _AT_ONCE_PACED:
            self.crawler.engine.crawl(self._hand_out())
        return True

    def _window(self) -> int:
        delay = self.crawl.delay
        return min(_WINDOW, max(_LEAST_WINDOW, int(_PACED_WINDOW_SECONDS / delay))) if delay else _WINDOW

    async def _claim(self) -> bool:
        crawl = self.crawl
        wanted = self._window() - self._in_hand()
        if crawl.limit is not None:
            a_page = _ARTICLES_A_SPLIT_PAGE if self.site.profile.article.split_at else 1
            to_the_limit = -((crawl.run.stored - crawl.limit) // a_page)
            wanted = min(wanted, to_the_limit - self._in_hand() - crawl.unsaved)
        if wanted <= 0 or crawl.finished:
            return False
        pages = await crawl.store.write(self._take, wanted, not self._in_hand())
        self._claimed += pages
        return bool(pages) and self._wake_engine()

    def _take(self, connection: Connection, wanted: int, is_idle: bool) -> list[Page]:
        scope, run_id = self.crawl.scope, self.crawl.run.id
        if not self.crawl.follows_links:
            return queue.claim(connection, scope, run_id, wanted, self._ids)
        # Tags and the like wait until all else is done, and go a few at a time, as they may be given up.
        major = replace(scope, below_rank=min(MINOR_LISTINGS.values()))
        pages = queue.claim(connection, major, run_id, wanted)
        if is_idle and not pages:
            return queue.claim(connection, scope, run_id, min(wanted, STALE_LISTINGS_IN_A_ROW))
        return pages

    def _others_hold_pages(self, connection: Connection) -> bool:
        crawl = self.crawl
        queue.release(connection, crawl.run.source, crawl.run.id, to="failed")
        if not queue.count(connection, crawl.scope, "claimed", self._ids):
            return False
        requeue_abandoned_pages(crawl.store.store, connection, crawl.run)
        return True
