"""The item that spiders yield for each page of the queue."""

from copy import copy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

from msgspec.structs import replace

from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.fetch.errors import EXCLUDED, FORBIDDEN, NOT_AN_ARTICLE
from rubrika.storage.articles.record import Article
from rubrika.storage.queue.bodies import StoredPage
from rubrika.storage.queue.pages import Page, State
from rubrika.storage.queue.runs import Outcome

REMOVED = "removed by the user"
OUTSIDE = "outside the dates"


@dataclass
class PageItem:
    """What became of one page: its articles and links, or the reason why it has none."""

    page: Page
    """As it is to be saved."""
    before: Page
    """As it was claimed."""
    outcome: Outcome | None = None
    """The counter of the run that `reason` is added to."""
    reason: str = ""
    articles: list[Article] = field(default_factory=list)
    body: StoredPage | None = None
    validators: tuple[str | None, str | None] = (None, None)
    """The answer's ETag and Last-Modified, which are saved only if its articles are."""
    links: list[Page] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """The fields for which the profile's selector found nothing."""

    @classmethod
    def of(cls, page: Page, **fields: Any) -> Self:
        """For a page that was requested just now."""
        item = cls(page, copy(page), **fields)
        page.fetched_at = datetime.now(UTC)
        return item

    @property
    def first_try(self) -> bool:
        return not self.before.fetched_at

    @property
    def revisit(self) -> bool:
        """Whether the page gave articles before."""
        return bool(self.before.articles)

    def without_article(self, state: State, reason: str) -> Self:
        page = self.page
        self.outcome, self.reason = "failed" if state == "failed" else "rejected", reason
        if reason in (FORBIDDEN, EXCLUDED, NOT_AN_ARTICLE):
            self.outcome = "skipped"
        elif state == "gone" and page.role in ("guessed", "day"):
            self.outcome = "skipped"
            self.reason = "unused id" if page.role == "guessed" else "not in the archive"
        if self.revisit or reason == TDM_RESERVED:
            self.body = None
        if self.revisit and state in ("gone", "barred"):
            page.state = "done"  # what was stored stays, and so does its page
        else:
            page.state = "failed" if self.revisit else state
            page.reason, page.attempts = reason, page.attempts + 1
        return self

    def hold(self, reason: str) -> None:
        """The store has found a stub, or a worse text than its own. Later runs ask for the page again."""
        self.page = replace(self.before, fetched_at=self.page.fetched_at, depth=self.page.depth)
        self.articles, self.body = [], None
        self.without_article("failed", reason).outcome = "rejected"

    def take_back(self, reason: str) -> None:
        """Its stored article no longer counts. It is asked for again when the terms or rights change."""
        self.articles, self.body, self.outcome, self.reason = [], None, "rejected", reason
        self.page.state, self.page.reason, self.page.articles = "barred", reason, 0

    def postpone(self) -> None:
        """The run's limit came before the last of its articles."""
        self.page.state, self.articles, self.body = "queued", [], None
