"""The spider for articles that answer at a number."""

from dataclasses import replace
from datetime import date, datetime, timedelta

from rubrika.crawler.profile import Ids
from rubrika.crawler.queueing import id_of_rank, new_page, rank_of_id
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.spiders.base import DiscoverySpider, announce
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.pages import RECENT, Page

OLD_IN_A_ROW = 20
"""Ids rise with time, but an article can be older than its id says."""
_ENDED = "ids ended"
_HIGHEST = 10**15
_BLOCK = 400
_CAREFUL_BLOCK = 25
_TRIES_WHILE_RECENT = 3


class IdSpider(DiscoverySpider):
    """Walks down from the newest known id. Its bookmark is a range of ids of which every one was tried."""

    def __init__(self, parent: ArticleSpider, ids: Ids, climbs: bool) -> None:
        super().__init__(parent, "ids")
        self._ids = ids
        self._newest: datetime | None = None
        self._above: datetime | None = None
        """When the nearest article above the walk's place was published."""
        self._settled = -1
        """The id at and below which an unused one is not tried again."""
        self._announced = False
        self._climbs = climbs
        """Whether it must look for the newest id itself, as no listing names it."""

    async def backfill(self) -> None:
        ids = self._ids
        if self._climbs:
            await self._climb()
        top = ids.last if ids.last is not None else await self._known_below(_HIGHEST)
        if top is None:
            return
        self.read += 1
        mark = await self.bookmark()
        if until := self.crawl.scope.until:
            top = await self._bisect(top, until)
            self._leave_out(range(rank_of_id(_HIGHEST), rank_of_id(top)))
        self._settled = mark["high"] if mark else -1
        since = self.crawl.scope.since
        self._announced = await self.bookmark(_ENDED) == str(since)
        if not (since or self._announced):
            announce(self.crawl, top - ids.first + 1 - (mark["high"] - mark["low"] if mark else 0), "up to")
        await self._descend(top, mark)
        if not self.crawl.finished:
            await self.enqueue([], str(since), _ENDED)

    async def examples(self) -> list[Page]:
        top = self._ids.last or await self._known_below(_HIGHEST)
        ids = range(top, self._ids.first - 1, -1) if top else range(self._ids.first, _HIGHEST)
        return [self._guess(id_) for id_ in ids[:8]]

    async def _descend(self, at: int, mark: dict[str, int] | None) -> None:
        ids, since = self._ids, self.crawl.scope.since
        unused = old = 0
        high = low = None
        top = at
        while at >= ids.first and not self.crawl.finished:
            if mark and mark["low"] <= at <= mark["high"]:
                at, high, mark, unused, old = mark["low"], max(high or 0, mark["high"]), None, 0, 0
            size = min(ids.gap - unused, _CAREFUL_BLOCK if since and (old or self.crawl.delay) else _BLOCK)
            end = max(ids.first - 1, at - size, mark["high"] if mark and at > mark["high"] else -1)
            for id_, page in await self._block(range(at, end, -1)):
                at = id_ - 1
                if page.published_at or page.articles:
                    unused = 0
                    old = old + 1 if since and page.latest and page.latest < since else 0
                    self._pass(page)
                    if not old:
                        low = id_
                        high = high or (id_ if self._is_settled() else None)
                elif page.state != "failed":
                    unused += 1
                if old >= OLD_IN_A_ROW or unused >= ids.gap:
                    break
            if high and low and low <= high and (not mark or high - low > mark["high"] - mark["low"]):
                await self.enqueue([], {"high": high, "low": low})
            self._announced = self._announced or self._estimate(top, at)
            if old >= OLD_IN_A_ROW:
                self._leave_out(range(rank_of_id(at), rank_of_id(-1)))
                return
            if unused >= ids.gap:
                # With a last id, the profile says that the articles begin somewhere below it.
                below = at if ids.last is not None and not self.named else await self._known_below(at)
                if below is None:
                    return
                at, unused = below, 0

    def _leave_out(self, ranks: range) -> None:
        """These ids are outside the dates; listed pages among them need not be fetched to learn that."""
        scope = self.crawl.scope
        self.crawl.scope = replace(scope, left_out=(*scope.left_out, ranks))

    def _pass(self, article: Page) -> None:
        self.named += 1
        self._above = article.published_at or self._above
        self._newest = max(filter(None, (self._newest, self._above)), default=None)
        run, since = self.crawl.run, self.crawl.scope.since
        if article.earliest and not (since and article.earliest < since):
            run.reached = min(run.reached or article.earliest, article.earliest)

    def _is_settled(self) -> bool:
        """Whether the site has moved on so far that no unused id down here will yet be used."""
        return bool(self._newest and self._above and self._newest - self._above >= RECENT)

    def _estimate(self, top: int, at: int) -> bool:
        since = self.crawl.scope.since
        if not (since and self._newest and self._above and self._newest - self._above >= timedelta(hours=2)):
            return False
        a_day = (top - at) / ((self._newest - self._above) / timedelta(days=1))
        announce(self.crawl, min(at - self._ids.first, int(a_day * (self._above.date() - since).days)))
        return True

    async def _block(self, ids: range, again: bool = False) -> list[tuple[int, Page]]:
        """The leading ids that are settled, after visiting those that need it if the first does."""
        keys = [f"id:{id_}" for id_ in ids]
        known = await self.store.read(queue.known, self.source, keys)
        above, needed = self._above, []
        for id_, key in zip(ids, keys, strict=True):
            page = known.get(key)
            if not page or self._needs_visit(page, above, again):
                needed.append(id_)
            above = (page and page.published_at) or above
        if needed and needed[0] == ids[0]:
            guesses = [self._guess(id_) for id_ in needed]
            await self.enqueue(guesses)
            # The queue has given an id to each page that was new to it.
            if not all(page.id or page.key in known for page in guesses):
                known = await self.store.read(queue.known, self.source, keys)
            await self.scheduler.drain([page.id or known[page.key].id for page in guesses])
            known = await self.store.read(queue.known, self.source, keys)
            needed = needed if self.crawl.finished else []
        count = ids.index(needed[0]) if needed else len(ids)
        return [(id_, known[key]) for id_, key in zip(ids[:count], keys, strict=False)]

    def _guess(self, id_: int) -> Page:
        url = self.site.address(self._ids.path.format(id=id_))
        page = new_page(self.site, url, "guessed")
        page.key, page.rank = f"id:{id_}", rank_of_id(id_)
        return page

    def _needs_visit(self, page: Page, above: datetime | None, again: bool) -> bool:
        if page.state in ("queued", "claimed"):
            return self.crawl.scope.wants(page)
        unused = page.role == "guessed" and page.state in ("gone", "rejected")
        if not unused or page.run_id == self.crawl.run.id:
            return False
        if again or not above or id_of_rank(page.rank) <= self._settled:
            return again
        # An id may be given out before its article appears. One that is recent is tried again a few
        # times, and once more when the site has moved on.
        moved_on = max(self._newest or above, above) - above >= RECENT
        return page.attempts < _TRIES_WHILE_RECENT + moved_on

    async def _known_below(self, id_: int) -> int | None:
        ranks = range(rank_of_id(id_), rank_of_id(self._ids.first) + 1)
        page = await self.store.read(queue.next_article, self.source, ranks)
        return id_of_rank(page.rank) if page else None

    async def _climb(self) -> None:
        highest = await self._known_below(_HIGHEST)
        at, unused = self._ids.first if highest is None else highest + 1, 0
        while unused < self._ids.gap and not self.crawl.finished:
            size = min(self._ids.gap - unused, _BLOCK)
            for id_, page in await self._block(range(at, at + size), again=True):
                at, unused = id_ + 1, 0 if page.published_at or page.articles else unused + 1

    async def _bisect(self, top: int, until: date) -> int:
        """An id a little above the last article of that day, so that the years since need not be fetched."""
        step, high, low = 4 * _CAREFUL_BLOCK, top, None
        while low is None or high - low > 4 * _CAREFUL_BLOCK:
            probe = max(high - step, self._ids.first) if low is None else (high + low) // 2
            days = await self._days_near(probe)
            if days and min(days) > until and probe > self._ids.first:
                high, step = probe, 2 * step
            else:
                low = probe
        return high

    async def _days_near(self, at: int) -> list[date]:
        """The days of the first few articles at this id and below."""
        days: list[date] = []
        end = max(self._ids.first - 1, at - self._ids.gap)
        while len(days) < 3 and at > end and not self.crawl.finished:
            for id_, page in await self._block(range(at, max(end, at - 5), -1)):
                at = id_ - 1
                days += [page.latest] if page.published_at and page.latest else []
        return days
