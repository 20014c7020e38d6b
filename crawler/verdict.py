"""Whether a finished run got from its site what it should. Nothing new is no failure."""

import logging
from collections import Counter

from sqlalchemy import Connection

from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.frontier import Frontier
from rubrika.crawler.health import ALARM, BARREN_IN_A_ROW
from rubrika.crawler.walks.ids import IdWalk
from rubrika.crawler.walks.walk import Walk
from rubrika.errors import RubrikaError
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue import site_state as crawl_state

log = logging.getLogger("rubrika.crawl")


async def judge(frontier: Frontier, walks: list[Walk]) -> None:
    """Raises if the site has failed."""
    run, health = frontier.run, frontier.health
    check = f"see what is found with `rubrika check {run.site}`"
    for field in health.missing_fields:
        log.warning("%s: `article.%s` found nothing on any page; %s", run.source, field, check)
    if run.rejected[TDM_RESERVED]:
        log.info("%s: pages that reserve mining need --rights research or --rights licensed", run.source)
    if health.barren_in_a_row >= BARREN_IN_A_ROW and frontier.finished:
        log.info("%s: stopped after %d pages in a row without an article", run.source, BARREN_IN_A_ROW)
    broken, has_articles = await frontier.store.write(_weigh, frontier)
    if broken:
        reasons = _commonest(health.reasons)
        raise RubrikaError(f"no new page yields an article ({reasons}), as after a redesign; {check}")
    if health.yielding or run.stored:
        return
    if health.failures >= ALARM or (health.failures and not has_articles):
        raise RubrikaError(f"no new page could be fetched ({_commonest(run.failed)}); try again later")
    if not has_articles and run.rejected.keys() - {TDM_RESERVED}:
        raise RubrikaError(f"no page gave an article ({_commonest(run.rejected)}); {check}")

    ids = frontier.site.profile.ids
    if ids and ids.last is None:
        # The ids are walked from the newest that is listed, so without listings nothing new is ever found.
        walks = [walk for walk in walks if not isinstance(walk, IdWalk)] or walks
    if not any(walk.named for walk in walks):
        if problem := next((walk.problem for walk in walks if walk.problem), None):
            raise RubrikaError(f"no listing could be read ({problem})")
        if any(walk.entries for walk in walks) or not (has_articles or frontier.scope.since):
            raise RubrikaError(f"no listing names an article; {check}")
    elif not has_articles and run.skipped and frontier.site.profile.dates and not frontier.site.wayback:
        log.warning("%s: the site has none of these days; --wayback may find them", run.source)


def _weigh(connection: Connection, frontier: Frontier) -> tuple[bool, bool]:
    """Whether new pages have stopped yielding articles, in this run and those before; and if any ever did."""
    source, health = frontier.run.source, frontier.health
    earlier = crawl_state.bookmark(connection, source, "suspicion") or 0
    suspicion = 0 if health.yielding else earlier + health.suspicion
    crawl_state.set_bookmark(connection, source, "suspicion", suspicion)
    has_articles = bool(health.yielding) or queue.has_articles(connection, source)
    broken = not health.yielding and health.suspicion > 0 and (suspicion >= ALARM or not has_articles)
    if broken:
        queue.retry_rejected(connection, health.suspects)
    return broken, has_articles


def _commonest(reasons: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common(3))
