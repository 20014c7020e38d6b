"""An archive with a page for each day."""

from datetime import UTC, date, datetime, time, timedelta

from rubrika.crawler.frontier import Frontier
from rubrika.crawler.naming import name_page, rank_at
from rubrika.crawler.profile import Dates
from rubrika.crawler.walks.walk import Walk
from rubrika.errors import RubrikaError


class Days(Walk):
    def __init__(self, frontier: Frontier, dates: Dates) -> None:
        super().__init__(frontier, "dates")
        self._dates = dates

    async def start(self) -> None:
        dates, scope = self._dates, self.frontier.scope
        end = min(dates.last or date.max, date.today())
        first, last = max(dates.first, scope.since or date.min), min(end, scope.until or date.max)
        if first > last and dates.last:
            raise RubrikaError(
                f"its archive runs from {dates.first} to {end}, outside --since and --until; "
                "change those, or `first` and `last` under [dates] in a copy of the profile"
            )
        pages = []
        for back in range((last - first).days + 1):
            day = last - timedelta(days=back)
            pages.append(
                name_page(
                    self.site,
                    self.site.own(url := self.site.address(dates.path_on(day))) or url,
                    "day",
                    rank_at(datetime.combine(day, time.max, UTC)),
                    section=dates.section,
                    earliest=day,
                    latest=day,
                    # The archive answers with the copy nearest to this time.
                    capture=f"{day:%Y%m%d}235959" if self.site.wayback else None,
                )
            )
        self.read, self.entries, self.named = 1, len(pages), len(pages)
        await self.enqueue(pages)
