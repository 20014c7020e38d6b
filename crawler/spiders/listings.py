"""The spider for listings of articles, page after page."""

from collections import deque
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.http import Response

from rubrika.crawler.extract.addresses import links
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.profile import EVERY_LINK, Listing
from rubrika.crawler.queueing import BACKLOG, new_page, rank_at
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.spiders.base import DiscoverySpider
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.pages import Page

_PAGES_REMEMBERED = 20
_MAX_NEW_PAGES = 1000


class Place(NamedTuple):
    number: int
    url: str


class ListingSpider(DiscoverySpider):
    """Reads from the top until nothing is new, and later goes on from where the last run came to.

    New articles push the old ones to later pages, so going on at a page number repeats some and misses none.
    """

    def __init__(self, parent: ArticleSpider, name: str, listing: Listing) -> None:
        super().__init__(parent, name)
        self._listing = listing
        self._mark_name = f"listing {listing.path}"
        self._mark: Any = None
        self._backlog: Place | None = None
        """Where the backfill goes on."""
        self._backfilling = False
        self._found: list[Page] = []
        """The articles that `start` has found so far, or those of the backfill's latest page."""
        self._top: set[str] = set()
        self._lately: deque[set[str]] = deque(maxlen=_PAGES_REMEMBERED)

    async def start(self) -> AsyncIterator[Request]:
        self._mark = await self.bookmark(self._mark_name)
        yield self._request(self._place(self._listing.first))

    async def parse_listing(self, response: Response, place: Place) -> Request | None:
        assert response.request
        try:
            pages, following = self._articles(self.document(response), place)
        except FetchError as error:
            await self.listing_failed(response.request, error)
            return None
        if self._backfilling:
            self._found, self._backlog = pages, following
            await self.enqueue(pages)
            return None
        self._found += pages
        if following and self._mark and self.read < _MAX_NEW_PAGES:
            known = await self.store.read(queue.known, self.source, [page.key for page in pages])
            if len(known) < len(pages):
                return self._request(following)
            following = self._mark["next"] and Place(*self._mark["next"])
        await self._queue_new(following)
        return None

    async def listing_failed(self, request: Request, error: FetchError) -> None:
        place = request.cb_kwargs["place"]
        past_the_end = error.state == "gone" and place.number != self._listing.first
        if not past_the_end:
            super().listing_failed(request, error)
        if self._backfilling:
            self._found, self._backlog = [], None if past_the_end else place
        elif self._found:
            await self._queue_new(None if past_the_end else place)

    async def backfill(self) -> None:
        since, self._backfilling = self.crawl.scope.since, True
        while (place := self._backlog) and not self.crawl.finished:
            await self.follow(self._request(place))
            if self._backlog is place:  # it failed
                return
            known = await self.store.read(queue.known, self.source, [page.key for page in self._found])
            # Articles that are pinned to every page say nothing about this one's age.
            days = [page.latest for key, page in known.items() if page.latest and key not in self._top]
            if since and days and max(days) < since:
                return
            await self.enqueue([], {"next": self._backlog}, self._mark_name)

    async def _queue_new(self, backlog: Place | None) -> None:
        """All at once: a run killed half way would else take the top of the listing for all that is new."""
        self._backlog = backlog
        self._lately.clear()
        if self._found:
            await self.enqueue(self._found, {"next": backlog}, self._mark_name)

    def _place(self, number: int) -> Place:
        return Place(number, self.site.address(self._listing.path.format(page=number)))

    def _request(self, place: Place) -> Request:
        meta = {"html_listing": True, "not_front_page": place.number != self._listing.first}
        return self.request(place.url, self.parse_listing, meta=meta, cb_kwargs={"place": place})

    def _articles(self, document: Any, place: Place) -> tuple[list[Page], Place | None]:
        """The page's articles, and the next page unless this was the last."""
        listing, at_top = self._listing, place.number == self._listing.first
        rank = BACKLOG if self._backfilling else rank_at(datetime.now(UTC))
        found = links(document, listing.links)
        urls = [url for url in map(self.site.own, found) if url and self.site.may_be_article(url)]
        if listing.links == EVERY_LINK:
            urls = [url for url in urls if not self.site.kind(url)]
        named = (new_page(self.site, url, "listed", rank, section=listing.section) for url in urls)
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
