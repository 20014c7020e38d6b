"""A site without a profile: its sitemaps and feeds and, failing those, its links."""

from rubrika.crawler.extract.addresses import links
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.frontier import Frontier
from rubrika.crawler.walks.sitemaps import Sitemaps
from rubrika.crawler.walks.walk import Walk
from rubrika.storage.queue import pages as queue

_FEEDS = "link[rel~=alternate i]:is([type*=rss i], [type*=atom i]):not([href*=comments])"
_MAX_FEEDS = 30


class Exploring(Walk):
    def __init__(self, frontier: Frontier, sitemaps: Sitemaps) -> None:
        super().__init__(frontier, "front page")
        self._sitemaps = sitemaps
        self._links: list[str] = []
        self.feeds = Sitemaps(frontier, "feeds", [])

    async def start(self) -> None:
        url, feeds = self.profile.url, []
        try:
            response = await self.fetch(url)
            if (
                b"xml" in (response.headers.get("Content-Type") or b"")
                and b"<html" not in response.body[:2000]
            ):
                feeds = [url]
            else:
                document = self.document(response)
                feeds, self._links = links(document, _FEEDS)[:_MAX_FEEDS], [url, *links(document, "a[href]")]
            self.read += 1
        except FetchError as error:
            self.failed(url, error)
        self.feeds = Sitemaps(self.frontier, "feeds", feeds, fresh=True)
        await self.feeds.start()
        self.named += self.feeds.named
        # A feed has only the latest, so it is no reason to leave the links alone.
        if await self.bookmark() or not (self._sitemaps.named or self._sitemaps.unsure or feeds == [url]):
            await self._follow()

    async def finish(self) -> None:
        if not self.frontier.visitor.follows_links and not self.frontier.health.yielding:
            if await self.store.read(queue.has_articles, self.source) or not self._links:
                return
            await self._follow(remember=bool(self.frontier.run.rejected) and not self._sitemaps.unsure)
            await self.frontier.drain()

    async def _follow(self, remember: bool = False) -> None:
        visitor = self.frontier.visitor
        visitor.follows_links = True
        pages = visitor.followed(self._links)
        self.named += len(pages)
        await self.enqueue(pages, remember or None)
