"""The spider for an archive with a page for each day."""

from collections.abc import AsyncIterator
from datetime import UTC, date, datetime, time, timedelta

from scrapy import Request

from rubrika.crawler.profile import Dates
from rubrika.crawler.queueing import new_page, rank_at
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.spiders.base import DiscoverySpider
from rubrika.errors import RubrikaError
from rubrika.storage.queue.pages import Page


class DaySpider(DiscoverySpider):
    def __init__(self, parent: ArticleSpider, dates: Dates) -> None:
        super().__init__(parent, "dates")
        self._dates = dates

    async def start(self) -> AsyncIterator[Request]:
        dates, scope = self._dates, self.crawl.scope
        end = min(dates.last or date.max, date.today())
        first, last = max(dates.first, scope.since or date.min), min(end, scope.until or date.max)
        if first > last and dates.last:
            raise RubrikaError(
                f"its archive runs from {dates.first} to {end}, outside --since and --until; "
                "change those, or `first` and `last` under [dates] in a copy of the profile"
            )
        pages = [self._page(last - timedelta(days=back)) for back in range((last - first).days + 1)]
        self.read, self.entries, self.named = 1, len(pages), len(pages)
        self.keep_examples(pages)
        for page in pages:
            yield self.parent.page_request(page)

    def _page(self, day: date) -> Page:
        url = self.site.address(self._dates.path_on(day))
        return new_page(
            self.site,
            self.site.own(url) or url,
            "day",
            rank_at(datetime.combine(day, time.max, UTC)),
            section=self._dates.section,
            earliest=day,
            latest=day,
            # The archive answers with the copy nearest to this time.
            capture=f"{day:%Y%m%d}235959" if self.site.wayback else None,
        )
