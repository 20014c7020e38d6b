"""One run over one site: rights first, then what is new, then the backlog, then a verdict."""

from sqlalchemy import Connection
from xxhash import xxh3_64_hexdigest

from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.fetch.robots import Robots
from rubrika.crawler.frontier import Frontier
from rubrika.crawler.hosts import host_of
from rubrika.crawler.rights import find_reservation, locate_now, refusal
from rubrika.crawler.verdict import judge
from rubrika.crawler.walks.days import Days
from rubrika.crawler.walks.exploring import Exploring
from rubrika.crawler.walks.ids import IdWalk
from rubrika.crawler.walks.paged import Paged
from rubrika.crawler.walks.sitemaps import Sitemaps
from rubrika.crawler.walks.walk import Walk, announce
from rubrika.crawler.walks.wayback import Wayback
from rubrika.errors import RubrikaError
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue import site_state as crawl_state
from rubrika.storage.queue.runs import bury_dead


async def crawl_site(frontier: Frontier) -> None:
    walks = plan(frontier, await admit(frontier))
    for walk in walks:
        await walk.start()
    announce(frontier, await _backlog(frontier))
    # Where ids tell the age, walking them first finds which of the listed pages are outside the dates.
    bounded = frontier.scope.since or frontier.scope.until
    early = [walk for walk in walks if bounded and isinstance(walk, IdWalk)]
    for walk in early:
        await walk.finish()
    await frontier.drain()
    for walk in walks:
        if walk not in early:
            await walk.finish()
    await judge(frontier, walks)


async def admit(frontier: Frontier) -> Robots:
    """Read the site's terms, and stop unless they and the user's statement allow the crawl."""
    visitor, source = frontier.visitor, frontier.run.source
    try:
        if frontier.site.wayback:
            await visitor.fetcher.robots(frontier.site.stand_in)
            robots = await visitor.fetcher.read_robots(locate_now(visitor.fetcher, "/robots.txt"))
            visitor.archived_robots = robots
        else:
            robots = await visitor.fetcher.robots(locate_now(visitor.fetcher, "/"))
    except FetchError as error:
        advice = (
            "crawl that address, or name it under `hosts` in a profile" if error.target else "try again later"
        )
        raise RubrikaError(f"{error.reason}, so nothing was fetched; {advice}") from None
    visitor.has_rights = bool(await frontier.store.read(crawl_state.statement, source))
    if reservation := await find_reservation(visitor.fetcher, robots, must_know=not visitor.has_rights):
        await frontier.store.write(crawl_state.set_reservation, source, reservation)
        if not visitor.has_rights:
            raise refusal(reservation)

    def reopen(connection: Connection) -> None:
        bury_dead(frontier.store.store, connection, frontier.run)
        queue.requeue_failed(connection, source)
        if not frontier.site.wayback:
            queue.requeue_recent(connection, source)
        terms = xxh3_64_hexdigest(
            f"{visitor.has_rights} {frontier.site.profile.exclude} {robots.text}".encode()
        )
        if frontier.site.profile.hosts or crawl_state.bookmark(connection, source, "terms") != terms:
            queue.requeue_barred(connection, source)
            crawl_state.set_bookmark(connection, source, "terms", terms)

    await frontier.store.write(reopen)
    return robots


def plan(frontier: Frontier, robots: Robots) -> list[Walk]:
    site, profile = frontier.site, frontier.site.profile
    if site.wayback:
        if profile.dates:
            return [Days(frontier, profile.dates)]
        hosts = dict.fromkeys(
            filter(None, [site.host, *(host_of(f"http://{host}") for host in profile.hosts)])
        )
        return [Wayback(frontier, host) for host in hosts]
    # Paged listings come first: they tell where the new articles end by what the queue already has.
    walks: list[Walk] = [Paged(frontier, f"listings[{n}]", each) for n, each in enumerate(profile.listings)]
    if profile.feeds:
        walks.append(Sitemaps(frontier, "feeds", map(site.address, profile.feeds), fresh=True))
    named = robots.sitemaps if profile.sitemaps is None else profile.sitemaps
    guessed = (
        profile.explores and profile.sitemaps is None and not any(map(site.own, map(site.address, named)))
    )
    urls = [site.address(path) for path in [*named, *["/sitemap.xml"] * guessed]]
    sitemaps = Sitemaps(frontier, "sitemaps", urls, guessed=guessed)
    if urls:
        walks.append(sitemaps)
    if profile.explores:
        walks.append(Exploring(frontier, sitemaps))
    if profile.dates:
        walks.append(Days(frontier, profile.dates))
    if profile.ids:
        walks.append(IdWalk(frontier, profile.ids, climbs=not walks and profile.ids.last is None))
    return walks


async def _backlog(frontier: Frontier) -> int:
    profile = frontier.site.profile
    waiting = await frontier.store.read(queue.count, frontier.scope, "queued")
    # A day's first page leads to those of its other sections.
    return waiting * (len(set(profile.article.sections.values())) or 1 if profile.article.split_at else 1)
