"""Telling a front page, a section or an archive from an article."""

from urllib.parse import urlsplit

from turbohtml import Element, Node

from rubrika.crawler.extract.generic.body import Outline
from rubrika.crawler.extract.lines import holder_of
from rubrika.crawler.extract.page import Page, is_article
from rubrika.crawler.extract.prose import is_linked_headline

_LINKED_HEADINGS = ":is(h2, h3):is(:has(a), a *):not(aside *, nav *, footer *)"
_INTRODUCTION = 600
"""The most characters that a listing is taken to say about itself."""


def is_listing(page: Page, outline: Outline) -> bool:
    """`og:type` is no guide: many templates call every page an article."""
    declared = sum(map(is_article, page.linked_data))
    if not 0 < declared < 4 and any(
        t.get("@type") in ("CollectionPage", "SearchResultsPage") for t in page.linked_data
    ):
        return True
    teasers = [outline.weights[n] for n in outline.body if n in outline.teasers]
    own = sum(outline.weights[n] for n in outline.body) - (sum(teasers) if len(teasers) >= 3 else 0)
    dated = 0 < declared < 4 or page.meta("article:published_time")
    # An article can be a list of links, each with a remark, but not at a teaser's length throughout.
    if len(teasers) >= 3 and sum(teasers) > 2 * own and not (dated and (own > 150 or max(teasers) > 400)):
        return True
    address = urlsplit(page.url)
    is_front = not address.path.strip("/") and not address.query
    if dated or own > _INTRODUCTION or (len(outline.core) > 1 and own > 250 and not is_front):
        return False
    # A brief may have any number of headlines beside it, but not in one box with its own.
    box = page.tree if is_front or not own else _box_of_text(outline)
    inside = set(box.iter_elements(include_self=True))
    shown = sum(is_linked_headline(line) and line.block in inside for line in outline.lines)
    return max(shown, len(box.select(_LINKED_HEADINGS))) >= 6


def _box_of_text(outline: Outline) -> Node:
    box = holder_of([outline.lines[n].block for n in (outline.headline, outline.core[0]) if n >= 0])
    return box.parent if isinstance(box, Element) and box.tag in ("p", "header") and box.parent else box
