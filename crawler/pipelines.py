"""The item pipeline: stores articles, and marks their pages done in the same transaction."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from sqlalchemy import Connection

from rubrika.crawler.context import Component, Crawl
from rubrika.crawler.health import FAILURES_IN_A_ROW, TAKEN_BACK
from rubrika.crawler.items import REMOVED, PageItem
from rubrika.crawler.queueing import merge_pages, set_link_depths
from rubrika.crawler.store_thread import StoreFailed, StoreThread
from rubrika.crawler.wordpress.closed_posts import take_back_closed_posts
from rubrika.errors import RubrikaError
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.preparation import Prepared, Refused, prepare
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.bodies import keep_pages
from rubrika.storage.queue.runs import Run, save_runs

_BATCH_PAGES = 200
_MOST_PAGES_WAITING = 1000
_BATCH_SECONDS = 4.0

_Batch: TypeAlias = dict[Crawl, list[PageItem]]
_Waiting: TypeAlias = list[tuple[PageItem, Prepared | Refused]]


class PagePipeline(Component):
    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            crawl, spider = self.crawl, self.crawler.spider
            crawl.downloading = max(0, crawl.downloading - 1)
            spider.writer.add(crawl, item)  # type: ignore[union-attr]
            crawl.health.note_answer(item)
            if crawl.health.failures_in_a_row >= FAILURES_IN_A_ROW:
                message = f"{FAILURES_IN_A_ROW} pages in a row failed ({item.reason}); try again later"
                crawl.stop(RubrikaError(message))
        return item


class BatchWriter:
    """Stores the items of all sites together, since a transaction costs as much as several articles."""

    def __init__(
        self, store: StoreThread, on_stored: Callable[[int], object], on_error: Callable[[Exception], None]
    ) -> None:
        self._store = store
        self._on_stored = on_stored
        self._on_error = on_error
        self._batch: _Batch = defaultdict(list)
        self._pages = 0
        self._due = asyncio.Event()
        self._writing = asyncio.Lock()
        self._next: asyncio.Task[None] | None = None
        """Writes the batch that is being filled."""
        self._last: asyncio.Task[None] | None = None

    def add(self, crawl: Crawl, item: PageItem) -> None:
        self._batch[crawl].append(item)
        self._pages += 1
        crawl.unsaved += 1
        if not self._next:
            self._next = self._last = asyncio.create_task(self._write_next())
        if self._pages >= _BATCH_PAGES:
            self._due.set()

    async def flush(self) -> None:
        """Wait until every item so far is stored."""
        if self._next:
            self._due.set()
        if self._last:
            await asyncio.shield(self._last)

    @property
    def is_full(self) -> bool:
        """Whether downloads should wait for the store."""
        return self._pages >= _MOST_PAGES_WAITING

    async def _write_next(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._due.wait(), _BATCH_SECONDS)
        async with self._writing:
            batch, self._batch, self._pages, self._next = self._batch, defaultdict(list), 0, None
            self._due.clear()
            try:
                await self._write(batch)
            except StoreFailed:
                pass
            except Exception as error:
                self._on_error(error)
            finally:
                for crawl, items in batch.items():
                    crawl.unsaved -= len(items)

    async def _write(self, batch: _Batch) -> None:
        # Stems and fingerprints are computed here, outside the write lock.
        waiting = await asyncio.to_thread(_prepare, batch)
        changes = await self._store.write(_save, batch, waiting)
        for crawl, items in batch.items():
            crawl.run.add(changes[crawl])
            self._on_stored(changes[crawl].stored)
            for item in items:
                crawl.health.note_result(item)
                if crawl.follows_links:
                    crawl.note_listing(item)
            crawl.health.note_taken_back(changes[crawl].rejected[TAKEN_BACK])


def _prepare(batch: _Batch) -> dict[Crawl, _Waiting]:
    for items in batch.values():
        items.sort(key=lambda item: (item.page.rank, item.page.id))
    ready = iter(prepare(each for items in batch.values() for item in items for each in item.articles))
    return {
        crawl: [(item, next(ready)) for item in items for _ in item.articles]
        for crawl, items in batch.items()
    }


def _save(connection: Connection, batch: _Batch, waiting: dict[Crawl, _Waiting]) -> dict[Crawl, Run]:
    """Returns what to add to each run once the transaction is committed."""
    changes = {crawl: Run(source=crawl.run.source, site=crawl.run.site) for crawl in batch}
    for crawl, items in batch.items():
        if crawl.follows_links:
            set_link_depths(connection, items, crawl.texts_seen, crawl.scope.until)
    everything = [item for items in batch.values() for item in items]
    take_back_closed_posts(connection, everything)
    waiting = {
        crawl: [(item, each) for item, each in some if item.articles] for crawl, some in waiting.items()
    }
    while taken := _up_to_the_limits(waiting, changes):
        _ingest(connection, taken, changes)
    for articles in waiting.values():
        for item, _ in articles:
            item.postpone()
    for crawl, items in batch.items():
        for item in items:
            _count(item, changes[crawl])
    queue.save(connection, (item.page for item in everything))
    keep_pages(connection, [item.body for item in everything if item.body])
    for crawl, items in batch.items():
        links = [link for item in items for link in item.links]
        queue.enqueue(connection, links, partial(merge_pages, crawl.run.id))
    save_runs(connection, [crawl.run.plus(change) for crawl, change in changes.items()])
    return changes


def _up_to_the_limits(waiting: dict[Crawl, _Waiting], changes: dict[Crawl, Run]) -> dict[Crawl, _Waiting]:
    """Take from `waiting` as many articles as each run may still store."""
    taken = {}
    for crawl, articles in waiting.items():
        room = (
            len(articles) if crawl.limit is None else crawl.limit - crawl.run.stored - changes[crawl].stored
        )
        if articles and room > 0:
            taken[crawl], articles[:room] = articles[:room], []
    return taken


def _ingest(connection: Connection, taken: dict[Crawl, _Waiting], changes: dict[Crawl, Run]) -> None:
    articles = [(crawl, item, article) for crawl, some in taken.items() for item, article in some]
    ingested = ingest(connection, [article for _, _, article in articles], revise=True, screen=True)
    reasons = {id(article): reason for article, reason in (*ingested.held, *ingested.refused)}
    for (crawl, item, article), outcome in zip(articles, ingested.outcomes, strict=True):
        change = changes[crawl]
        match outcome:
            case "added":
                change.stored += 1
                crawl.pages_added.append(item.page.id)
            case "revised" | "updated":
                change.revised += 1
            case "held" if len(item.articles) == 1 or item.revisit:
                item.hold(reasons[id(article.given)])
            case "held" | "refused":
                change.count("rejected", reasons[id(article.given)], item.page.url)
            case "blocked":
                item.body = None
                change.count("skipped", REMOVED)
            case _:
                change.count("skipped", "already stored")
    for crawl in taken:
        if count := ingested.taken_back[crawl.run.source]:
            _take_back(connection, crawl, count, changes[crawl])


def _take_back(connection: Connection, crawl: Crawl, count: int, change: Run) -> None:
    """A stub is known by its repeats, so the first were stored. The store has now failed their pages."""
    own = queue.failed_among(connection, crawl.pages_added)
    for page in own:
        crawl.pages_added.remove(page.id)
        change.count("rejected", TAKEN_BACK, page.url)
    change.stored -= len(own)
    if count > len(own):
        change.rejected[TAKEN_BACK] += count - len(own)


def _count(item: PageItem, run: Run) -> None:
    page = item.page
    if item.articles:
        page.articles, page.attempts = len(item.articles), 0
        page.etag, page.last_modified = item.validators
        run.reached = min(filter(None, (run.reached, page.earliest)), default=None)
    if item.outcome:
        run.count(item.outcome, item.reason, page.url)
