"""Proxies, and the secrets with which a profile gets access to its site."""

from typing import Self
from urllib.request import getproxies

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.http import Response

from rubrika.crawler.context import Component
from rubrika.crawler.secrets import MASK, cannot_be_prose, masked


class ProxyMiddleware(HttpProxyMiddleware):
    """Adds the setting `PROXY`. Like curl, it speaks plain HTTP to a proxy that is named without a scheme."""

    _proxy: str | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        if proxy := crawler.settings.get("PROXY"):
            middleware._proxy = proxy if "://" in proxy else f"http://{proxy}"
        if "https" in middleware.proxies and "://" not in getproxies()["https"]:
            login, url = middleware.proxies["https"]
            middleware.proxies["https"] = login, url.replace("https:", "http:", 1)
        return middleware

    def process_request(self, request: Request) -> Request | Response | None:  # type: ignore[override]
        if self._proxy:
            request.meta.setdefault("proxy", self._proxy)
        return super().process_request(request)


class SecretsMiddleware(Component):
    """Masks a key or a password that comes back in a page or its address, before either can be stored."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._secrets = sorted(filter(cannot_be_prose, self.site.secrets), key=len, reverse=True)

    def process_response(self, request: Request, response: Response) -> Response:
        if not (request.meta.get("page") or request.callback):  # a login's form, or a script for the browser
            return response
        body = response.body
        for secret in self._secrets:
            body = body.replace(secret.encode(errors="replace"), MASK.encode())
        return response.replace(url=masked(response.url, self._secrets), body=body)
