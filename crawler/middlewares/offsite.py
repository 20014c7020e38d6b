"""Keeps requests on the site."""

from typing import Self
from urllib.parse import urljoin

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.http import Response

from rubrika.crawler.context import Component
from rubrika.crawler.fetch.download import header
from rubrika.crawler.fetch.errors import EXCLUDED, NOT_AN_ARTICLE, OFF_SITE, FetchError
from rubrika.crawler.hosts import host_of
from rubrika.crawler.site import Site


class OffsiteMiddleware(Component):
    """Unlike Scrapy's, it tells ports and subdomains apart, and knows mirrors and archives."""

    def process_request(self, request: Request) -> Request | None:
        site, meta = self.site, request.meta
        if not site.may_contact(request.url):
            # The redirects of a mirror or an archive may still name the original.
            capture = site.capture(meta.get("redirect_urls", [""])[-1])
            if site.stand_in and (capture or not site.wayback) and (own := site.own(request.url)):
                return request.replace(url=site.locate(own, capture))
            raise FetchError(OFF_SITE, "rejected", target=host_of(site.original(request.url)) or "")
        page = meta.get("page")
        if page and page.role not in ("day", "guessed"):
            # These were queued before the profile, or this version, said so.
            if not site.may_be_page(page.url):
                raise FetchError(EXCLUDED, "barred")
            if page.role == "followed" and site.kind(page.url) == "useless":
                raise FetchError(NOT_AN_ARTICLE, "barred")
        return None


class SiteRedirectMiddleware(RedirectMiddleware):
    """Many sites answer for an article that does not exist with a redirect to their front page."""

    _site: Site

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls(crawler.settings)
        middleware.crawler, middleware._site = crawler, Component(crawler).site
        return middleware

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if not 300 <= response.status < 400:
            return response
        if request.meta.get("page") or request.meta.get("not_front_page"):
            site, location = self._site, header(response, "Location").strip()
            own = location and site.own(site.original(urljoin(request.url, location)))
            if own and site.is_front_page(own):
                raise FetchError("redirects to the front page", "gone")
        return super().process_response(request, response)

    def handle_referer(self, request: Request, response: Response) -> None:
        request.headers.pop("Referer", None)
