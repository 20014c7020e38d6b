"""Noticing that a site is down, or that its pages no longer yield articles."""

from collections import Counter
from datetime import UTC, datetime

from rubrika.crawler.extract import FURTHER_PAGE, NOT_ARTICLES
from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.items import OUTSIDE, PageItem
from rubrika.crawler.profile import Profile
from rubrika.storage.queue.pages import MAX_ATTEMPTS, RECENT

NOT_HTML = "not HTML"
NO_FAULT = frozenset({TDM_RESERVED, NOT_HTML, FURTHER_PAGE})
"""Reasons for a rejection that say nothing of the site's health."""
TAKEN_BACK = "stored, and then found to be a stub"
ALARM = 3.0
"""So many new pages without an article, over runs that found none, are a failure."""
FAILURES_IN_A_ROW = 30
BARREN_IN_A_ROW = 500
# A page that was never sure to be an article is weaker evidence.
_WEAK = 0.125
_PAGES_TO_MISS_A_FIELD = 10


class Health:
    """The evidence that one run gathers about its site."""

    def __init__(self, profile: Profile) -> None:
        self._explores = profile.explores
        self.yielding = 0
        """Pages that gave articles, not counting revisits."""
        self.suspicion = 0.0
        """Rejected pages, weighted by how surely they should have been articles."""
        self.suspects: list[int] = []
        """Ids of rejected pages that surely should have been."""
        self.reasons: Counter[str] = Counter()
        """Why the pages counted in `suspicion` were rejected."""
        self.stubs = 0
        """Those of them that the store held back."""
        self.failures = self.failures_in_a_row = self.barren_in_a_row = 0
        self.lost: Counter[str] = Counter()
        """New pages that should have been articles and were rejected or failed, by reason."""
        self.revisits = 0
        self.lost_revisits: Counter[str] = Counter()
        """Revisits that failed or met a worse page, by reason."""
        self._missing: Counter[str] = Counter()

    def note_answer(self, item: PageItem) -> None:
        """Called as soon as a page is downloaded, so that a site which is down is left alone quickly."""
        if item.revisit:
            return
        if item.outcome == "failed":
            # Pages that fail every night must not keep the rest from being tried.
            self.failures += item.first_try
            self.failures_in_a_row += item.first_try
        else:
            self.failures_in_a_row = 0

    def note_result(self, item: PageItem) -> None:
        """Called once the store has taken or refused the page's articles."""
        page = item.page
        if item.revisit:
            # An article that has gone behind a paywall for good is asked for a few times more.
            is_old = page.published_at and page.published_at < datetime.now(UTC) - RECENT
            if not (is_old and item.before.attempts):
                self.revisits += 1
                if page.state == "failed":
                    self.lost_revisits[item.reason] += 1
        elif item.articles or item.reason == OUTSIDE:
            self.yielding += 1
            self.barren_in_a_row = 0
            self._missing.update(item.missing)
        elif item.before.attempts >= MAX_ATTEMPTS:
            pass  # earlier runs have reported it
        elif item.outcome == "failed":
            self.lost[item.reason] += 1
        elif item.outcome == "rejected":
            self.barren_in_a_row += item.first_try and page.role != "guessed"
            if page.state == "gone":
                if item.first_try and page.role == "listed":
                    self.lost[item.reason] += 1
            elif item.reason not in NO_FAULT:
                self._suspect(item)

    def note_taken_back(self, stubs: int) -> None:
        if new := min(stubs, self.yielding):
            self.yielding -= new
            self.lost[TAKEN_BACK] += new

    def _suspect(self, item: PageItem) -> None:
        role = item.page.role
        unsure = role in ("guessed", "captured") or (self._explores and item.reason in NOT_ARTICLES)
        if item.first_try or not unsure:
            self.suspicion += _WEAK if unsure else 1
            self.reasons[item.reason] += 1
            self.stubs += item.page.state == "failed"
        if not unsure and role != "followed":
            self.lost[item.reason] += 1
        if not unsure and len(self.suspects) < 2 * BARREN_IN_A_ROW:
            self.suspects.append(item.page.id)

    @property
    def missing_fields(self) -> list[str]:
        """Those that the profile's selectors found on none of many articles."""
        enough = max(self.yielding, _PAGES_TO_MISS_A_FIELD)
        return [name for name, pages in self._missing.items() if pages >= enough]
