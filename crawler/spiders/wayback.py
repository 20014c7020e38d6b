"""A site's past, from the Wayback Machine's CDX server."""

import re
from collections.abc import AsyncIterator
from datetime import UTC, date, datetime, timedelta
from urllib.parse import unquote_plus, urlencode, urlsplit

from scrapy import Request
from scrapy.http import Response

from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.queueing import new_page
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.spiders.base import DiscoverySpider
from rubrika.errors import RubrikaError
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.pages import Page

CAPTURES_A_QUERY = 5000
_SECONDS = 180
_CAPTURE = re.compile(r"(\d{14}) (\S+)")
# Captures reach the index some time after they are made.
_INDEX_LAG = timedelta(days=60)


class WaybackSpider(DiscoverySpider):
    """Lists the first good copy of every address on one host, in slices joined by the resumption key."""

    def __init__(self, parent: ArticleSpider, host: str) -> None:
        super().__init__(parent, f"wayback {host} {parent.crawl.scope.since or ''}".rstrip())
        on_own_host = host == self.site.host
        self._prefix = (
            host + (urlsplit(self.profile.url).path.rpartition("/")[0] if on_own_host else "") + "/"
        )
        self._from: str | None = None
        self._key: str | None = None
        self._more = True
        self._error: str | None = None

    async def start(self) -> AsyncIterator[Request]:
        since, mark = self.crawl.scope.since, await self.bookmark()
        # A page is captured after it is published, so `--since` bounds the captures and `--until` cannot.
        if mark:
            self._from, self._key = mark["from"], mark["key"]
        elif since:
            self._from = f"{since:%Y%m%d}"
        self.named = int(bool(mark))
        yield self._request()

    async def backfill(self) -> None:
        while self._more and not self.crawl.finished and not self._error:
            await self.follow(self._request())
        if self._error:
            raise RubrikaError(self._error)

    async def _has_enough(self) -> bool:
        limit = self.crawl.limit
        if limit is None or not self.read:
            return False
        return await self.store.read(queue.count, self.crawl.scope, "queued") >= limit

    def _request(self) -> Request:
        query = {
            "url": self._prefix,
            "matchType": "prefix",
            "fl": "timestamp,original",
            "filter": ["statuscode:200", "mimetype:text/html"],
            "collapse": "urlkey",
            "from": self._from,
            "limit": CAPTURES_A_QUERY,
            "showResumeKey": "true",
            "resumeKey": self._key,
        }
        url = f"{self.site.stand_in}/cdx/search/cdx?{urlencode({k: v for k, v in query.items() if v}, True)}"
        return Request(
            url, self.parse_index, errback=self.request_failed, meta={"download_timeout": _SECONDS}
        )

    def listing_failed(self, request: Request, error: FetchError) -> None:
        self._error = f"the Wayback Machine's index failed ({error.reason}); try again later"
        if error.status == 403:
            self._error = "the Wayback Machine has excluded this site (HTTP 403)"

    async def parse_index(self, response: Response) -> Request | None:
        # The key follows an empty line, already encoded for a URL.
        captures, _, key = f"\n{response.body.decode(errors='replace')}".replace("\r", "").partition("\n\n")
        lines = captures.split("\n")[1:]
        if "<" in captures[:2] or (lines and lines[0] and not _CAPTURE.match(lines[0])):
            self._error = "the Wayback Machine's index gave an answer that is no list; try again later"
            return None
        pages = list(filter(None, map(self._page, lines)))
        key = unquote_plus(key.strip())
        self._more, self._key = key not in ("", self._key), key
        self.read += 1
        self.entries += len(lines)
        self.named += len(pages)
        later = max(self._from or "", f"{date.today() - _INDEX_LAG:%Y%m%d}")
        await self.enqueue(
            pages, {"from": self._from, "key": key} if self._more else {"from": later, "key": None}
        )
        return self._request() if self._more and not await self._has_enough() else None

    def _page(self, line: str) -> Page | None:
        found = _CAPTURE.fullmatch(line.strip())
        url = found and self.site.own(found[2])
        if not (found and url and self.site.may_be_article(url)):
            return None
        try:
            captured = datetime.strptime(found[1], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        except ValueError:
            return None
        return new_page(self.site, url, "captured", modified=captured, capture=found[1])
