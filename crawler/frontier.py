"""Working through the queue: claim pages, visit them, and settle them together with their articles."""

import asyncio
from collections import deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Never

from sqlalchemy import Connection
from tqdm import tqdm

from rubrika.crawler.health import BARREN_IN_A_ROW, FAILURES_IN_A_ROW, Health
from rubrika.crawler.naming import named_again
from rubrika.crawler.store_thread import StoreThread
from rubrika.crawler.visit import Visit, Visitor
from rubrika.errors import RubrikaError
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.bodies import keep_apart, keep_pages
from rubrika.storage.queue.pages import Page, Scope
from rubrika.storage.queue.runs import Run, bury_dead, save_run

_WINDOW = 160
_PACED_WINDOW_SECONDS = 4
_SETTLE_SECONDS = 1.0
_POLL_SECONDS = 0.2
_ARTICLES_A_SPLIT_PAGE = 10
_TEXTS_REMEMBERED = 2000


class Frontier:
    def __init__(
        self,
        store: StoreThread,
        visitor: Visitor,
        run: Run,
        scope: Scope,
        limit: int | None,
        bar: "tqdm[Never]",
    ) -> None:
        self.store = store
        self.visitor = visitor
        self.site = visitor.site
        self.run = run
        self.scope = scope
        self.limit = limit
        self.health = Health(self.site.profile)
        self._bar = bar
        self._visited: list[Visit] = []
        self._texts: deque[int] = deque(maxlen=_TEXTS_REMEMBERED)

    @property
    def delay(self) -> float:
        return self.visitor.fetcher.pace(self.site.locate(self.site.origin)).delay

    @property
    def finished(self) -> bool:
        """Whether the limit is reached, or so much has been in vain that a bounded run should end."""
        bounded = self.limit is not None or self.visitor.follows_links
        barren = bounded and self.health.barren_in_a_row >= BARREN_IN_A_ROW
        return barren or (self.limit is not None and self.run.stored >= self.limit)

    def enqueue(self, connection: Connection, pages: Sequence[Page]) -> int:
        return queue.enqueue(connection, pages, partial(named_again, self.run.id))

    async def drain(self, ids: Collection[int] | None = None) -> None:
        """Visit what waits, or those of `ids` that do, and wait for what other crawlers have taken."""
        running: set[asyncio.Task[None]] = set()
        settle = asyncio.Event()

        def ended(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and not task.exception():
                running.discard(task)
            # Settling costs the same for one page as for many, so it waits until most are visited.
            if task in running or 3 * len(running) <= len(self._visited):
                settle.set()

        try:
            while True:
                for task in running:
                    if task.done() and task.exception():
                        task.result()
                settle.clear()
                busy = len(running)
                claimed, awaited = await self._exchange(busy, ids)
                for page in claimed:
                    running.add(task := asyncio.create_task(self._visit(page)))
                    task.add_done_callback(ended)
                if not (claimed or busy or awaited):
                    return
                if running or not busy:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(settle.wait(), _SETTLE_SECONDS if running else _POLL_SECONDS)
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def flush(self) -> None:
        """Keep what was fetched before the run was cut short."""
        visited, self._visited = self._visited, []
        if visited:
            await self.store.write(self._settle, visited)

    async def _visit(self, page: Page) -> None:
        visit = await self.visitor.visit(page)
        self.health.note(visit)
        self._visited.append(visit)
        if self.health.failures_in_a_row >= FAILURES_IN_A_ROW:
            raise RubrikaError(f"{FAILURES_IN_A_ROW} pages in a row failed ({visit.reason}); try again later")

    async def _exchange(self, busy: int, ids: Collection[int] | None) -> tuple[list[Page], bool]:
        """Settle the visited pages and claim more. Also says whether other crawlers hold any wanted."""
        visited, self._visited = self._visited, []
        window = min(_WINDOW, max(2, int(_PACED_WINDOW_SECONDS / self.delay))) if self.delay else _WINDOW

        def exchange(connection: Connection) -> tuple[list[Page], bool]:
            self._settle(connection, visited)
            if self.finished:
                return [], False
            wanted = min(window, self._pages_to_the_limit()) - busy
            claimed = queue.claim(connection, self.scope, self.run.id, wanted, ids)
            if claimed or busy or not queue.count(connection, self.scope, "claimed", ids):
                return claimed, False
            bury_dead(self.store.store, connection, self.run)
            return [], True

        before = deepcopy(vars(self.run))
        try:
            result = await self.store.write(exchange)
        except Exception:
            vars(self.run).update(before)  # the transaction was rolled back
            raise
        self._bar.update(self.run.stored - before["stored"])
        return result

    def _pages_to_the_limit(self) -> int:
        if self.limit is None:
            return _WINDOW
        a_page = _ARTICLES_A_SPLIT_PAGE if self.site.profile.article.split_at else 1
        return -((self.run.stored - self.limit) // a_page)

    def _settle(self, connection: Connection, visited: list[Visit]) -> None:
        run = self.run
        visited.sort(key=lambda visit: (visit.page.rank, visit.page.id))
        if self.visitor.follows_links:
            self._deepen(connection, visited)
        found = keep_apart(connection, [article for visit in visited for article in visit.articles])
        unfinished = {article.page_id for article in self._ingest(connection, found)}
        for visit in visited:
            page = visit.page
            if page.id in unfinished:
                page.state = "queued"
            elif visit.articles:
                page.articles = len(visit.articles)
                run.reached = min(filter(None, (run.reached, page.earliest)), default=None)
            if visit.tally:
                getattr(run, visit.tally)[visit.reason] += 1
        queue.save(connection, (visit.page for visit in visited))
        keep_pages(connection, [v.body for v in visited if v.body and v.page.id not in unfinished])
        self.enqueue(connection, [link for visit in visited for link in visit.links])
        run.fetched = self.visitor.fetcher.answers
        save_run(connection, run)

    def _deepen(self, connection: Connection, visited: list[Visit]) -> None:
        """Set the depth of the links found, by their page's as it is now and not as it was when claimed."""
        fruitful = set()
        for visit in visited:
            page, until = visit.page, self.scope.until
            # One text at ever new addresses is no reason to go on. An article that is too new is.
            if (
                visit.articles
                and not page.articles
                and (text := hash(visit.articles[0].text)) not in self._texts
            ):
                self._texts.append(text)
                fruitful.add(page.parent_id or 0)
            elif until and page.earliest and page.earliest > until:
                fruitful.add(page.parent_id or 0)
        queue.reward(connection, fruitful)
        depths = queue.depths(connection, [visit.page.id for visit in visited])
        for visit in visited:
            visit.page.depth = depths[visit.page.id]
            for link in visit.links:
                link.depth = visit.page.depth + 1

    def _ingest(self, connection: Connection, articles: list[Article]) -> list[Article]:
        """Store articles up to the limit, and return the rest."""
        while articles and (room := len(articles) if self.limit is None else self.limit - self.run.stored):
            ingested = ingest(connection, articles[:room], revise=True)
            articles = articles[room:]
            self.run.stored += ingested.added
            self.run.revised += ingested.revised
            self.run.rejected.update(ingested.rejected)
            if ingested.unchanged:
                self.run.skipped["already stored"] += ingested.unchanged
        return articles
