"""Telling an article from a front page, a section, an archive or a login page."""

import re
from urllib.parse import urlsplit

from turbohtml import Element, Node

from rubrika.crawler.extract.addresses import AddressKind, address_kind, own_address, path_of, resolved
from rubrika.crawler.extract.generic.body import Outline
from rubrika.crawler.extract.page import Page, host, is_article
from rubrika.text.markup.lines import HEADINGS, holder_of, is_under
from rubrika.text.markup.prose import is_linked_headline, is_timestamp
from rubrika.text.phrases import bare, squeezed

LISTING = "a listing, not an article"
SERVICE_PAGE = "a service page, not an article"

# The classes that WordPress and SPIP give the `body`.
_WORDPRESS_LISTINGS = frozenset(["archive", "blog", "home", "search-results", "search-no-results"])
_WORDPRESS_SERVICES = frozenset(["attachment", "single-attachment", "single-product", "login"])
_SPIP_LISTINGS = frozenset(["page_rubrique", "page_mot", "page_auteur", "page_sommaire", "page_plan"])

_YEAR_ARCHIVE = re.compile(r"/(?:archives?|blog|news|posts)/((?:19|20)\d\d)(?:/|\.html)$")
"""The number may be a post's id, so the page has to be fetched."""
_ENTRY = "article, .hentry, .h-entry, .post"
_LINKED_HEADINGS = ":is(h2, h3):is(:has(a), a *):not(aside *, nav *, footer *)"

_LEAST_TEASERS = 3
_LEAST_HEADLINES = 6
# Sizes are in characters.
_LONGEST_TEASER = 400
_LONGEST_INTRODUCTION = 600
"""The most that a listing is taken to say about itself."""
_LEAST_BRIEF = 250
_LEAST_OWN_TEXT = 150


def declared_otherwise(page: Page) -> str | None:
    """Why a page that no profile describes is no article, by its address or by what its software says."""
    classes = page.body_classes
    if page.is_wordpress and classes & _WORDPRESS_SERVICES:
        return SERVICE_PAGE
    if page.is_wordpress and any(name.startswith("page-id-") for name in classes):
        return None if any(map(is_article, page.linked_data)) else SERVICE_PAGE
    if page.declares_article or page.is_wordpress_post:
        return None
    if any(thing.get("@type") in ("CollectionPage", "SearchResultsPage") for thing in page.linked_data):
        return LISTING
    year = _YEAR_ARCHIVE.search(page.url)
    kind = "date" if year and (year[1] in page.title_tag or "/archive" in year[0]) else _own_kind(page)
    return kind and (SERVICE_PAGE if kind == "useless" else LISTING)


def is_declared_listing(page: Page) -> bool:
    """So surely that it holds even where a profile's selectors find text. A day's page may be an article."""
    if page.is_wordpress_post:
        return False
    if page.body_classes & (_WORDPRESS_LISTINGS if page.is_wordpress else _SPIP_LISTINGS):
        return True
    return _own_kind(page) in ("category", "tag", "author", "index") and not page.declares_article


def _own_kind(page: Page) -> AddressKind | None:
    return address_kind(own_address(page)) if host(page.url) else None


def is_listing(page: Page, outline: Outline, heading: Element | None) -> bool:
    """By what it shows."""
    if _shows_another_page(page, outline, heading) or _is_all_excerpts(page, outline):
        return True
    teasers = [outline.weights[n] for n in outline.teasers if n in outline.body]
    own = sum(outline.weights[outline.body.start : outline.body.stop])
    if len(teasers) >= _LEAST_TEASERS:
        own -= sum(teasers)
        # An article can be a list of links, each with a remark, but not at a teaser's length throughout.
        has_remarks = page.declares_article and (own > _LEAST_OWN_TEXT or max(teasers) > _LONGEST_TEASER)
        if sum(teasers) > 2 * own and not has_remarks:
            return True
    if page.declares_article or own > _LONGEST_INTRODUCTION:
        return False
    address = urlsplit(page.url)
    is_front = not address.path.strip("/") and not address.query
    if len(outline.core) > 1 and own > _LEAST_BRIEF and not is_front:
        return False
    # A brief may have any number of headlines beside it, but not in one box with its own.
    box = page.tree if is_front or not own else _box_of_text(outline)
    inside = set(box.iter_elements(include_self=True))
    shown = sum(is_linked_headline(line) and line.block in inside for line in outline.lines)
    headings = [h for h in box.select(_LINKED_HEADINGS) if not is_timestamp(squeezed(h.text))]
    return max(shown, len(headings)) >= _LEAST_HEADLINES


def _shows_another_page(page: Page, outline: Outline, heading: Element | None) -> bool:
    """Whether the text is an entry whose headline leads to its own page, as in a list of whole posts."""
    entry = outline.lines[outline.core[0]].block.closest(_ENTRY) if outline.core else None
    while entry and not (first := entry.select_one("h1, h2, h3")):
        entry = entry.parent.closest(_ENTRY) if isinstance(entry.parent, Element) else None
    if not entry or not first or page.declares_article:
        return False
    if heading and heading != first and is_under(heading, entry):
        return False
    link, text = first.select_one("a[href]") or first.closest("a[href]"), squeezed(first.text)
    target = link and resolved(page.base_url, link.attr("href"))
    if not link or not target or host(target) != host(page.url) or is_timestamp(text):
        return False
    own = {path_of(url).removesuffix("index.html").rstrip("/") for url in (page.url, own_address(page))}
    return (
        path_of(target).removesuffix("index.html").rstrip("/") not in own
        and not address_kind(target)
        and bare(link.text) == bare(text)
        and not any(bare(text) in bare(title) for title in (page.title_tag, *page.titles))
        and first not in outline.lines[outline.core[0]].block.following
    )


def _is_all_excerpts(page: Page, outline: Outline) -> bool:
    """Whether nearly all the text stands under headings that lead to other pages of the site."""
    if page.declares_article:
        return False
    own = excerpts = 0.0
    targets: list[str] = []
    in_excerpt = False
    for n in range(outline.headline + 1, outline.body.stop):
        line = outline.lines[n]
        if line.block.tag in HEADINGS:
            link = line.runs[-1].closest("a[href]") if is_linked_headline(line) else None
            target = link and resolved(page.base_url, link.attr("href"))
            if in_excerpt := bool(target and host(target) == host(page.url) and not address_kind(target)):
                targets.append(path_of(target or ""))
        elif in_excerpt:
            excerpts += outline.weights[n]
        else:
            own += outline.weights[n]
    folder = path_of(page.url).rstrip("/") + "/"
    is_their_folder = all(target.startswith(folder) and target != folder for target in targets)
    return own < min(_LEAST_BRIEF, excerpts / 4) and (len(targets) >= _LEAST_TEASERS or is_their_folder)


def _box_of_text(outline: Outline) -> Node:
    box = holder_of([outline.lines[n].block for n in (outline.headline, outline.core[0]) if n >= 0])
    return box.parent if isinstance(box, Element) and box.tag in ("p", "header") and box.parent else box
