"""The spider for a site's past, which a web archive's CDX server lists."""

import json
import re
from collections.abc import AsyncIterator
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus, urlencode, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from xxhash import xxh3_64_hexdigest

from rubrika.crawler.fetch.download import download
from rubrika.crawler.fetch.errors import NOT_AN_ARTICLE, FetchError
from rubrika.crawler.queueing import new_page
from rubrika.crawler.site import Site
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.spiders.base import DiscoverySpider
from rubrika.errors import RubrikaError
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.pages import Page

CAPTURES_A_QUERY = 5000
PYWB_CAPTURES_A_QUERY = 100_000
_TRIES = 4
_META = {"index_query": True, "dont_retry": True, "download_timeout": 180, "download_maxsize": 64 << 20}
_LINE = re.compile(r"(?:(\S+) )?(\d{14}) ((?i:https?)://\S.*)")
_PYWB_LINE = re.compile(r"(?:\S+ ){0,2}\{.*|\d{14} -?")
_FIRST_DAY = date(1990, 1, 1)
# Captures reach the index some time after they are made.
_INDEX_LAG = timedelta(days=60)
_NO_LIST = "an answer that is no list"
_CUT_SHORT = "its answers are cut short"


class _Capture(NamedTuple):
    urlkey: str | None
    timestamp: str
    url: str


async def find_collection(crawler: Crawler, site: Site) -> None:
    """`--base-url` with a path may name a collection of pywb, which has other paths below it."""
    if urlsplit(site.stand_in).path:
        url = f"{site.stand_in}/cdx?{urlencode({'url': site.origin, 'limit': 1, 'output': 'json'})}"
        try:
            if (await download(crawler, Request(url, meta={"index_query": True}))).body[:1] in (b"", b"{"):
                site.collection = site.stand_in
        except FetchError as error:
            if error.retry:
                raise


class WaybackSpider(DiscoverySpider):
    """Lists the first good copy of every address on one host.

    The Internet Archive's server answers in slices that a resumption key joins. pywb has no such key, so
    where it has too much for one answer, it is asked for shorter spans of time.

    The bookmark has the day from which captures are listed, the key, and the newest capture listed so far.
    """

    def __init__(self, parent: ArticleSpider, host: str) -> None:
        site, since = parent.crawl.site, parent.crawl.scope.since
        folder = urlsplit(site.profile.url).path.rpartition("/")[0] if host == site.host else ""
        self._prefix = f"{host}{folder}/"
        wanted = (
            site.stand_in,
            since,
            site.profile.include,
            site.profile.exclude,
            site.profile.article.id_pattern,
        )
        super().__init__(parent, f"wayback {xxh3_64_hexdigest(f'{self._prefix} {wanted}'.encode())}")
        # A page is captured after it is published, so `--since` bounds the captures and `--until` cannot.
        self._mark: dict[str, Any] = {"from": since and f"{since:%Y%m%d}", "key": None, "newest": None}
        self._index = f"{site.stand_in}/cdx/search/cdx"
        self._limit = CAPTURES_A_QUERY
        self._own_key: str | None = None
        """Made from the last line of an answer without a key, to ask whether that was the end."""
        self._was_cut = False
        self._spans: list[tuple[date, date]] | None = None
        """For pywb, those still to be listed, the earliest last."""
        self._failures = 0
        self._more = True
        self._error: str | None = None

    async def start(self) -> AsyncIterator[Request]:
        if mark := await self.bookmark():
            self._mark, self.named = mark, 1
        if self.site.collection == self.site.stand_in:
            self._use_pywb(f"{self.site.collection}/cdx")
        yield self._request()

    async def backfill(self) -> None:
        while self._more and not self._error and not self.crawl.finished:
            await self.follow(self._request())
        if self._error:
            raise RubrikaError(self._error)

    async def parse_index(self, response: Response) -> Request | None:
        # The key follows an empty line.
        text = response.body.decode(errors="replace").replace("\r", "")
        listed, _, key = f"\n{text}".partition("\n\n")
        lines, key = listed.split("\n")[1:], key.strip()
        if lines and _PYWB_LINE.fullmatch(lines[0]):
            self._use_pywb(self._index)
            return self._request()
        is_cut = bool(text) and not text.endswith("\n") and not key
        found = [_LINE.fullmatch(line.strip()) for line in lines[: -1 if is_cut else None] if line]
        if text.lstrip().startswith("<") or (found and not any(found)) or len(key.split("\n")) > 1:
            return await self._failed(FetchError(_NO_LIST))
        captures = [_Capture(*each.groups()) for each in found if each]
        last = captures[-1].urlkey if captures else None
        after_last = last and quote_plus(f"{last} 99999999999999!")
        if key and key != self._mark["key"]:
            self._mark["key"], self._own_key = key, None
        elif after_last and after_last != self._own_key:
            self._own_key, self._was_cut = after_last, is_cut
        elif is_cut or (self._own_key and self._was_cut):
            await self._queue(captures)
            return await self._failed(FetchError(_CUT_SHORT, retry=True))
        else:
            # A key promises more. If nothing comes, what was listed is not known to be everything.
            return await self._finish(captures, is_whole=bool(captures or self._own_key))
        self._failures = 0
        await self._queue(captures)
        return None if await self._has_enough() else self._request()

    async def parse_pywb_index(self, response: Response) -> Request | None:
        assert self._spans
        try:
            rows = [json.loads(line) for line in response.body.splitlines() if line.strip()]
            captures = [_Capture(None, str(row["timestamp"]), str(row["url"])) for row in rows]
        except (ValueError, LookupError, TypeError):
            return await self._failed(FetchError(_NO_LIST, retry=response.body.startswith(b"{")))
        if len(captures) >= PYWB_CAPTURES_A_QUERY:
            too_many = FetchError(f"over {PYWB_CAPTURES_A_QUERY:,} captures on one day")
            return self._request() if self._halve_span() else await self._failed(too_many)
        self._spans.pop()
        self._failures = 0
        if not self._spans:
            return await self._finish(captures, is_whole=True)
        await self._queue(captures)
        return None if await self._has_enough() else self._request()

    async def listing_failed(self, request: Request, error: FetchError) -> Request | None:
        if error.status == 404 and self._spans is None and not self.read:
            self._use_pywb(f"{self.site.collection}/cdx")
            return self._request()
        return await self._failed(error)

    async def _failed(self, error: FetchError) -> Request | None:
        """The request to try next, if any."""
        self._failures += 1
        hopeless = not error.retry or self._failures >= _TRIES
        if self._own_key and not self._was_cut and error.status in (400, 404):
            return await self._finish([], is_whole=True)  # the server takes only its own keys
        if self._own_key and self._was_cut:
            self._own_key, hopeless = None, self._failures >= _TRIES
        if hopeless:
            self._error = f"the Wayback Machine's index failed ({error.reason}); try again later"
            if error.status == 403:
                self._error = "the Wayback Machine has excluded this site (HTTP 403)"
            return None
        if error.status in (0, 502, 504):  # the query was too much for it
            self._limit = max(1, self._limit // 4)
            self._halve_span()
        return self._request()

    async def _finish(self, captures: list[_Capture], is_whole: bool) -> Request | None:
        """Later runs ask only for what is newer than the captures that were listed. No request follows."""
        await self._queue(captures)
        mark, self._more = self._mark, False
        if is_whole and mark["newest"]:
            listed_to = date.fromisoformat(mark["newest"][:8]) - _INDEX_LAG
            mark["from"] = max(mark["from"] or "", f"{listed_to:%Y%m%d}")
        mark["key"] = None
        if mark["newest"]:
            await self.enqueue([], mark)
        return None

    async def _queue(self, captures: list[_Capture]) -> None:
        pages: dict[str, Page] = {}
        for page in filter(None, map(self._page, captures)):
            pages.setdefault(page.key, page)
        self.read += 1
        self.entries += len(captures)
        self.named += len(pages)
        await self.enqueue(list(pages.values()), dict(self._mark) if captures else None)

    def _page(self, capture: _Capture) -> Page | None:
        try:
            captured = datetime.strptime(capture.timestamp, "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        except ValueError:
            return None
        if captured <= datetime.now(UTC):
            self._mark["newest"] = max(self._mark["newest"] or "", capture.timestamp)
        url = self.site.own(capture.url)
        if not (url and self.site.may_be_article(url)):
            return None
        if self.site.kind(url):
            self.crawl.run.count("skipped", NOT_AN_ARTICLE)
            return None
        return new_page(self.site, url, "captured", modified=captured, capture=capture.timestamp)

    async def _has_enough(self) -> bool:
        limit = self.crawl.limit
        return limit is not None and await self.store.read(queue.count, self.crawl.scope, "queued") >= limit

    def _use_pywb(self, index: str) -> None:
        first = date.fromisoformat(self._mark["from"]) if self._mark["from"] else _FIRST_DAY
        self._index, self._spans = index, [(first, date.today() + timedelta(1))]

    def _halve_span(self) -> bool:
        if not self._spans or self._spans[-1][0] >= self._spans[-1][1]:
            return False
        first, last = self._spans.pop()
        middle = first + (last - first) // 2
        self._spans += [(middle + timedelta(1), last), (first, middle)]
        return True

    def _request(self) -> Request:
        query: dict[str, Any] = {
            "url": self._prefix,
            "matchType": "prefix",
            "filter": ["statuscode:200", "mimetype:text/html"],
        }
        if self._spans:
            first, last = self._spans[-1]
            query |= {"fl": "timestamp,url", "output": "json", "limit": PYWB_CAPTURES_A_QUERY}
            query |= {"from": f"{first:%Y%m%d}", "to": f"{last:%Y%m%d}"}
            callback, key = self.parse_pywb_index, None
        else:
            query |= {"fl": "urlkey,timestamp,original", "collapse": "urlkey", "limit": self._limit}
            query |= {"from": self._mark["from"], "showResumeKey": "true"}
            callback, key = self.parse_index, self._own_key or self._mark["key"]
        url = f"{self._index}?{urlencode({name: value for name, value in query.items() if value}, True)}"
        # The server has encoded its key for a URL already.
        url += f"&resumeKey={quote(key, safe='%+=/')}" if key else ""
        return Request(url, callback, errback=self.request_failed, meta=_META)
