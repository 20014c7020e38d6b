"""Trying each part of a profile on a few pages, and drafting a profile for a site without one."""

import json
from collections import deque
from typing import Any

from rubrika.crawler.extract.selectors.drafting import draft_rules
from rubrika.crawler.findings import Checked, CheckedPage, Part
from rubrika.crawler.frontier import Frontier
from rubrika.crawler.site_crawl import admit, plan
from rubrika.crawler.visit import Visit
from rubrika.crawler.walks.exploring import Exploring
from rubrika.crawler.walks.ids import IdWalk
from rubrika.crawler.walks.sitemaps import Sitemaps
from rubrika.crawler.walks.walk import Walk
from rubrika.errors import RubrikaError

_ARTICLES_IN_ALL = 4
_TRIES_A_PART = 8


async def check_site(checked: Checked, frontier: Frontier) -> None:
    robots = await admit(frontier)
    found = f"{len(robots.sitemaps)} sitemaps named, {frontier.delay:g} s between requests"
    checked.parts.append(Part("robots.txt", found))
    walks = plan(frontier, robots)
    for walk in walks:
        await walk.start()
    walks += [walk.feeds for walk in walks if isinstance(walk, Exploring) and walk.feeds.urls]
    visits: list[Visit] = []
    wanted = max(1, _ARTICLES_IN_ALL // (sum(bool(walk.named) for walk in walks) or 1))
    seen: set[str] = set()
    for walk in walks:
        sampled = await _sample(walk, wanted, seen)
        checked.parts.append(Part(walk.name, _found(walk), [_checked(frontier, visit) for visit in sampled]))
        visits += sampled
    bodies = [visit.body for visit in visits if visit.articles and visit.body]
    if not bodies:
        reason = next((visit.reason for visit in visits if visit.reason), None)
        raise RubrikaError(f"no page gave an article ({reason})" if reason else "no listing names an article")
    if "://" in frontier.run.site:
        rules = draft_rules([(page.body, page.url, page.content_type) for page in bodies])
        checked.draft = _drafted(frontier, walks, rules, robots_name_them=bool(robots.sitemaps))


async def _sample(walk: Walk, wanted: int, seen: set[str]) -> list[Visit]:
    waiting = deque(await walk.examples())
    visits: list[Visit] = []
    while waiting and len(visits) < _TRIES_A_PART and sum(bool(visit.articles) for visit in visits) < wanted:
        page = waiting.popleft()
        if page.url not in seen:
            seen.add(page.url)
            visits.append(await walk.frontier.visitor.visit(page))
            waiting.extendleft(reversed(visits[-1].links if page.role == "day" else []))
    return visits


def _found(walk: Walk) -> str:
    if isinstance(walk, IdWalk):
        return "a few ids near the newest"
    if walk.name == "dates":
        return f"{walk.named:,} days"
    found = f"{walk.named:,} addresses that may be articles" if walk.read else "nothing"
    if isinstance(walk, Exploring):
        found = (
            f"{len(walk.feeds.urls)} feeds named"
            + "; its links are followed" * walk.frontier.visitor.follows_links
        )
    return found + (f" ({walk.problem})" if walk.problem else "")


def _checked(frontier: Frontier, visit: Visit) -> CheckedPage:
    links = [link for link in visit.links if visit.page.role == "day"]
    return CheckedPage(
        frontier.site.locate(visit.page.url),
        visit.articles,
        visit.reason or None,
        visit.missing,
        [(link.role == "day" and link.section) or link.key for link in links[:10]],
    )


def _drafted(frontier: Frontier, walks: list[Walk], rules: dict[str, Any], robots_name_them: bool) -> str:
    site = frontier.site
    top: dict[str, Any] = {"url": site.profile.url, "name": site.profile.name}
    listed = {
        walk.name: [url.removeprefix(site.origin) for url in filter(None, map(site.own, walk.urls))]
        for walk in walks
        if isinstance(walk, Sitemaps) and walk.named
    }
    # A profile that names no listing goes on following links, which a site without sitemaps needs.
    if "sitemaps" in listed and ("feeds" in listed or not robots_name_them):
        top |= {name: urls for name, urls in listed.items() if name == "feeds" or not robots_name_them}
    return f"{_toml(top)}\n[article]\n{_toml(rules)}"


def _toml(table: dict[str, Any]) -> str:
    """Strings and lists of them are written in TOML as in JSON."""
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
