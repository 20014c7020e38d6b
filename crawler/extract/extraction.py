"""From a page to its articles, or to the reason why it has none."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rubrika.crawler.extract.addresses import day_in_address, links, own_address, path_of
from rubrika.crawler.extract.fields import FURTHER_PAGE, Fields, check_script, without_leaks
from rubrika.crawler.extract.generic.listings import LISTING, SERVICE_PAGE
from rubrika.crawler.extract.multistory import Menu, page_lines, split_stories
from rubrika.crawler.extract.page import Page, Rejection
from rubrika.crawler.page_rules import PageRules
from rubrika.crawler.reservations import page_reservation
from rubrika.storage.articles.record import Article
from rubrika.text.detection import detect_language
from rubrika.text.markup.lines import NestingError

TDM_RESERVED = "text and data mining is reserved"
NOT_ARTICLES = frozenset([LISTING, SERVICE_PAGE, FURTHER_PAGE])
"""The reasons for which a healthy site's pages are rejected."""


@dataclass
class Extracted:
    articles: list[Article] = field(default_factory=list)
    rejected: str | None = None
    """Why there are no articles. It starts with `no` and a field's name where that field was not found."""
    missing: list[str] = field(default_factory=list)
    """The fields for which the profile has a selector that found nothing."""
    links: list[str] = field(default_factory=list)
    sections: dict[str, str] = field(default_factory=dict)
    """On a page of many articles, the address of each section in the menu, and its name."""
    next_page: str | None = None
    """Where the article goes on. Fetch it, add it to `further`, and extract again."""
    first_page: str | None = None
    """On a further page of an article, an earlier one."""
    further_pages: list[str] = field(default_factory=list)
    """Those of `further` that are part of the article."""


def extract_page(
    body: bytes,
    url: str,
    content_type: str | None,
    headers: Mapping[str, str],
    rules: PageRules,
    source: str,
    *,
    follow: str | None = None,
    section: str | None = None,
    keywords: Sequence[str] = (),
    further: Sequence[tuple[str, bytes]] = (),
    has_rights: bool = False,
) -> Extracted:
    """The articles of the page fetched from `url`. A bad page is rejected, and never raises.

    `follow` selects the links to return, `section` and `keywords` are those under which a listing or feed
    named the page, `further` has the address and body of each of the article's later pages, and `has_rights`
    says that the user may mine a page that reserves it.
    """
    result = Extracted()
    try:
        page = Page(body, url, content_type, rules.encoding)
        if follow:
            result.links = links(page, follow)
        _unreserved(page, headers, has_rights)
        if rules.split_at:
            menu = Menu(page, rules.sections)
            result.sections = menu.links
            result.articles = _stories(page, menu, rules.split_at, rules, source, section)
        else:
            fields = Fields(page, rules)
            result.missing = fields.missing
            result.first_page = fields.first_page
            later = (Page(data, address, content_type, rules.encoding) for address, data in further)
            later = (_unreserved(other, {}, has_rights) for other in later)
            result.articles = [fields.article(source, section, keywords, later)]
            result.next_page, result.further_pages = fields.next_page, fields.further_pages
            if own := set(map(path_of, result.further_pages)):
                result.links = [link for link in result.links if path_of(link) not in own]
    except (Rejection, NestingError) as reason:
        result.rejected = str(reason)
    except Exception as error:
        # One page in millions must not end a night's crawl or an import.
        logging.getLogger("rubrika.extract").debug("could not read %s", url, exc_info=True)
        result.rejected = f"unreadable page ({type(error).__name__})"
    return result


def _unreserved(page: Page, headers: Mapping[str, str], has_rights: bool) -> Page:
    if not has_rights and page_reservation(headers, page.metas):
        raise Rejection(TDM_RESERVED)
    return page


def _stories(
    page: Page, menu: Menu, marker: str, rules: PageRules, source: str, reached_as: str | None
) -> list[Article]:
    if rules.remove:
        page.tree.remove(rules.remove)
    lines = page_lines(page, marker)
    whole = " ".join(line.text for line in lines)
    check_script(whole, rules.language)
    language = rules.language or detect_language(whole, page.locale)
    stories = split_stories(lines, marker, menu, language)
    if not stories:
        raise Rejection("no text")
    address, section = own_address(page), menu.own_section(lines, reached_as)
    day = day_in_address(page.url, rules.date_pattern)
    return [
        Article(
            source=source,
            external_id=f"{path_of(page.url)}#{position}",
            url=address,
            title=" ".join(line.text for line in story.headline) or None,
            text="\n".join(without_leaks([line.text for line in story.body], rules)),
            language=language,
            section=section,
            published_on=day,
        )
        for position, story in enumerate(stories, 1)
    ]
