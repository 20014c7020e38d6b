"""Running crawls side by side, on an event loop and a thread of their own."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache, partial
from importlib.metadata import version

from scrapy.crawler import Crawler
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError
from tqdm import tqdm

from rubrika.crawler.fetch.fetcher import Fetcher
from rubrika.crawler.fetch.pace import Pace
from rubrika.crawler.fetch.robots import PRODUCT
from rubrika.crawler.frontier import Frontier
from rubrika.crawler.readers import Readers
from rubrika.crawler.site import Site
from rubrika.crawler.spider import SiteSpider, download, settings
from rubrika.crawler.store_thread import StoreThread
from rubrika.crawler.visit import Visitor
from rubrika.errors import RubrikaError
from rubrika.storage.database import Store
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue import site_state as crawl_state
from rubrika.storage.queue.runs import Run, save_run, start_run, take_seat, touch_runs

_STOP_SECONDS = 4
_HEARTBEAT_SECONDS = 30

log = logging.getLogger("rubrika.crawl")


@dataclass(frozen=True, kw_only=True)
class Options:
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


Work = Callable[[Frontier], Awaitable[None]]


def run_crawls(store: Store, crawls: Sequence[tuple[Site, Run]], options: Options, work: Work) -> None:
    """Do `work` on each site and fill in its run. A site's failure goes into its run; the store's is raised.

    The caller's thread only waits, so it may be any thread, and may have an event loop running.
    """
    with take_seat(store) as seat:
        with store.write() as connection:
            for _, run in crawls:
                start_run(connection, run, seat)
                if options.rights:
                    crawl_state.set_statement(connection, run.source, options.rights)
        stop = threading.Event()
        ended: Future[None] = Future()

        def main() -> None:
            try:
                ended.set_result(asyncio.run(_Session(store, options, work).run(crawls, stop)))
            except BaseException as error:
                ended.set_exception(error)

        threading.Thread(target=main, name="crawl", daemon=True).start()
        try:
            # With a timeout, the wait can be interrupted on Windows too.
            while not wait([ended], timeout=0.5).done:
                pass
        except BaseException:
            stop.set()
            wait([ended], timeout=_STOP_SECONDS)
            raise
        ended.result()


class _Session:
    def __init__(self, store: Store, options: Options, work: Work) -> None:
        self._store = StoreThread(store)
        self._options = options
        self._work = work
        self._readers = Readers()
        self._pace_of = cache(lambda host: Pace(self._store, host, options.delay))
        self._working: set[asyncio.Task[None]] = set()
        self._faults: list[BaseException] = []

    async def run(self, crawls: Sequence[tuple[Site, Run]], stop: threading.Event) -> None:
        run_ids = [run.id for _, run in crawls]
        chores = [asyncio.create_task(self._watch(stop)), asyncio.create_task(self._pulse(run_ids))]
        try:
            await asyncio.gather(*(self._crawl(site, run) for site, run in crawls))
        finally:
            for chore in chores:
                chore.cancel()
            await self._readers.close()
        if self._faults:
            raise self._faults[0]

    async def _watch(self, stop: threading.Event) -> None:
        while True:
            await asyncio.sleep(0.1)
            while self._working and (stop.is_set() or self._faults):
                self._working.pop().cancel()

    async def _pulse(self, run_ids: list[int]) -> None:
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            with suppress(SQLAlchemyError):  # the crawl itself meets the same fault, and reports it
                await self._store.write(touch_runs, run_ids)

    async def _crawl(self, site: Site, run: Run) -> None:
        options = self._options
        crawler = Crawler(SiteSpider, settings(site, options.user_agent))
        fetcher = Fetcher(site, partial(download, crawler), self._pace_of)
        scope = queue.Scope(run.source, options.since, options.until, site.wayback)
        with tqdm(desc=run.source, total=options.limit, unit=" articles", disable=None, leave=False) as bar:
            frontier = Frontier(
                self._store, Visitor(fetcher, self._readers, scope), run, scope, options.limit, bar
            )
            await crawler.crawl_async(fetcher=fetcher, work=lambda: self._attempt(frontier))

    async def _attempt(self, frontier: Frontier) -> None:
        """Raises nothing, since Scrapy would only log it."""
        run = frontier.run
        task: asyncio.Task[None] = asyncio.ensure_future(self._work(frontier))
        self._working.add(task)
        await asyncio.wait([task])
        error = None if task.cancelled() else task.exception()
        if isinstance(error, SQLAlchemyError):
            self._faults.append(error)
        elif error and not isinstance(error, RubrikaError):
            log.error("%s: unexpected error", run.source, exc_info=error)
        if error:
            run.error = _described(error)

        def close(connection: Connection) -> None:
            run.status = "interrupted" if task.cancelled() else "failed" if error else "done"
            run.fetched = frontier.visitor.fetcher.answers
            queue.release(connection, run.source, run.id)
            run.waiting = queue.count(connection, frontier.scope, "queued")
            save_run(connection, run)

        try:
            await frontier.visitor.fetcher.close()
            await frontier.flush()
            await self._store.write(close)
        except RubrikaError as late:
            run.status, run.error = "failed", run.error or str(late)
        except Exception as fault:
            self._faults.append(fault)


def _described(error: BaseException) -> str:
    if isinstance(error, RubrikaError):
        return str(error)
    if isinstance(error, SQLAlchemyError):
        return f"the store failed: {' '.join(str(getattr(error, 'orig', error)).split())}"
    return f"{type(error).__name__}: {error}"
