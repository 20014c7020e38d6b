"""Fetching and reading one page of the queue."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, time
from typing import Literal

from scrapy.http import Response

from rubrika.crawler.extract import Extracted
from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.extract.generic.article import LISTING
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.fetch.fetcher import Fetcher
from rubrika.crawler.fetch.middlewares import FORBIDDEN, header
from rubrika.crawler.fetch.robots import Robots
from rubrika.crawler.naming import name_page, rank_at
from rubrika.crawler.readers import Readers
from rubrika.storage.articles.record import Article
from rubrika.storage.queue.bodies import StoredPage, pack
from rubrika.storage.queue.pages import Page, Scope, State

EXCLUDED = "excluded by the profile"
NOT_HTML = "not HTML"
OUTSIDE = "outside the dates"

_LOOKS_LIKE_AN_ARTICLE = re.compile(r"\d{4}|(-[^-/]+){3}")
_VALIDATOR = re.compile(r"[ -~]{1,500}")


@dataclass
class Visit:
    page: Page
    """As it is to be saved."""
    first: bool
    """Whether no run has tried it before."""
    tally: Literal["rejected", "failed", "skipped"] | None = None
    reason: str = ""
    articles: list[Article] = field(default_factory=list)
    body: StoredPage | None = None
    links: list[Page] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


class Visitor:
    def __init__(self, fetcher: Fetcher, readers: Readers, scope: Scope) -> None:
        self.fetcher = fetcher
        self.site = fetcher.site
        self.has_rights = False
        self.follows_links = False
        self.archived_robots: Robots | None = None
        self._readers = readers
        self._scope = scope
        self._new = rank_at(datetime.now(UTC))

    async def visit(self, page: Page) -> Visit:
        visit = Visit(page, first=not page.fetched_at)
        page.url, page.fetched_at = self.site.moved(page.url, page.key), datetime.now(UTC)
        try:
            response = await self._fetch(page)
        except FetchError as error:
            return self._in_vain(visit, error.state, error.reason)
        if response.status == 304:
            page.state, visit.tally, visit.reason = "done", "skipped", "not modified"
            return visit
        dates = self.site.profile.dates
        day_links = dates.links if dates and page.role == "day" else None
        visit.body = self._stored(page, response)
        found = await self._readers.read(
            visit.body,
            self.site.profile.article,
            page.source,
            day_links or ("a[href]" if self.follows_links else None),
            self.has_rights,
            response.body,
        )
        if day_links:
            visit.body, page.state = None, "done"
            visit.links = self._of_the_day(page, found.links)
            return visit if visit.links else self._in_vain(visit, "rejected", "no links (`dates.links`)")
        visit.missing = found.missing
        visit.links = self._sections(page, found) + self.followed(found.links, page)
        if found.rejected:
            if found.rejected in (TDM_RESERVED, NOT_HTML) or (found.rejected, page.role) == (
                LISTING,
                "followed",
            ):
                visit.body = None
            return self._in_vain(
                visit, "barred" if found.rejected == TDM_RESERVED else "rejected", found.rejected
            )
        if page.role == "guessed" and self._is_another(page, found.articles[0]):
            visit.body = None
            return self._in_vain(visit, "gone", "leads to another article")
        page.etag, page.last_modified = (_validator(response, name) for name in ("ETag", "Last-Modified"))
        return self._with_articles(visit, found)

    async def _fetch(self, page: Page) -> Response:
        if not self.site.may_be_page(page.url) and page.role not in ("day", "guessed"):
            raise FetchError(EXCLUDED, "barred")  # queued before the profile said so
        if self.archived_robots and not self.archived_robots.allows(page.url):
            raise FetchError(FORBIDDEN, "barred")
        conditions = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
        headers = {name: value for name, value in conditions.items() if value and page.articles}
        return await self.fetcher.get(self.site.locate(page.url, page.capture), headers, page=True)

    def _is_another(self, page: Page, article: Article) -> bool:
        """Some sites answer for an unused id with their latest article."""
        key = self.site.key(article.url or page.url)
        return key.startswith("id:") and key != page.key

    def _stored(self, page: Page, response: Response) -> StoredPage:
        headers = {name: header(response, name) for name in ("content-type", "tdm-reservation")}
        headers["tdm-reservation"] = headers["tdm-reservation"] or header(
            response, "x-archive-orig-tdm-reservation"
        )
        return StoredPage(
            page.id,
            self.site.original(response.url),
            {name: value for name, value in headers.items() if value},
            pack(response.body),
            page.section,
            page.latest if page.role == "day" else None,
        )

    def _in_vain(self, visit: Visit, state: State, reason: str) -> Visit:
        page = visit.page
        visit.tally, visit.reason = "failed" if state == "failed" else "rejected", reason
        if reason in (FORBIDDEN, EXCLUDED):
            visit.tally = "skipped"
        elif state == "gone" and page.role in ("guessed", "day"):
            visit.tally, visit.reason = (
                "skipped",
                "unused id" if page.role == "guessed" else "not in the archive",
            )
        if page.articles:
            page.state, visit.body = "done", None  # what was stored stays, and so does its page
        elif state == "gone" and page.capture and not self.site.wayback:
            page.state, page.role = "queued", "captured"
        else:
            page.state, page.reason, page.attempts = state, reason, page.attempts + 1
        return visit

    def _with_articles(self, visit: Visit, found: Extracted) -> Visit:
        page = visit.page
        days = [article.published_on for article in found.articles if article.published_on]
        if days:
            page.earliest, page.latest = min(days), max(days)
            page.published_at = found.articles[0].published_at or datetime.combine(max(days), time.max, UTC)
        if not (self._scope.wants(page) or page.articles):
            # It waits, with its day now known, for a run that wants that day.
            page.state, visit.tally, visit.reason, visit.body = "queued", "skipped", OUTSIDE, None
        else:
            page.state, page.reason = "done", None
            visit.articles = found.articles
        return visit

    def _of_the_day(self, day: Page, urls: list[str]) -> list[Page]:
        return [
            name_page(self.site, url, "listed", day.rank, section=day.section, capture=day.capture)
            for url in filter(None, map(self.site.own, urls))
            if self.site.may_be_article(url)
        ]

    def _sections(self, day: Page, found: Extracted) -> list[Page]:
        """The day's other pages. A menu may also lead to today's issue, or to another day's."""
        dates = self.site.profile.dates
        if not (dates and day.role == "day" and day.latest):
            return []
        issue = self.site.address(dates.issue_on(day.latest))
        return [
            name_page(
                self.site,
                url,
                "day",
                day.rank,
                section=section,
                earliest=day.latest,
                latest=day.latest,
                capture=day.capture,
            )
            for link, section in found.sections.items()
            if (url := self.site.own(link)) and self.site.key(url).startswith(self.site.key(issue))
        ]

    def followed(self, urls: list[str], parent: Page | None = None) -> list[Page]:
        """Links to follow: before those of earlier runs, and likely articles before the rest."""
        return [
            name_page(
                self.site,
                url,
                "followed",
                self._new - bool(_LOOKS_LIKE_AN_ARTICLE.search(self.site.key(url))),
                parent_id=parent and parent.id,
            )
            for url in filter(None, map(self.site.own, urls))
            if self.site.may_be_page(url) and not self.site.is_front_page(url)
        ]


def _validator(response: Response, name: str) -> str | None:
    value = header(response, name)
    return value if _VALIDATOR.fullmatch(value) else None
