"""From a page to its articles, or to the reason why it has none."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from rubrika.crawler.extract.addresses import links, own_address, path_of
from rubrika.crawler.extract.fields import Fields, check_script, without_leaks
from rubrika.crawler.extract.generic.published import day_in_address
from rubrika.crawler.extract.multistory.menu import Menu
from rubrika.crawler.extract.multistory.splitter import page_lines, split_stories
from rubrika.crawler.extract.page import Page, Rejection
from rubrika.crawler.page_rules import PageRules
from rubrika.storage.articles.record import Article
from rubrika.text.detection import detect_language

TDM_RESERVED = "text and data mining is reserved"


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
    updated_at: datetime | None = None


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
    has_rights: bool = False,
) -> Extracted:
    """The articles of the page fetched from `url`. A bad page is rejected, and never raises.

    `follow` selects the links to return, `section` is the one under which the page was found, and
    `has_rights` says that the user may mine a page that reserves it.
    """
    result = Extracted()
    try:
        page = Page(body, url, content_type, rules.encoding)
        if follow:
            result.links = links(page, follow)
        if not has_rights and _is_reserved(page, headers):
            raise Rejection(TDM_RESERVED)
        if rules.split_at:
            menu = Menu(page, rules.sections)
            result.sections = menu.links
            result.articles = _stories(page, menu, rules.split_at, rules, source, section)
        else:
            fields = Fields(page, rules)
            result.missing = fields.missing
            result.articles = [fields.article(source, section)]
            result.updated_at = fields.updated_at
    except Rejection as reason:
        result.rejected = str(reason)
    except Exception as error:
        # One page in millions must not end a night's crawl or an import.
        logging.getLogger("rubrika.extract").debug("could not read %s", url, exc_info=True)
        result.rejected = f"unreadable page ({type(error).__name__})"
    return result


def _is_reserved(page: Page, headers: Mapping[str, str]) -> bool:
    tag = page.tree.select_one("meta[name=tdm-reservation i][content]")
    header = next((value for name, value in headers.items() if name.lower() == "tdm-reservation"), "")
    return "1" in (header.strip(), tag and (tag.attr("content") or "").strip())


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
