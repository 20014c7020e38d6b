"""Whether a finished run got from its site what it should. Nothing new is no failure."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from rubrika.crawler.context import Crawl
from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.fetch.errors import FORBIDDEN
from rubrika.crawler.health import ALARM, BARREN_IN_A_ROW
from rubrika.crawler.spiders.base import DiscoverySpider
from rubrika.crawler.spiders.ids import IdSpider
from rubrika.errors import RubrikaError
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue import site_state
from rubrika.storage.queue.runs import Run

log = logging.getLogger("rubrika.crawl")


async def judge(crawl: Crawl, spiders: Sequence[DiscoverySpider]) -> None:
    """Raises if the run has failed, and gives it a warning if it went badly."""
    run, health = crawl.run, crawl.health
    check = f"see what is found with `rubrika check {run.site}`"
    for field in health.missing_fields:
        log.warning("%s: `article.%s` found nothing on any page; %s", run.source, field, check)
    if run.rejected[TDM_RESERVED]:
        log.info("%s: pages that reserve mining need --rights research or --rights licensed", run.source)
    if health.barren_in_a_row >= BARREN_IN_A_ROW and crawl.finished:
        log.info("%s: stopped after %d pages in a row without an article", run.source, BARREN_IN_A_ROW)
    broken, has_articles = await crawl.store.write(_weigh, crawl)
    if broken:
        reasons = _commonest(health.reasons, run)
        if health.stubs * 2 > health.reasons.total():
            raise RubrikaError(
                f"it shows a maintenance page, a bot check or a paywall for its articles ({reasons}); "
                "the stored texts are kept, and later runs ask again"
            )
        raise RubrikaError(f"no new page yields an article ({reasons}), as after a redesign; {check}")
    if not (health.yielding or run.stored):
        if health.failures >= ALARM or (health.failures and not has_articles):
            raise RubrikaError(
                f"no new page could be fetched ({_commonest(run.failed, run)}); try again later"
            )
        if not has_articles and run.rejected.keys() - {TDM_RESERVED}:
            raise RubrikaError(f"no page gave an article ({_commonest(run.rejected, run)}); {check}")
        _check_listings(crawl, spiders, has_articles, check)
        if not has_articles and run.skipped[FORBIDDEN]:
            raise RubrikaError(f"robots.txt forbids all {run.skipped[FORBIDDEN]:,} pages that were found")
    run.warning = "; ".join(_warnings(crawl, spiders)) or None


def _check_listings(crawl: Crawl, spiders: Sequence[DiscoverySpider], has_articles: bool, check: str) -> None:
    profile = crawl.site.profile
    if profile.ids and profile.ids.last is None:
        # The ids are walked from the newest that is listed, so without listings nothing new is ever found.
        spiders = [spider for spider in spiders if not isinstance(spider, IdSpider)] or spiders
    if not any(spider.named for spider in spiders):
        if problem := next((spider.problem for spider in spiders if spider.problem), None):
            raise RubrikaError(f"no listing could be read ({problem})")
        if any(spider.entries for spider in spiders) or not (has_articles or crawl.scope.since):
            raise RubrikaError(f"no listing names an article; {check}")
    elif not has_articles and crawl.run.skipped and profile.dates and not crawl.site.wayback:
        log.warning("%s: the site has none of these days; --wayback may find them", crawl.run.source)


def _warnings(crawl: Crawl, spiders: Sequence[DiscoverySpider]) -> Iterator[str]:
    run, health = crawl.run, crawl.health
    if _mostly_lost(crawl):
        lost = health.lost.total()
        pages = f"{lost:,} of {lost + health.yielding:,} new pages"
        yield f"{pages} gave no article ({_commonest(health.lost, run)})"
    if (lost := health.lost_revisits.total()) > health.revisits / 2:
        pages = f"{lost:,} of {health.revisits:,} revisited articles"
        yield f"{pages} keep their stored text ({_commonest(health.lost_revisits, run)})"
    if down := [listing for spider in spiders for listing in spider.down]:
        yield (
            f"a listing is down ({down[0]})"
            if len(down) == 1
            else f"{len(down):,} listings are down ({down[0]})"
        )


def _mostly_lost(crawl: Crawl) -> bool:
    """One bad page on a quiet night is no sign of anything."""
    return crawl.health.lost.total() > max(1, crawl.health.yielding)


def _weigh(connection: Connection, crawl: Crawl) -> tuple[bool, bool]:
    """Whether new pages have stopped yielding articles, in this run and those before; and if any ever did."""
    source, health = crawl.run.source, crawl.health
    earlier = site_state.bookmark(connection, source, "suspicion") or 0
    suspicion = 0 if health.yielding else earlier + health.suspicion
    if suspicion != earlier:
        site_state.set_bookmark(connection, source, "suspicion", suspicion)
    has_articles = bool(health.yielding) or queue.has_articles(connection, source)
    broken = not health.yielding and health.suspicion > 0 and (suspicion >= ALARM or not has_articles)
    if broken or (_mostly_lost(crawl) and health.lost.total() >= ALARM):
        queue.retry_rejected(connection, health.suspects)
    return broken, has_articles


def _commonest(reasons: Counter[str], run: Run) -> str:
    """Such as `26 HTTP 500, 2 no text, as at https://news.example/1`."""
    commonest = reasons.most_common(3)
    listed = [f"{count:,} {reason}" for reason, count in commonest]
    examples = [url for reason, _ in commonest for url in run.examples.get(reason, ())]
    return ", ".join(listed + [f"as at {url}" for url in examples[:1]])
