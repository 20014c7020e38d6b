"""What every walk has at hand."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from scrapy.http import Response
from sqlalchemy import Connection

from rubrika.crawler.extract.page import Page as Document
from rubrika.crawler.extract.page import Rejection
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.fetch.middlewares import OFF_SITE, header
from rubrika.crawler.frontier import Frontier
from rubrika.storage.queue import site_state as crawl_state
from rubrika.storage.queue.pages import Page

log = logging.getLogger("rubrika.crawl")

_EXAMPLES = 4
_LONG_BACKFILL_SECONDS = 600
_LONG_BACKFILL_PAGES = 20_000
_UNTHROTTLED_SECONDS = 0.05


class Walk:
    """`start` names what is new and is quick; `finish` goes through the backlog."""

    def __init__(self, frontier: Frontier, name: str) -> None:
        self.frontier = frontier
        self.name = name
        """The part of the profile, and the name of its bookmark."""
        self.site = frontier.site
        self.profile = frontier.site.profile
        self.store = frontier.store
        self.source = frontier.run.source
        self.read = self.entries = self.named = 0
        """Listings that it could read, their entries, and the articles among those."""
        self.problem: str | None = None
        self.unsure = False
        """Whether a listing failed that may answer next time."""
        self._examples: list[Page] = []
        self._most_named = 0

    async def start(self) -> None:
        pass

    async def finish(self) -> None:
        pass

    async def examples(self) -> list[Page]:
        """A few of the pages that `start` named, from its longest listing, for `check`."""
        return self._examples

    async def bookmark(self, name: str | None = None) -> Any:
        return await self.store.read(crawl_state.bookmark, self.source, name or self.name)

    async def enqueue(self, pages: Sequence[Page], bookmark: Any = None, name: str | None = None) -> int:
        """Queue the pages and move the bookmark, both or neither. Returns how many pages are new."""

        def write(connection: Connection) -> int:
            if bookmark is not None:
                crawl_state.set_bookmark(connection, self.source, name or self.name, bookmark)
            return self.frontier.enqueue(connection, pages)

        if len(pages) > self._most_named:
            self._most_named = len(pages)
            # From both ends, as the top of a sitemap is often the site's sections.
            ordered = sorted(pages, key=lambda page: page.rank)
            self._examples = ordered[:_EXAMPLES] + ordered[_EXAMPLES:][-_EXAMPLES:]
        return await self.store.write(write)

    async def fetch(self, url: str, **meta: Any) -> Response:
        """A listing at an address that the site or its profile gave."""
        own = self.site.own(url)
        if not own:
            raise FetchError(OFF_SITE, "rejected")
        return await self.frontier.visitor.fetcher.get(self.site.locate(own), **meta)

    def document(self, response: Response) -> Document:
        try:
            content_type = header(response, "Content-Type")
            return Document(response.body, response.url, content_type, self.profile.article.encoding)
        except Rejection as reason:
            raise FetchError(str(reason)) from None

    def failed(self, url: str, error: FetchError) -> None:
        self.problem = f"{url}: {error.reason}"
        self.unsure |= error.retry
        run = self.frontier.run
        (run.failed if error.state in ("failed", "gone") else run.skipped)[f"listing: {error.reason}"] += 1


def announce(frontier: Frontier, pages: int, size: str = "about") -> None:
    """Before a long backfill, say how long it is and how to bound it."""
    pages = min(pages, frontier.limit or pages)
    seconds = pages * (frontier.delay or _UNTHROTTLED_SECONDS)
    if pages * frontier.delay >= _LONG_BACKFILL_SECONDS or pages >= _LONG_BACKFILL_PAGES:
        log.info(
            "%s: %s %s pages to fetch, which takes %s %s. Bound it with --since, --until or --limit, "
            "or stop it at any time: the next run goes on from there.",
            *(frontier.run.source, size, f"{pages:,}", size, _duration(timedelta(seconds=seconds))),
        )


def _duration(time: timedelta) -> str:
    hours = time / timedelta(hours=1)
    if hours < 2:
        return f"{hours * 60:.0f} minutes"
    return f"{hours:.0f} hours" if hours < 48 else f"{hours / 24:.0f} days"
