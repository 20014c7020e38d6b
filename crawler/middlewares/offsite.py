"""Keeps requests on the site."""

from scrapy import Request

from rubrika.crawler.context import Component
from rubrika.crawler.fetch.errors import EXCLUDED, NOT_AN_ARTICLE, OFF_SITE, FetchError
from rubrika.crawler.hosts import host_of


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
        # Many sites answer for an article that does not exist with a redirect to their front page.
        if (page or meta.get("not_front_page")) and meta.get("redirect_times"):
            own = site.own(site.original(request.url))
            if own and site.is_front_page(own):
                raise FetchError("redirects to the front page", "gone")
        return None
