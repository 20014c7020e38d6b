"""Keeps each host's delay, and the pauses that it asks for."""

from scrapy import Request
from scrapy.http import Response

from rubrika.crawler.context import Component
from rubrika.crawler.fetch.download import header
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.fetch.pace import retry_after
from rubrika.errors import RubrikaError

UNSTATED_PAUSE_SECONDS = 5.0
ARCHIVE_PAUSE_SECONDS = 60.0
"""The Internet Archive blocks a client that does not pause so long after a 429."""
INDEX_DELAY_SECONDS = 2.1
"""It also asks for fewer than 30 queries of its index a minute."""


class ThrottleMiddleware(Component):
    """Unlike Scrapy's download slots, it keeps the delay together with every crawler on the store."""

    async def process_request(self, request: Request) -> None:
        self._leave(request, 0)  # a later middleware may have replaced a request that had its turn
        paces = [self.crawl.pace(request.url)]
        if request.meta.get("index_query"):
            paces.insert(0, self.crawl.pace(request.url, "index"))
            paces[0].delay = max(paces[0].delay, INDEX_DELAY_SECONDS)
        turns = request.meta["_turns"] = []
        try:
            with self.crawl.interruptible():
                for pace in paces:
                    turns.append((pace, await pace.enter()))
        except RubrikaError as error:
            self.crawl.stop(error)
            raise FetchError("its host asks for a pause") from None

    def process_response(self, request: Request, response: Response) -> Response:
        self._leave(request, self._pause(request, response))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._leave(request, 0)

    def _leave(self, request: Request, pause: float) -> None:
        # An earlier middleware may have answered or refused before a turn was taken.
        for pace, turn in request.meta.pop("_turns", ()):
            pace.leave(turn, pause)

    def _pause(self, request: Request, response: Response) -> float:
        if response.status not in (429, 503) or "Memento-Datetime" in response.headers:
            return 0
        pause = retry_after(header(response, "Retry-After"), header(response, "Date"))
        if pause is None and response.status == 429:
            first = ARCHIVE_PAUSE_SECONDS if self.site.wayback else UNSTATED_PAUSE_SECONDS
            return first * 2 ** request.meta.get("retry_times", 0)
        return pause or 0
