"""Rubrika's download handler for Scrapy. The stock ones cannot refuse a network address."""

import asyncio
import socket
import ssl
from collections.abc import Collection
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from aiohttp.abc import ResolveResult
from aiohttp.http_exceptions import HttpProcessingError
from isal import isal_zlib
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from rubrika.crawler.context import Component
from rubrika.crawler.extract import MAX_PAGE_BYTES
from rubrika.crawler.fetch.errors import FetchError, as_fetch_error
from rubrika.crawler.hosts import is_public

PAGE_SECONDS = 60
MAX_HEADERS = 1000
MAX_CONNECTIONS = 600
"""Of the 1,024 files that a process may usually have open."""

_PROXY_LOGIN = "the proxy asks for a login (HTTP 407)"
_response_class = lru_cache(64)(responsetypes.from_mimetype)

# It inflates a page in under half the time that zlib takes.
aiohttp.set_zlib_backend(isal_zlib)


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


async def download(crawler: Crawler, request: Request) -> Response:
    """Through the middlewares, but past the scheduler and the callbacks. Any failure is a FetchError."""
    try:
        return await crawler.engine.download_async(request)
    except CloseSpider:
        raise
    except Exception as error:
        raise as_fetch_error(error) from None


class Connections:
    """The sockets of all sites in the process."""

    def __init__(self, wanted: int) -> None:
        self.free = asyncio.Semaphore(MAX_CONNECTIONS)
        self.keep_alive = wanted <= MAX_CONNECTIONS // 2
        """Whether every site can keep its own open between requests, to two origins."""


class GuardedResolver(aiohttp.ThreadedResolver):
    """Judges the very addresses that are then connected to, so a name cannot change its answer in between."""

    def __init__(self, named: Collection[str]) -> None:
        super().__init__()
        self.may_be_private = set(named)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return self.allowed(host.rstrip("."), await super().resolve(host, port, family))

    def allowed(self, host: str, found: list[ResolveResult]) -> list[ResolveResult]:
        public = [address for address in found if is_public(address["host"])]
        if len(public) == len(found):
            self.may_be_private.discard(host)
        if host in self.may_be_private:
            return found
        if not public:
            raise FetchError("its host has a private address")
        return public


class DownloadHandler(Component):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        spider: Any = crawler.spider
        self._connections: Connections = spider.connections
        self._user_agent = crawler.settings["USER_AGENT"]
        self._resolver = GuardedResolver(self.site.named)
        # aiohttp checks certificates, and inflates a body only as far as it is read.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                resolver=self._resolver, force_close=not self._connections.keep_alive
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            max_field_size=1 << 16,
            max_headers=MAX_HEADERS,
            middlewares=[_without_repeating],
        )

    async def download_request(self, request: Request) -> Response:
        try:
            with self.crawl.interruptible():
                async with self._connections.free:
                    return await self._download(request)
        except (
            TimeoutError,
            aiohttp.ClientError,
            HttpProcessingError,
            ssl.SSLError,
            ConnectionError,
        ) as error:
            raise _explained(error) from None

    async def _download(self, request: Request) -> Response:
        meta = request.meta
        headers = dict(request.headers.to_tuple_list()) | {"User-Agent": self._user_agent}
        proxy_headers = None
        if proxy := meta.get("proxy"):
            self._resolver.may_be_private.add(urlsplit(proxy).hostname or "")
            if request.url.startswith("https:") and (login := headers.pop("Proxy-Authorization", None)):
                proxy_headers = {"Proxy-Authorization": login}
        limit = meta.get("download_maxsize") or MAX_PAGE_BYTES
        async with self._session.request(
            request.method,
            URL(request.url, encoded=True),
            headers=headers,
            data=request.body or None,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=meta.get("download_timeout") or PAGE_SECONDS),
            proxy=proxy,
            proxy_headers=proxy_headers,
        ) as answer:
            if answer.status == 407:
                raise FetchError(_PROXY_LOGIN)
            body = await _read(answer, limit)
        # The body is inflated already.
        received = [pair for pair in answer.raw_headers if pair[0].lower() != b"content-encoding"]
        kind = _response_class(answer.content_type)
        return kind(request.url, status=answer.status, headers=received, body=body)

    async def close(self) -> None:
        await self._session.close()


async def _without_repeating(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """On these errors aiohttp would repeat the request at once, whatever the host's delay."""
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _explained(error) from None


async def _read(answer: aiohttp.ClientResponse, limit: int) -> bytes:
    chunks, size = [], 0
    if (answer.content_length or 0) <= limit:
        async for chunk in answer.content.iter_any():
            chunks.append(chunk)
            if (size := size + len(chunk)) > limit:
                break
        else:
            return b"".join(chunks)
    raise FetchError(f"larger than {limit >> 20} MB", "rejected")


def _explained(error: Exception) -> FetchError:
    match error:
        case TimeoutError():
            return FetchError("took too long", retry=True)
        case aiohttp.ClientConnectorCertificateError():
            return FetchError("its certificate is not valid")
        case aiohttp.ClientHttpProxyError(status=407):
            return FetchError(_PROXY_LOGIN)
        case aiohttp.ClientHttpProxyError(status=status):
            return FetchError(f"the proxy refuses it (HTTP {status})", retry=status >= 500)
        case aiohttp.ClientProxyConnectionError():
            return FetchError("no connection to the proxy", retry=True)
        case aiohttp.ClientConnectorDNSError():
            return FetchError("its host is unknown", retry=True)
        case aiohttp.ClientConnectorSSLError():
            return FetchError("no TLS connection", retry=True)
        case aiohttp.ClientConnectorError():
            return FetchError("no connection", retry=True)
        case aiohttp.ClientResponseError():
            return FetchError("the answer is not valid HTTP, or has too many headers", retry=True)
    return FetchError("the answer broke off", retry=True)
