"""Articles that go on over several pages: /a, then /a?page=2, /a/2/ or /a-2.html.

Such an address alone proves nothing, since /a-2.html may be the next day's story of the same name. The pages
must also link to each other as pages do, by a number, by "next page" or by `rel`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from turbohtml import Element

from rubrika.crawler.extract.addresses import own_address, path_of, resolved
from rubrika.crawler.extract.page import Page, host
from rubrika.text.languages import CODES
from rubrika.text.phrases import bare, phrases

MAX_PAGES = 50

_IN_QUERY = re.compile(
    r"(?<=[?&])(?:page|pg|pagina|seite|strana|stranka|str|pageno|paged)=(\d\d?)(?:&|$)", re.I
)
_IN_FOLDER = re.compile(r"(?<=[^/])/(?:(?:page|strana|seite)[/-]?)?(\d\d?)/?$")
_IN_NAME = re.compile(r"(?<=[^/])[-_,](?:(?:page|strana|seite|p)[-_]?)?(\d\d?)(?=(?:\.[a-z]{3,5})?/?$)")
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class _Place:
    article: str
    """The path of the article's first page."""
    number: int = 0
    """As in the address; 0 where it has none."""
    form: Literal["query", "folder", "name", ""] = ""


def next_page(page: Page, first_urls: list[str]) -> str | None:
    """Where the article goes on, whose first page has these addresses."""
    articles = {_trimmed(path_of(url)) for url in first_urls}
    articles |= {
        place.article for place in _places(first_urls[0]) if place.form == "query" and place.number < 2
    }
    here = next((place.number for place in _places(page.url) if place.article in articles), 0)
    # Drupal counts from 0, so its second page is ?page=1.
    numbers = [here + 1] if here else [2, 1]
    ends = ", ".join(f"[href$='{n}'], [href$='{n}/'], [href*='{n}.'], [href*='={n}']" for n in numbers)
    candidates = [link for link in page.tree.select(f"a:is({ends})") if _numbered(link.attr("href") or "")]
    found: dict[int, str] = {}
    for url, link in _resolved(page, candidates, "next"):
        for place in _places(url):
            if place.article in articles and place.number in numbers and _may_be_paged(page, place):
                labels = {2} if place.number == 1 else {place.number, place.number + bool(here)}
                if _is_page_link(link, labels, "next") and (place.number > 1 or place.form == "query"):
                    found.setdefault(place.number, url)
    return found[min(found)] if found else None


def first_page(page: Page) -> str | None:
    """Where the article begins, if this is a further page of it."""
    for place in _places(page.url):
        if not (place.number > 1 or (place.number and place.form == "query")) or not _may_be_paged(
            page, place
        ):
            continue
        canonical = own_address(page)
        if place.number > 1 and _trimmed(path_of(canonical)) == place.article:
            return canonical
        for url, link in _resolved(page, page.tree.select("a[href]"), "prev"):
            if _trimmed(path_of(url)) == place.article:
                # On ?page=1, a link named 1 may be the page's own.
                if _is_page_link(link, {1}, "prev") and (place.number > 1 or _names_page_two(page, place)):
                    return url
            elif place.number > 1 and any(_is_before(other, place, link) for other in _places(url)):
                return url
    return None


def _is_before(other: _Place, place: _Place, link: Element | None) -> bool:
    """Whether the link leads to an earlier page, which leads on to the first in its turn."""
    return (
        other.article == place.article
        and 0 < other.number < place.number
        and (place.form == "query" or (other.number > 1 and _says_page(link)))
        and _is_page_link(link, {other.number}, "prev")
    )


def _names_page_two(page: Page, place: _Place) -> bool:
    """Whether ?page=1 is the second page: ?page=2 is then named 3, or there is none."""
    return not any(
        _Place(place.article, 2, "query") in _places(url) and link and bare(link.text).endswith("2")
        for url, link in _resolved(page, page.tree.select("a[href*='=2']"), "next")
    )


def _may_be_paged(page: Page, place: _Place) -> bool:
    """WordPress adds -2 to a post's slug when another has it."""
    return not (place.form == "name" and page.is_wordpress)


def _is_page_link(link: Element | None, numbers: set[int], direction: str) -> bool:
    """None stands for a `link` element. A link that shows a headline leads to another article."""
    if link is None:
        return True
    label = link.text.strip()
    if len(label) > _LONGEST_LABEL or link.closest("[id*=comment i]:not(:has(h1))"):
        return False
    words = bare(phrases("page", *CODES).sub("", label))
    if words.isdecimal():
        return int(words) in numbers
    if not words:
        return bool(label) or direction in (link.attr("rel") or "")
    return phrases(f"{direction}_page", *CODES).fullmatch(words) is not None


def _says_page(link: Element | None) -> bool:
    return bool(link and (bare(link.text).isdecimal() or phrases("page", *CODES).search(link.text)))


def _resolved(page: Page, links: list[Element], rel: str) -> Iterator[tuple[str, Element | None]]:
    site = host(page.url)
    for href, link in [(page.head_links.get(rel), None), *((link.attr("href"), link) for link in links)]:
        if (url := resolved(page.base_url, href)) and host(url) == site:
            yield url, link


def _numbered(href: str) -> bool:
    href = href.partition("#")[0]
    return bool(re.search(r"(?<!\d)\d\d?(?:\.[a-z]{3,5})?/?(?:\?|&|$)", href[-200:]))


def _places(url: str) -> Iterator[_Place]:
    """The ways to read the address as a numbered page."""
    whole = path_of(url)
    if found := _IN_QUERY.search(whole):
        yield _Place(_trimmed(whole[: found.start()] + whole[found.end() :]), int(found[1]), "query")
    path, mark, query = whole.partition("?")
    if found := _IN_FOLDER.search(path):
        yield _Place(_trimmed(path[: found.start()] + mark + query), int(found[1]), "folder")
    if found := _IN_NAME.search(path):
        first = path[: found.start()] + path[found.end() :]
        yield _Place(_trimmed(first + mark + query), int(found[1]), "name")


def _trimmed(path: str) -> str:
    parts = urlsplit(f"//host{path}")
    return f"{parts.path.rstrip('/')}?{parts.query.rstrip('&')}"
