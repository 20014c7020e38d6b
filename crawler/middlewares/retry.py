"""Repeats requests that may yet succeed, and turns error statuses into errors."""

import asyncio

from scrapy import Request
from scrapy.http import Response

from rubrika.crawler.context import Component
from rubrika.crawler.fetch.download import header
from rubrika.crawler.fetch.errors import OFF_SITE, FetchError

TRIES = 4
BACKOFF_SECONDS = 0.5

_CONDITIONS = ("If-None-Match", "If-Modified-Since")


class RetryMiddleware(Component):
    """Unlike Scrapy's, it waits before a retry, twice as long each time."""

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        return (_is_temporary(response) and await self._retry(request)) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        return await self._retry(request) if isinstance(exception, FetchError) and exception.retry else None

    async def _retry(self, request: Request) -> Request | None:
        retries = request.meta.get("retry_times", 0)
        if request.meta.get("dont_retry") or retries + 1 >= TRIES:
            return None
        with self.crawl.interruptible():
            await asyncio.sleep(BACKOFF_SECONDS * 2**retries)
        return request.replace(meta=request.meta | {"retry_times": retries + 1})


class StatusMiddleware(Component):
    """Passes only an answer of 2xx or, to a conditional request, 304.

    Unlike Scrapy's HttpErrorMiddleware, it also serves `engine.download_async`.
    """

    def process_response(self, request: Request, response: Response) -> Response:
        status = response.status
        if 200 <= status < 300 or (status == 304 and any(map(request.headers.get, _CONDITIONS))):
            self.crawl.run.fetched += 1
            return response
        if request.meta.get("handle_httpstatus_all"):
            return response
        if 300 <= status < 400 and header(response, "Location"):
            raise FetchError(OFF_SITE, "rejected")  # Scrapy follows only http: and https:
        if status in (404, 410):
            raise FetchError("not found", "gone", status=status)
        raise FetchError(f"HTTP {status}", retry=_is_temporary(response), status=status)


def _is_temporary(response: Response) -> bool:
    # An archive's replay has this header, and its status is what the site once answered.
    replayed = "Memento-Datetime" in response.headers
    return (response.status in (408, 429) or response.status >= 500) and not replayed
