"""Scrapy's download handler for Rubrika. The stock ones cannot refuse a network address."""

import socket
import ssl
from collections.abc import Collection
from urllib.parse import urlsplit

import aiohttp
from aiohttp.abc import ResolveResult
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from yarl import URL

from rubrika.crawler.extract import MAX_PAGE_BYTES
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.hosts import is_public

PAGE_SECONDS = 60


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


class Downloads(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._resolver = GuardedResolver(crawler.settings.getlist("NAMED_HOSTS"))
        # aiohttp checks certificates, and inflates a body only as far as it is read.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=self._resolver),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": crawler.settings["USER_AGENT"]},
            max_field_size=1 << 16,
        )
        # Left on, aiohttp repeats at once a request whose connection dropped, whatever the host's delay.
        self._session._retry_connection = False

    async def download_request(self, request: Request) -> Response:
        try:
            return await self._download(request)
        except TimeoutError:
            raise FetchError("took too long", retry=True) from None
        except aiohttp.ClientConnectorCertificateError:
            raise FetchError("its certificate is not valid") from None
        except aiohttp.ClientConnectorDNSError:
            raise FetchError("its host is unknown", retry=True) from None
        except aiohttp.ClientConnectorError:
            raise FetchError("no connection", retry=True) from None
        except (aiohttp.ClientError, ssl.SSLError, ConnectionError):
            raise FetchError("the answer broke off", retry=True) from None

    async def _download(self, request: Request) -> Response:
        meta = request.meta
        headers = dict(request.headers.to_tuple_list())
        proxy_headers = None
        if proxy := meta.get("proxy"):
            self._resolver.may_be_private.add(urlsplit(proxy).hostname or "")
            if request.url.startswith("https:") and (login := headers.pop("Proxy-Authorization", None)):
                proxy_headers = {"Proxy-Authorization": login}
        limit = meta.get("download_maxsize") or MAX_PAGE_BYTES
        too_large = FetchError(f"larger than {limit >> 20} MB", "rejected")
        async with self._session.get(
            URL(request.url, encoded=True),
            headers=headers,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=meta.get("download_timeout") or PAGE_SECONDS),
            proxy=proxy,
            proxy_headers=proxy_headers,
        ) as answer:
            if (answer.content_length or 0) > limit:
                raise too_large
            chunks, size = [], 0
            async for chunk in answer.content.iter_any():
                chunks.append(chunk)
                if (size := size + len(chunk)) > limit:
                    raise too_large
            return Response(request.url, answer.status, answer.raw_headers, b"".join(chunks))

    async def close(self) -> None:
        await self._session.close()
