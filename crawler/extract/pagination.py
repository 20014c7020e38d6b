"""Articles that go on over several pages: /a, then /a?page=2, /a/2/ or /a-2.html.

Such an address alone proves nothing, since /a-2.html may be the next day's story of the same name. The pages
must also link to each other as pages do, by a number, by "next page" or by `rel`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from turbohtml import Element

from rubrika.crawler.extract.addresses import PAGE_IN_QUERY, own_address, path_of, resolved
from rubrika.crawler.extract.page import Page, host
from rubrika.text.languages import CODES
from rubrika.text.phrases import bare, phrases

MAX_PAGES = 50

_IN_FOLDER = re.compile(r"(?<=[^/])/(?:(?:page|strana|seite)[/-]?)?(\d\d?)/?$")
_IN_NAME = re.compile(r"(?<=[^/])[-_,](?:(?:page|strana|seite|p)[-_]?)?(\d\d?)(?=(?:\.[a-z]{3,5})?/?$)")
_ENDS_IN_NUMBER = re.compile(r"\d(?<!\d\d\d)(?:\.[a-z]{3,5})?/?(?:[?&#]|$)")
_BARE_SCRIPT = re.compile(r"(?:.*/index\.(?:php|aspx?|jsp|cfm))?\?")
_LONGEST_LABEL = 60


@dataclass(frozen=True)
class _Place:
    """An address read as that of a numbered page."""

    article: str
    """The path of the article's first page."""
    number: int
    form: Literal["query", "folder", "name"]


def next_page(page: Page, first_urls: list[str], near: Element | None = None) -> str | None:
    """Where the article goes on, whose first page has these addresses. The link must be `near` it."""
    articles = {_trimmed(path_of(url)) for url in first_urls}
    articles |= {
        place.article for place in _places(first_urls[0]) if place.form == "query" and place.number < 2
    }
    here = next((place.number for place in _places(page.url) if place.article in articles), 0)
    # Drupal counts from 0, so its second page is ?page=1, and its link to ?page=2 says 3.
    numbers = [here + 1] if here else [1, 2]
    candidates = (near or page.tree).select(_to_pages(max(numbers)))
    found: dict[int, str] = {}
    for url, _ in _page_links(page, "next", {here + 1, here + 2} if here else {2}, candidates):
        for place in _places(url):
            if place.article in articles and place.number in numbers and _may_be_paged(page, place):
                found.setdefault(place.number, url)
    return found[min(found)] if found else None


def first_page(page: Page) -> str | None:
    """An earlier page of the article, if this is a further one."""
    for place in filter(partial(_may_be_paged, page), _places(page.url)):
        canonical = own_address(page)
        if place.number > 1 and _trimmed(path_of(canonical)) == place.article:
            return canonical
        for url, link in _page_links(
            page, "prev", {1, place.number - 1}, page.tree.select(_to_article(place))
        ):
            if _trimmed(path_of(url)) == place.article:
                # On ?page=1, a link named 1 may be the page's own.
                if place.number > 1 or _counts_from_zero(page, place):
                    return url
            elif any(_is_before(other, place, link) for other in _places(url)):
                return url
    return None


def _is_before(other: _Place, place: _Place, link: Element | None) -> bool:
    """Whether the link leads to an earlier page, which leads on to the first in its turn."""
    return (
        other.article == place.article
        and 0 < other.number < place.number
        and (place.form == "query" or (other.number > 1 and _says_page(link)))
    )


def _counts_from_zero(page: Page, place: _Place) -> bool:
    """Whether ?page=1 is the second page: no link to ?page=2 is then named 2 or stands alone as "next"."""
    later = [
        link
        for url, link in _page_links(page, "next", {2, 3}, page.tree.select(_to_pages(2)))
        if _Place(place.article, 2, "query") in _places(url)
    ]
    numbers = {_words_of(link) for link in later if link}
    return not later or ("3" in numbers and "2" not in numbers)


def _may_be_paged(page: Page, place: _Place) -> bool:
    # WordPress adds -2 to a post's slug when another has it.
    if place.form == "name" and page.is_wordpress:
        return False
    # In /index.php?page=5 the number picks a whole story.
    if _BARE_SCRIPT.fullmatch(place.article):
        return False
    return place.number > 1 or (place.number == 1 and place.form == "query")


def _page_links(
    page: Page, rel: str, numbers: set[int], candidates: list[Element]
) -> Iterator[tuple[str, Element | None]]:
    """The links on the site that say "next", "previous" or one of the numbers. None stands for a `link`."""
    site = host(page.url)
    links = [link for link in candidates if _is_page_link(link, rel, numbers)]
    for href, link in [(page.head_links.get(rel), None), *((link.attr("href"), link) for link in links)]:
        if (url := resolved(page.base_url, href)) and host(url) == site:
            yield url, link


@cache
def _to_pages(number: int) -> str:
    """Selects a few links, among which are those to the page of this number, counted from 1 or from 0."""
    forms = (f"$='{number}'", f"$='{number}/'", f"*='{number}.'", f"*='={number}'", f"*='page={number - 1}'")
    return f"a:is({', '.join(f'[href{form}]' for form in forms)})"


def _to_article(place: _Place) -> str:
    """Selects links among which are those to the article's pages: relative ones, and those with its name."""
    name = re.split(r"\.\w+$", place.article.partition("?")[0].rpartition("/")[2])[0]
    if not re.fullmatch(r"[\w-]+", name, re.A):
        return "a[href]"
    return f"a:is([href*='{name}'], [href^='?'], [href^='.'])"


def _is_page_link(link: Element, rel: str, numbers: set[int]) -> bool:
    """One that shows a headline leads to another article, whatever its `rel`."""
    if rel == "next" and not _ENDS_IN_NUMBER.search(link.attr("href") or ""):
        return False
    if len(label := link.text.strip()) > _LONGEST_LABEL:
        return False
    if (words := _words_of(link)).isdecimal():
        says_so = int(words) in numbers
    elif words:
        says_so = phrases(f"{rel}_page", *CODES).fullmatch(words) is not None
    else:
        # An arrow that points back may lead to the section.
        says_so = (bool(label) and rel == "next") or rel in (link.attr("rel") or "")
    if rel == "next" and not words.isdecimal() and (query := PAGE_IN_QUERY.search(link.attr("href") or "")):
        says_so |= int(query[1]) > 1  # ?page=2 says it itself
    return says_so and not link.closest("[id*=comment i]:not(:has(h1))")


def _words_of(link: Element) -> str:
    """`2` for "Page 2", and `next` for "Next page »"."""
    return bare(phrases("page", *CODES).sub("", link.text))


def _says_page(link: Element | None) -> bool:
    return bool(link and (bare(link.text).isdecimal() or phrases("page", *CODES).search(link.text)))


def _places(url: str) -> Iterator[_Place]:
    """The ways to read the address as a numbered page."""
    whole = path_of(url)
    if not _ENDS_IN_NUMBER.search(whole):
        return
    if found := PAGE_IN_QUERY.search(whole):
        yield _Place(_trimmed(whole[: found.start()] + whole[found.end() :]), int(found[1]), "query")
    path, mark, query = whole.partition("?")
    if found := _IN_FOLDER.search(path):
        yield _Place(_trimmed(path[: found.start()] + mark + query), int(found[1]), "folder")
    if found := _IN_NAME.search(path):
        first = path[: found.start()] + path[found.end() :]
        yield _Place(_trimmed(first + mark + query), int(found[1]), "name")


def _trimmed(whole: str) -> str:
    path, _, query = whole.partition("?")
    return f"{path.rstrip('/')}?{query.rstrip('&')}"
