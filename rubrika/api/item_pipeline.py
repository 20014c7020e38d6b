"""`rubrika.StorePipeline`: the item pipeline through which users' own Scrapy spiders fill the store."""

import logging
import threading
from contextlib import ExitStack
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call, run_in_thread
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import DeferredLock

from rubrika.api.importing import reading_options
from rubrika.api.intake import Intake
from rubrika.errors import RubrikaError
from rubrika.readers import with_languages
from rubrika.readers.items import read_items
from rubrika.readers.languages import Languages
from rubrika.readers.records import Row
from rubrika.storage.database import open_store
from rubrika.storage.topics.current import review_keywords

log = logging.getLogger("rubrika.pipeline")

# Items wait until there are this many, or for this long. A kill loses no more than that.
_BATCH_ITEMS = 200
_BATCH_SECONDS = 5
_MOST_WAITING = 3000
"""While the store is busy."""


class StorePipeline:
    """Stores items that have the fields which `import` reads, under the spider's name as their source.

    The setting `RUBRIKA_DB` names the store, and `RUBRIKA_IMPORT` may hold keywords of `import_files`.
    Every item is passed on unchanged, and what became of it is counted in the stats under `rubrika/`.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._options = reading_options(**crawler.settings.getdict("RUBRIKA_IMPORT"))
        self._intake, self._languages = Intake(revise=True), Languages()
        self._waiting: list[Row] = []
        self._seen = 0
        self._writing = DeferredLock()
        self._writer_is_idle = threading.Event()
        self._writer_is_idle.set()
        self._resources = ExitStack()
        self._timer = create_looping_call(self._flush_soon)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open_spider(self) -> None:
        assert self._crawler.spider
        self._source = self._options.source or self._crawler.spider.name
        location = self._crawler.settings.get("RUBRIKA_DB")
        self._store = self._resources.enter_context(open_store(location, create=True))
        self._timer.start(_BATCH_SECONDS, now=False)

    async def process_item(self, item: Any) -> Any:
        self._seen += 1
        self._waiting.append(Row(self._seen, ItemAdapter(item).asdict()))
        if len(self._waiting) >= _BATCH_ITEMS and not self._writing.locked:
            await self._flush()
        elif len(self._waiting) >= _MOST_WAITING:
            # Scrapy never holds back the items of a spider's `start`, so only stalling it bounds the memory.
            self._writer_is_idle.wait(_BATCH_SECONDS)
        return item

    async def close_spider(self) -> None:
        with self._resources:
            if self._timer.running:
                self._timer.stop()
            await self._flush()
            if self._waiting:
                raise RubrikaError(f"{len(self._waiting):,} items of {self._source} could not be stored")
            if self._intake.result.sources.total() > 1:
                with self._store.write() as connection:
                    review_keywords(connection, self._source)

    def _flush_soon(self) -> None:
        """Scrapy's timer stops if its function returns a Deferred."""
        if not self._writing.locked:
            deferred_from_coro(self._flush())

    async def _flush(self) -> None:
        await maybe_deferred_to_future(self._writing.acquire())
        items, self._waiting = self._waiting, []
        try:
            if items:
                self._writer_is_idle.clear()
                await run_in_thread(self._write, items)
        except RubrikaError as error:
            # They get another try as the spider closes. To crawl on would only lose more.
            self._waiting[:0] = items
            log.error("%s", error)
            assert self._crawler.engine
            deferred_from_coro(self._crawler.engine.close_spider_async(reason="store_failed"))
        finally:
            self._writing.release()
        self._update_stats()

    def _write(self, items: list[Row]) -> None:
        problems = self._intake.result.problems
        listed = len(problems)
        try:
            found = with_languages(list(read_items(items, self._source, self._options)), self._languages)
            for count in self._intake.store(self._store, [self._intake.sort_out(found)]):
                log.debug("wrote %d items", count)
        finally:
            self._writer_is_idle.set()
        for problem in problems[listed:]:
            log.warning("item %s was not stored: %s %s", problem.line, problem.reason, problem.detail)

    def _update_stats(self) -> None:
        result, stats = self._intake.result, self._crawler.stats
        assert stats
        for name in ("added", "duplicates", "updated", "revised", "unchanged", "undated"):
            stats.set_value(f"rubrika/{name}", getattr(result, name))
        for reason, count in (result.bad + result.skipped).items():
            stats.set_value(f"rubrika/not_stored/{reason}", count)
