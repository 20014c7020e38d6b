"""Runs a page's JavaScript, with scrapy-playwright. The browser itself has no network."""

import codecs
import os
import shutil
from functools import partial
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.utils.misc import build_from_crawler

from rubrika.crawler.context import Component
from rubrika.crawler.fetch.download import download, header
from rubrika.crawler.fetch.errors import FetchError

MAX_REQUESTS_A_PAGE = 60
_SECONDS_A_PAGE = 120
_PAGES_AT_ONCE = 2
_SCRIPTS_KEPT = 200
_NEEDED = ("document", "script", "xhr", "fetch")
"""Pictures, fonts and styles add no text."""
_NOT_FORWARDED = ("cookie", "user-agent", "host", "content-length", "accept-encoding")
# What passes by the page's routes, such as a WebSocket or a pop-up, must reach nothing.
_NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def browser_settings(given: dict[str, Any], user_agent: str) -> dict[str, Any]:
    """scrapy-playwright's settings, on top of those that the profile has `given`."""
    launch = {
        "executable_path": shutil.which("chromium") or shutil.which("chromium-browser"),
        # Chromium's sandbox refuses to start for root.
        "chromium_sandbox": not hasattr(os, "geteuid") or os.geteuid() != 0,
    } | given.get("PLAYWRIGHT_LAUNCH_OPTIONS", {})
    return {
        "PLAYWRIGHT_BROWSER_TYPE": "chromium",
        "PLAYWRIGHT_LAUNCH_OPTIONS": launch | {"args": [*launch.get("args", ()), *_NO_NETWORK]},
        "PLAYWRIGHT_CONTEXTS": {"default": {"service_workers": "block", "user_agent": user_agent}},
        "PLAYWRIGHT_MAX_PAGES_PER_CONTEXT": _PAGES_AT_ONCE,
    }


class _Rendering:
    """One page in the browser."""

    def __init__(self, response: Response) -> None:
        self.unserved: Response | None = response
        self.requests = 0
        self.failure: FetchError | None = None


class BrowserMiddleware(Component):
    """Hands each downloaded HTML page to the browser, and passes on what its scripts have made of it.

    The page's own requests go through Scrapy, so the site's bounds, robots.txt and the delay hold for them.
    """

    def __init__(self, crawler: Crawler) -> None:
        from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

        super().__init__(crawler)
        self._handler: Any = build_from_crawler(ScrapyPlaywrightDownloadHandler, crawler)
        self._scripts: dict[str, Response] = {}
        crawler.signals.connect(self._close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        from playwright.async_api import Error

        is_read = request.meta.get("page") or request.meta.get("html_listing")
        if not (is_read and response.status == 200 and isinstance(response, HtmlResponse)):
            return response
        rendering = _Rendering(response)
        seconds = _SECONDS_A_PAGE + _PAGES_AT_ONCE * MAX_REQUESTS_A_PAGE * self.crawl.delay
        meta = {
            "playwright": True,
            "playwright_page_init_callback": partial(self._route_requests, rendering),
            "playwright_page_goto_kwargs": {"wait_until": "networkidle", "timeout": 1000 * seconds},
        }
        try:
            with self.crawl.interruptible():
                rendered = await self._handler.download_request(Request(response.url, meta=meta))
        except Error:
            raise FetchError("the browser could not show it") from None
        if rendering.failure:
            raise FetchError(f"a part of it failed ({rendering.failure.reason})")
        headers = response.headers.copy()
        headers["Content-Type"] = "text/html; charset=utf-8"
        for validator in "ETag", "Last-Modified":  # they say nothing of what the scripts fetch
            headers.pop(validator, None)
        # The byte-order mark outranks the encoding that the page or the profile names.
        return HtmlResponse(response.url, headers=headers, body=codecs.BOM_UTF8 + rendered.text.encode())

    async def _route_requests(self, rendering: _Rendering, page: Any, _: Request) -> None:
        await page.route("**", lambda route: self._serve(rendering, route))

    async def _serve(self, rendering: _Rendering, route: Any) -> None:
        from playwright.async_api import Error

        response, rendering.unserved = rendering.unserved, None
        try:
            response = response or await self._fetch(rendering, route.request)
        except FetchError as error:
            if error.retry:
                rendering.failure = error
        try:
            if response:
                headers = {
                    "Content-Type": header(response, "Content-Type"),
                    "Access-Control-Allow-Origin": "*",
                }
                await route.fulfill(status=response.status, headers=headers, body=response.body)
            else:
                await route.abort()
        except Error:  # the page has been closed
            pass

    async def _fetch(self, rendering: _Rendering, asked: Any) -> Response | None:
        if asked.url in self._scripts:
            return self._scripts[asked.url]
        if asked.resource_type not in _NEEDED or not self.site.may_contact(asked.url):
            return None
        rendering.requests += 1
        if rendering.requests > MAX_REQUESTS_A_PAGE:
            return None
        headers = {name: value for name, value in asked.headers.items() if name not in _NOT_FORWARDED}
        body, meta = asked.post_data_buffer, {"for_browser": True}
        response = await download(
            self.crawler, Request(asked.url, None, asked.method, headers, body, meta=meta)
        )
        if asked.resource_type == "script" and len(self._scripts) < _SCRIPTS_KEPT:
            self._scripts[asked.url] = response
        return response

    async def _close(self) -> None:
        await self._handler.close()
