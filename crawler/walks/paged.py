"""Listings of articles, page after page."""

from collections import deque
from datetime import UTC, datetime
from typing import Any, NamedTuple

from rubrika.crawler.extract.addresses import links
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.frontier import Frontier
from rubrika.crawler.naming import BACKLOG, name_page, rank_at
from rubrika.crawler.profile import Listing
from rubrika.crawler.walks.walk import Walk
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.pages import Page

_PAGES_REMEMBERED = 20
_MAX_NEW_PAGES = 1000


class Place(NamedTuple):
    number: int
    url: str


class Paged(Walk):
    """Reads from the top until nothing is new, and later goes on from where the last run came to.

    New articles push the old ones to later pages, so going on at a page number repeats some and misses none.
    """

    def __init__(self, frontier: Frontier, name: str, listing: Listing) -> None:
        super().__init__(frontier, name)
        self._listing = listing
        self._mark = f"listing {listing.path}"
        self._backlog: Place | None = None
        self._top: set[str] = set()
        self._lately: deque[set[str]] = deque(maxlen=_PAGES_REMEMBERED)

    async def start(self) -> None:
        mark = await self.bookmark(self._mark)
        backlog = Place(*mark["next"]) if mark and mark["next"] else None
        place: Place | None = self._place(self._listing.first)
        found: list[Page] = []
        for _ in range(_MAX_NEW_PAGES if mark else 1):
            assert place
            url = place.url
            try:
                pages, place = await self._read(place, rank_at(datetime.now(UTC)))
            except FetchError as error:
                self.failed(url, error)
                if found:
                    break
                return
            found += pages
            known = await self.store.read(queue.known, self.source, [page.key for page in pages])
            if not place or (mark and len(known) == len(pages)):
                place = place and backlog
                break
        # All at once: a run killed half way would else take the top of the listing for all that is new.
        self._backlog = place
        self._lately.clear()
        if found:
            await self.enqueue(found, {"next": place}, self._mark)

    async def finish(self) -> None:
        since = self.frontier.scope.since
        while (place := self._backlog) and not self.frontier.finished:
            try:
                pages, self._backlog = await self._read(place, BACKLOG)
            except FetchError as error:
                return self.failed(place.url, error)
            await self.enqueue(pages)
            await self.frontier.drain()
            known = await self.store.read(queue.known, self.source, [page.key for page in pages])
            # Articles that are pinned to every page say nothing about this one's age.
            days = [page.latest for key, page in known.items() if page.latest and key not in self._top]
            if since and days and max(days) < since:
                return None
            await self.enqueue([], {"next": self._backlog}, self._mark)
        return None

    def _place(self, number: int) -> Place:
        return Place(number, self.site.address(self._listing.path.format(page=number)))

    async def _read(self, place: Place, rank: int) -> tuple[list[Page], Place | None]:
        """The page's articles, and the next page unless this was the last."""
        listing, at_top = self._listing, place.number == self._listing.first
        try:
            document = self.document(await self.fetch(place.url, page=not at_top))
        except FetchError as error:
            if error.state == "gone" and not at_top:
                return [], None
            raise
        found = links(document, listing.links)
        urls = [url for url in map(self.site.own, found) if url and self.site.may_be_article(url)]
        named = (name_page(self.site, url, "listed", rank, section=listing.section) for url in urls)
        pages = {page.key: page for page in named}
        self.read += 1
        self.entries += max(1, len(found))
        self.named += len(pages)
        # Past its end, a listing may repeat its last page or its first for ever.
        repeats = not pages.keys() - set().union(*self._lately) or (not at_top and pages.keys() == self._top)
        self._lately.append(set(pages))
        if at_top:
            self._top = set(pages)
        return list(pages.values()), None if repeats else self._after(place, document)

    def _after(self, place: Place, document: Any) -> Place | None:
        number = place.number + self._listing.step
        if self._listing.next:
            onward = filter(None, map(self.site.own, links(document, self._listing.next)))
            return next((Place(number, url) for url in onward), None)
        following = self._place(number)
        return following if following.url != place.url else None
