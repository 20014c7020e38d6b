"""The spider that fetches and reads the queue's pages."""

import re
from datetime import UTC, datetime, time
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.http import Response

from rubrika.crawler.context import Crawl
from rubrika.crawler.extract import FURTHER_PAGE, NOT_ARTICLES, Extracted
from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.extraction_pool import ExtractionPool
from rubrika.crawler.fetch.download import download, header
from rubrika.crawler.fetch.errors import FetchError, as_fetch_error
from rubrika.crawler.health import NOT_HTML
from rubrika.crawler.items import OUTSIDE, PageItem
from rubrika.crawler.middlewares.terms import ReservationMiddleware
from rubrika.crawler.pipelines import BatchWriter
from rubrika.crawler.profile import EVERY_LINK
from rubrika.crawler.queueing import links_to_follow, new_page
from rubrika.crawler.reservations import page_reservation, reservation_headers
from rubrika.crawler.scheduler import SqlScheduler
from rubrika.storage.articles.record import Article
from rubrika.storage.queue.bodies import StoredPage
from rubrika.storage.queue.pages import Page

if TYPE_CHECKING:
    from twisted.python.failure import Failure

_VALIDATOR = re.compile(r"[ -~]{1,500}")


class ArticleSpider(Spider):
    """Yields a PageItem for every page that the scheduler hands out."""

    name = "articles"
    # The runner passes these as spider arguments.
    crawl: Crawl
    writer: BatchWriter
    extractor: ExtractionPool
    scheduler: SqlScheduler
    """Set by the scheduler when it opens."""

    @property
    def terms(self) -> ReservationMiddleware:
        middleware = self.crawler.get_downloader_middleware(ReservationMiddleware)
        assert middleware
        return middleware

    def page_request(self, page: Page) -> Request:
        site = self.crawl.site
        page.url = site.moved(page.url, page.key)
        conditions = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
        return Request(
            site.locate(page.url, page.capture),
            self.parse_page,
            headers={name: value for name, value in conditions.items() if value and page.articles},
            meta={"page": page},
            errback=self.page_failed,
        )

    async def visit(self, page: Page) -> PageItem:
        """Fetch and read a page, past the queue and the pipeline."""
        try:
            return await self._read(page, await download(self.crawler, self.page_request(page)))
        except FetchError as error:
            return self._failed(page, error)

    async def parse_page(self, response: Response) -> PageItem | None:
        page = response.meta["page"]
        try:
            return await self._read(page, response)
        except FetchError as error:
            return None if self.crawl.stopped else self._failed(page, error)

    def page_failed(self, failure: "Failure") -> PageItem | None:
        """A page that the end of the run cut short goes back to the queue as it was."""
        request: Request = failure.request  # type: ignore[attr-defined]
        return (
            None if self.crawl.stopped else self._failed(request.meta["page"], as_fetch_error(failure.value))
        )

    def _failed(self, page: Page, error: FetchError) -> PageItem:
        item = PageItem.of(page).without_article(error.state, error.reason)
        if page.state == "gone" and page.capture and not self.crawl.site.wayback:
            page.state, page.role = "queued", "captured"  # for a run on the archive
        return item

    async def _read(self, page: Page, response: Response) -> PageItem:
        crawl, profile = self.crawl, self.crawl.site.profile
        if response.status == 304:
            page.state, page.attempts = "done", 0
            return PageItem.of(page, outcome="skipped", reason="not modified")
        day_links = profile.dates.links if profile.dates and page.role == "day" else None
        follow = day_links or (EVERY_LINK if crawl.follows_links else None)
        body, found = await self._extract(page, response, follow)
        if day_links:
            page.state = "done"
            item = PageItem.of(page, links=self._listed_for_day(page, found.links))
            return item if item.links else item.without_article("rejected", "no links (`dates.links`)")
        links = self._sections(page, found) + links_to_follow(crawl.site, found.links, crawl.run, page)
        links += self._other_pages(page, found)
        item = PageItem.of(page, body=body, missing=found.missing, links=links)
        if found.rejected:
            if found.rejected == NOT_HTML or (found.rejected in NOT_ARTICLES and page.role == "followed"):
                item.body = None
            return item.without_article(
                "barred" if found.rejected == TDM_RESERVED else "rejected", found.rejected
            )
        if page.role == "guessed" and self._is_another(page, found.articles[0]):
            item.body = None
            return item.without_article("gone", "leads to another article")
        if not found.further_pages:  # these say nothing of an edit on a further page
            item.validators = _validator(response, "ETag"), _validator(response, "Last-Modified")
        return self.with_articles(item, found.articles)

    async def _extract(
        self, page: Page, response: Response, follow: str | None
    ) -> tuple[StoredPage, Extracted]:
        """Fetches the article's further pages too. If one fails, so does the whole: no cut text is stored."""
        crawl = self.crawl
        further: list[tuple[str, bytes]] = []
        while True:
            body = self._stored(page, response, further)
            found = await self.extractor.read(
                body, crawl.site.profile.article, page.source, follow, crawl.has_rights, body=response.body
            )
            url = found.next_page and crawl.site.own(found.next_page)
            if not (url and found.next_page) or found.next_page in dict(further):
                return body, found
            try:
                request = Request(crawl.site.locate(url, page.capture), meta={"page": page})
                answer = await download(self.crawler, request)
            except FetchError as error:
                if error.state == "failed" or error.reason == TDM_RESERVED:
                    raise
                return body, found
            if not crawl.has_rights and page_reservation(_kept_headers(answer), {}):
                raise FetchError(TDM_RESERVED, "barred")
            further.append((found.next_page, answer.body))

    def _other_pages(self, page: Page, found: Extracted) -> list[Page]:
        """An article's further pages need no request of their own, and a further page leads to the first."""
        site = self.crawl.site
        joined = [
            new_page(
                site, url, "followed", page.rank, parent_id=page.id, state="rejected", reason=FURTHER_PAGE
            )
            for url in filter(None, map(site.own, found.further_pages))
        ]
        if first := found.first_page and site.own(found.first_page):
            role = "listed" if page.role == "guessed" else page.role
            return [*joined, new_page(site, first, role, page.rank, parent_id=page.id, capture=page.capture)]
        return joined

    def with_articles(self, item: PageItem, articles: list[Article]) -> PageItem:
        page = item.page
        days = [article.published_on for article in articles if article.published_on]
        if days:
            page.earliest, page.latest = min(days), max(days)
            page.published_at = articles[0].published_at or datetime.combine(max(days), time.max, UTC)
        if self.crawl.scope.wants(page) or item.revisit:
            page.state, page.reason, item.articles = "done", None, articles
        else:
            # It waits, with its day now known, for a run that wants that day.
            page.state, item.outcome, item.reason, item.body = "queued", "skipped", OUTSIDE, None
        return item

    def _is_another(self, page: Page, article: Article) -> bool:
        """Some sites answer for an unused id with their latest article."""
        key = self.crawl.site.key(article.url or page.url)
        return key.startswith("id:") and key != page.key

    def _stored(self, page: Page, response: Response, further: list[tuple[str, bytes]]) -> StoredPage:
        return StoredPage.of(
            page.id,
            self.crawl.site.original(response.url),
            _kept_headers(response),
            response.body,
            further=further,
            section=page.section,
            day=page.latest if page.role == "day" else None,
            keywords=page.keywords or (),
        )

    def _listed_for_day(self, day: Page, urls: list[str]) -> list[Page]:
        site = self.crawl.site
        return [
            new_page(site, url, "listed", day.rank, section=day.section, capture=day.capture)
            for url in filter(None, map(site.own, urls))
            if site.may_be_article(url)
        ]

    def _sections(self, day: Page, found: Extracted) -> list[Page]:
        """The day's other pages. A menu may also lead to today's issue, or to another day's."""
        site = self.crawl.site
        if not (site.profile.dates and day.role == "day" and day.latest):
            return []
        issue = site.key(site.address(site.profile.dates.issue_on(day.latest)))
        of_day: dict[str, Any] = {"earliest": day.latest, "latest": day.latest, "capture": day.capture}
        return [
            new_page(site, url, "day", day.rank, section=section, **of_day)
            for link, section in found.sections.items()
            if (url := site.own(link)) and site.key(url).startswith(issue)
        ]


def _kept_headers(response: Response) -> dict[str, str]:
    """Those that bear on extraction."""
    headers = reservation_headers(
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, values in response.headers.items()
        for value in values
    )
    if content_type := header(response, "Content-Type"):
        headers["content-type"] = content_type
    return headers


def _validator(response: Response, name: str) -> str | None:
    value = header(response, name)
    return value if _VALIDATOR.fullmatch(value) else None
