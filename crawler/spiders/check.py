"""The spider for `check`: tries each part of a profile on a few pages, and drafts a profile for a URL."""

import json
from collections import deque
from typing import Any

from rubrika.crawler.extract.selectors.drafting import draft_rules
from rubrika.crawler.findings import Checked, CheckedPage, Part
from rubrika.crawler.items import PageItem
from rubrika.crawler.site import Site
from rubrika.crawler.spiders.base import DiscoverySpider
from rubrika.crawler.spiders.categories import CategorySpider
from rubrika.crawler.spiders.ids import IdSpider
from rubrika.crawler.spiders.links import FrontPageSpider, LinkSpider
from rubrika.crawler.spiders.site import SiteSpider
from rubrika.crawler.spiders.sitemaps import SitemapSpider
from rubrika.errors import RubrikaError

_ARTICLES_IN_ALL = 4
_TRIES_A_PART = 8


class CheckSpider(SiteSpider):
    """Fetches a few of the pages that each spider has found, in place of them all."""

    name = "check"
    uses_api = False
    checked: Checked

    async def collect(self) -> None:
        crawl, checked = self.crawl, self.checked
        found = f"{len(self.robots.sitemaps)} sitemaps named, {crawl.delay:g} s between requests"
        checked.parts.append(Part("robots.txt", found))
        spiders = list(filter(_has_run, self.spiders))
        items: list[PageItem] = []
        wanted = max(1, _ARTICLES_IN_ALL // (sum(bool(spider.named) for spider in spiders) or 1))
        seen: set[str] = set()
        for spider in spiders:
            sampled = await self._sample(spider, wanted, seen)
            pages = [_checked(crawl.site, item) for item in sampled]
            checked.parts.append(Part(spider.name, _found(spider), pages))
            items += sampled
        bodies = [item.body for item in items if item.articles and item.body]
        if not bodies:
            reason = next((item.reason for item in items if item.reason), None)
            raise RubrikaError(
                f"no page gave an article ({reason})" if reason else "no listing names an article"
            )
        if "://" in crawl.run.site:
            rules = draft_rules([(page.body, page.url, page.content_type) for page in bodies])
            checked.draft = _drafted(crawl.site, spiders, rules, robots_name_them=bool(self.robots.sitemaps))

    async def _sample(self, spider: DiscoverySpider, wanted: int, seen: set[str]) -> list[PageItem]:
        waiting = deque(await spider.examples())
        items: list[PageItem] = []
        while waiting and len(items) < _TRIES_A_PART and sum(bool(item.articles) for item in items) < wanted:
            page = waiting.popleft()
            if page.url not in seen:
                seen.add(page.url)
                items.append(await self.visit(page))
                waiting.extendleft(reversed(items[-1].links if page.role == "day" else []))
        return items


def _has_run(spider: DiscoverySpider) -> bool:
    if isinstance(spider, SitemapSpider):
        return bool(spider.urls)
    if isinstance(spider, CategorySpider):
        return False
    return not isinstance(spider, LinkSpider) or spider.crawl.follows_links


def _found(spider: DiscoverySpider) -> str:
    if isinstance(spider, IdSpider):
        return "a few ids near the newest"
    if spider.name == "dates":
        return f"{spider.named:,} days"
    found = f"{spider.named:,} addresses that may be articles" if spider.read else "nothing"
    if isinstance(spider, FrontPageSpider):
        found = f"{len(spider.feeds.urls)} feeds named"
    return found + (f" ({spider.problem})" if spider.problem else "")


def _checked(site: Site, item: PageItem) -> CheckedPage:
    links = [link for link in item.links if item.page.role == "day"]
    return CheckedPage(
        site.locate(item.page.url),
        item.articles,
        item.reason or None,
        item.missing,
        [(link.role == "day" and link.section) or link.key for link in links[:10]],
    )


def _drafted(
    site: Site, spiders: list[DiscoverySpider], rules: dict[str, Any], robots_name_them: bool
) -> str:
    top: dict[str, Any] = {"url": site.profile.url, "name": site.profile.name}
    listed = {
        spider.name: [url.removeprefix(site.origin) for url in filter(None, map(site.own, spider.urls))]
        for spider in spiders
        if isinstance(spider, SitemapSpider) and spider.named
    }
    # A profile that names no listing goes on following links, which a site without sitemaps needs.
    if "sitemaps" in listed and ("feeds" in listed or not robots_name_them):
        top |= {name: urls for name, urls in listed.items() if name == "feeds" or not robots_name_them}
    return f"{_toml(top)}\n[article]\n{_toml(rules)}"


def _toml(table: dict[str, Any]) -> str:
    """Strings and lists of them are written in TOML as in JSON."""
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
