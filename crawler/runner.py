"""Runs a Scrapy crawler for each site, side by side, on an event loop and a thread of their own."""

import asyncio
import gc
import logging
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.reactor import install_reactor
from sqlalchemy import Connection
from tqdm import tqdm

from rubrika.crawler.context import Crawl, CrawlOptions
from rubrika.crawler.extraction_pool import ExtractionPool
from rubrika.crawler.fetch.download import Connections
from rubrika.crawler.fetch.pace import CONNECTIONS, Pace
from rubrika.crawler.pipelines import BatchWriter
from rubrika.crawler.secrets import hide_in_logs, masked
from rubrika.crawler.settings import settings
from rubrika.crawler.site import Site
from rubrika.crawler.spiders.site import SiteSpider
from rubrika.crawler.store_thread import StoreFailed, StoreThread
from rubrika.errors import RubrikaError
from rubrika.storage.database import Store
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue import site_state
from rubrika.storage.queue.runs import Run, Status, acquire_run_lock, save_runs, start_run, touch_runs
from rubrika.storage.topics.current import review_keywords
from rubrika.workers import CORES, process_pool

_STOP_SECONDS = 4
_HEARTBEAT_SECONDS = 30
_WORKERS = min(CORES - 1, 4)
_PAGES_A_SECOND_ALONE = 30
"""Up to this pace, one process keeps up."""
_ALLOCATIONS_A_COLLECTION = 50_000
_SITES_ANNOUNCED = 5
_LOOKUP_THREADS = 128
"""Each lookup of a host name takes a thread, and one for a dead name server takes it for long."""

log = logging.getLogger("rubrika.crawl")


def run_crawls(
    store: Store,
    crawls: Sequence[tuple[Site, Run]],
    options: CrawlOptions,
    spider: type[SiteSpider],
    spider_arguments: dict[str, Any],
    stop: threading.Event | None = None,
) -> None:
    """Crawl each site and fill in its run. A site's failure goes into its run; the store's is raised.

    The caller's thread only waits, so it may be any thread, and may have an event loop running.
    Ctrl-C, or setting `stop`, ends the runs as interrupted.
    """
    hide_in_logs(secret for site, _ in crawls for secret in site.secrets)
    with _workers(len(crawls), options.delay) as pool, acquire_run_lock(store) as lock, _seldom_collecting():
        with store.write() as connection:
            for _, run in crawls:
                start_run(connection, run, lock)
            if options.rights:
                site_state.set_statement(connection, [run.source for _, run in crawls], options.rights)
            queue.requeue_recent(connection, [run.source for site, run in crawls if not site.wayback])
        stop = stop or threading.Event()
        ended: Future[None] = Future()

        async def crawl_all() -> None:
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_LOOKUP_THREADS))
            if any(site.uses_browser for site, _ in crawls):
                install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
            await _Runner(store, crawls, options, pool).run(stop, spider, spider_arguments)

        def main() -> None:
            try:
                ended.set_result(asyncio.run(crawl_all()))
            except BaseException as error:
                ended.set_exception(error)

        threading.Thread(target=main, name="crawl", daemon=True).start()
        try:
            # With a timeout, the wait can be interrupted on Windows too.
            while not wait([ended], timeout=0.5).done:
                pass
        except BaseException:
            stop.set()
            wait([ended], timeout=_STOP_SECONDS + len(crawls) / 100)
            raise
        ended.result()


@contextmanager
def _workers(sites: int, delay: float) -> Iterator[Executor | None]:
    """Only on Linux, since elsewhere a worker would run the caller's script again."""
    if not _WORKERS or sys.platform != "linux" or sites <= _PAGES_A_SECOND_ALONE * delay:
        yield None
        return
    with process_pool(_WORKERS) as pool:
        pool.submit(int)  # forks now, before the crawl has threads, locks and sockets
        yield pool


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """By default, the garbage collector would take a sixth of a crawl's time."""
    before = gc.get_threshold()
    gc.set_threshold(max(before[0], _ALLOCATIONS_A_COLLECTION), *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


class _Runner:
    def __init__(
        self, store: Store, crawls: Sequence[tuple[Site, Run]], options: CrawlOptions, pool: Executor | None
    ) -> None:
        self._store = StoreThread(store, self._store_failed)
        self._fault: Exception | None = None
        self._user_agent = options.user_agent
        pace_of = cache(lambda host: Pace(self._store, host, options.delay))
        self._crawls = [Crawl(site, run, options, self._store, pace_of) for site, run in crawls]
        for crawl in self._crawls:
            crawl.announces = len(crawls) <= _SITES_ANNOUNCED
        self._progress = tqdm(
            desc=crawls[0][1].source if len(crawls) == 1 else f"{len(crawls):,} sites",
            total=options.limit and options.limit * len(crawls),
            unit=" articles",
            disable=None,
            leave=False,
        )
        self._writer = BatchWriter(self._store, self._progress.update, self._store_failed)
        self._shared = {
            "writer": self._writer,
            "extractor": ExtractionPool(pool, _WORKERS),
            "connections": Connections(len(crawls) * (1 if options.delay else CONNECTIONS)),
        }

    async def run(self, stop: threading.Event, spider: type[SiteSpider], arguments: dict[str, Any]) -> None:
        chores = [asyncio.create_task(chore) for chore in (self._watch(stop), self._pulse())]
        try:
            async with asyncio.TaskGroup() as crawling:
                for crawl in self._crawls:
                    crawling.create_task(self._crawl(crawl, spider, self._shared | arguments))
                    await asyncio.sleep(0)  # so that the first sites are under way while the rest start
        finally:
            for chore in chores:
                chore.cancel()
            self._store.close()
            self._progress.close()
        if self._fault:
            raise self._fault

    def _store_failed(self, error: Exception) -> None:
        self._fault = self._fault or error
        cause = " ".join(str(getattr(error, "orig", error)).split())
        for crawl in self._crawls:
            crawl.stop(RubrikaError(f"the store failed: {cause}"))

    async def _watch(self, stop: threading.Event) -> None:
        while not stop.is_set():
            await asyncio.sleep(0.1)
        for crawl in self._crawls:
            crawl.stop()

    async def _pulse(self) -> None:
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            self._store.write_later(touch_runs, [crawl.run.id for crawl in self._crawls])

    async def _crawl(self, crawl: Crawl, spider: type[SiteSpider], arguments: dict[str, Any]) -> None:
        run = crawl.run
        try:
            crawler = Crawler(spider, settings(crawl.site, self._user_agent))
            await crawler.crawl_async(crawl=crawl, **arguments)
        except Exception as error:
            crawl.stop(error)
        with suppress(StoreFailed):
            await self._writer.flush()
        if crawl.error:
            run.error = masked(_described(crawl.error), crawl.site.secrets)
            if not isinstance(crawl.error, RubrikaError):
                log.error("%s: unexpected error", run.source, exc_info=crawl.error)
        good: Status = "degraded" if run.warning else "done"
        status: Status = "failed" if crawl.error else "interrupted" if crawl.stopped else good
        with suppress(StoreFailed):
            run.waiting = await self._store.write(_close_run, crawl, status)
        run.status, run.updated_at = status, datetime.now(UTC)


def _close_run(connection: Connection, crawl: Crawl, status: Status) -> int:
    """Returns the number of pages that wait for a later run."""
    queue.release(connection, crawl.run.source, crawl.run.id)
    if crawl.run.stored > 1:
        review_keywords(connection, crawl.run.source)
    waiting = queue.count(connection, crawl.scope, "queued")
    save_runs(connection, [replace(crawl.run, status=status, waiting=waiting)])
    return waiting


def _described(error: BaseException) -> str:
    if isinstance(error, RubrikaError):
        return str(error)
    return f"{type(error).__name__}: {error}"
