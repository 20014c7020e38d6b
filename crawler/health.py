"""Noticing that a site is down, or that its pages no longer yield articles."""

from collections import Counter

from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.extract.generic.article import LISTING
from rubrika.crawler.profile import Profile
from rubrika.crawler.visit import NOT_HTML, OUTSIDE, Visit

ALARM = 3.0
"""So many new pages without an article, over runs that found none, are a failure."""
FAILURES_IN_A_ROW = 30
BARREN_IN_A_ROW = 500
# A page that was never sure to be an article is weaker evidence.
_WEAK = 0.125
_PAGES_TO_MISS_A_FIELD = 10


class Health:
    def __init__(self, profile: Profile) -> None:
        self._explores = profile.explores
        self.yielding = 0
        """Pages that gave articles, not counting revisits."""
        self.suspicion = 0.0
        self.suspects: list[int] = []
        self.reasons: Counter[str] = Counter()
        self.failures = self.failures_in_a_row = self.barren_in_a_row = 0
        self._missing: Counter[str] = Counter()

    def note(self, visit: Visit) -> None:
        page = visit.page
        if page.articles:
            return
        if visit.tally == "failed":
            # Pages that fail every night must not keep the rest from being tried.
            self.failures += visit.first
            self.failures_in_a_row += visit.first
            return
        self.failures_in_a_row = 0
        if visit.articles or visit.reason == OUTSIDE:
            self.yielding += 1
            self.barren_in_a_row = 0
            self._missing.update(visit.missing)
        elif visit.tally == "rejected":
            self.barren_in_a_row += visit.first and page.role != "guessed"
            if (
                page.state == "rejected"
                and visit.reason not in (TDM_RESERVED, NOT_HTML)
                and not self.yielding
            ):
                self._suspect(visit)

    def _suspect(self, visit: Visit) -> None:
        unsure = visit.page.role in ("guessed", "captured") or (self._explores and visit.reason == LISTING)
        if visit.first or not unsure:
            self.suspicion += _WEAK if unsure else 1
            self.reasons[visit.reason] += 1
        if not unsure and len(self.suspects) < 2 * BARREN_IN_A_ROW:
            self.suspects.append(visit.page.id)

    @property
    def missing_fields(self) -> list[str]:
        """Those that the profile's selectors found on none of many articles."""
        enough = max(self.yielding, _PAGES_TO_MISS_A_FIELD)
        return [name for name, pages in self._missing.items() if pages >= enough]
