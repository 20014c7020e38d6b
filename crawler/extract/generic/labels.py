"""The publisher's keywords and section, on a page that no profile describes."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import takewhile
from typing import Any
from urllib.parse import unquote, urlsplit

from rubrika.crawler.extract.page import Page, host
from rubrika.crawler.extract.wording import bare, squeezed, wording

_LONGEST = 60


def find_keywords(page: Page) -> list[str]:
    """From the first place that has any. `meta keywords` is last: some sites have one list for every page."""
    sites = page.site_names
    for values in _keyword_lists(page):
        parts = (part for name in _names(values) for part in re.split("[,،;、]", name))
        if keywords := [
            k for part in parts if (k := part.strip(" #")) and len(k) <= _LONGEST and bare(k) not in sites
        ]:
            return keywords
    return []


def find_sections(page: Page, language: str | None) -> list[str]:
    """The names that the page gives its section, the surest first."""
    named = [
        *page.metas.get("article:section", ()),
        *page.declared("articleSection"),
        page.meta("articlesection", "parsely-section", "section", "category"),
        *(link.text for link in page.tree.select("a[rel~=category]")[:1]),
        *_breadcrumbs(page),
    ]
    return _real_sections(_names(named), page, language)


def section_in_address(page: Page, language: str | None) -> list[str]:
    """`sport` in /sport/a-story and in /en/news/sport/2019/a-story."""
    if not host(page.url):
        return []
    folders = unquote(urlsplit(page.url).path).strip("/").split("/")[:-1]
    undated = takewhile(lambda folder: not folder.isdigit(), folders[:3])
    words = (folder for folder in undated if re.fullmatch(r"[^\W\d_]{3,}(?:[-_][^\W\d_]+)?", folder))
    return _real_sections(words, page, language)[:1]


def _keyword_lists(page: Page) -> Iterator[Iterable[Any]]:
    yield page.metas.get("article:tag", ())
    yield page.declared("keywords")
    yield page.metas.get("news_keywords", ())
    yield (link.text for link in page.tree.select("a[rel~=tag]:not([rel~=category], aside *, nav *)"))
    yield page.metas.get("keywords", ())


def _breadcrumbs(page: Page) -> list[Any]:
    """Without the first, which is the front page."""
    for thing in page.linked_data:
        if thing.get("@type") == "BreadcrumbList" and isinstance(
            crumbs := thing.get("itemListElement"), list
        ):
            return [
                c.get("name") or c.get("item")
                for c in crumbs[1 : max(2, len(crumbs) - 1)]
                if isinstance(c, dict)
            ]
    return [link.text for link in page.tree.select("[class*=breadcrumb i] a")[1:3]]


def _names(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(name := value.get("name") if isinstance(value, dict) else value, str):
            yield squeezed(unescape(name))


def _real_sections(names: Iterable[str], page: Page, language: str | None) -> list[str]:
    general, sites = wording("no_section", language), page.site_names
    return [
        name
        for name in names
        if 0 < len(name) <= _LONGEST
        and name.count(" ") < 4
        and not general.fullmatch(name)
        and bare(name) not in sites
    ]
