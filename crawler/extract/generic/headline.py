"""Finding an article's headline on a page that no profile describes."""

import re
from collections.abc import Iterator

from turbohtml import Element

from rubrika.crawler.extract.addresses import path_of, resolved
from rubrika.crawler.extract.page import Page
from rubrika.text.markup.lines import text_lines
from rubrika.text.phrases import bare, squeezed

_SEPARATOR = re.compile(r" (?:[-–—·•»/*]{1,2}|::) |\s?[|｜ㅣ：]\s?")
_CANDIDATES = ("h1, [itemprop~=headline]:not(meta)", "h2, h3, [class*=title i], [class*=headline i]")
_LOGO = "[class*=site-title], [class*=site-name], [class*=logo i], [id*=logo i]"

# Sizes are in characters.
_LEAST_SENTENCE = 20
_LONGEST_HEADLINE = 400
_ADDED_TO_A_NAME = 8
"""As "Online" or ".com" is to a site's."""
_LEAST_CUT = 69
"""A cut at 70 may fall after a space."""
_MOST_CANDIDATES = 60
# A candidate's score is its likeness to the titles, from 0 to 1, plus a bonus for its tag.
_LEAST_SCORE = 0.35
_SURE_SCORE = 0.7
_BONUS_OF_LONG_H1 = 0.4
_BONUS_OF_SHORT_H1 = 0.2
_BONUS_OF_OTHERS = -0.2


def find_heading(page: Page) -> Element | None:
    """The element that shows the headline: not the logo nor a teaser, but one that agrees with the titles."""
    titles = [*page.titles, page.title_tag]
    sites = page.site_names
    sites.update(_names_in_masthead(page))
    long = [
        (h1, text) for h1 in page.h1s[:_MOST_CANDIDATES] if len(text := squeezed(h1.text)) > _LEAST_SENTENCE
    ]
    agreeing = [h1 for h1, text in long if any(text in title for title in titles) and bare(text) not in sites]
    if len(agreeing) == 1:
        return agreeing[0]
    vocabularies = [_trigrams(_without_site(title, "", sites)) for title in set(titles) if title]
    best, best_score = None, _LEAST_SCORE
    for css in _CANDIDATES:
        for element in page.tree.select(css)[:_MOST_CANDIDATES]:
            text = squeezed(element.text)
            if not 2 < len(text) < _LONGEST_HEADLINE or element.tag in ("body", "html"):
                continue
            own = _trigrams(text)
            score = max((2 * len(own & other) / (len(own) + len(other)) for other in vocabularies), default=0)
            if element.tag != "h1":
                score += _BONUS_OF_OTHERS
            else:
                # A sentence in an h1 is a headline even where the titles say something else.
                is_long = len(text) > _LEAST_SENTENCE or not vocabularies
                score += _BONUS_OF_LONG_H1 if is_long else _BONUS_OF_SHORT_H1
            if score > best_score and bare(text) not in sites:
                best, best_score = element, score
        if best_score > _SURE_SCORE:
            break
    return best


def _names_in_masthead(page: Page) -> Iterator[str]:
    """The site's name, where the page's first `h1` shows it and not the headline."""
    h1 = page.h1s[0] if page.h1s else None
    if not h1 or h1.closest("article") or not (name := bare(h1.text[:_LONGEST_HEADLINE])):
        return
    parts = [bare(part) for part in _SEPARATOR.split(page.title_tag)]
    link = h1.select_one("a[href]") or h1.closest("a[href]")
    target = link and resolved(page.base_url, link.attr("href") or "/")
    if h1.matches(_LOGO) or (target and path_of(target) == "/" != path_of(page.url)):
        yield name
    elif len(parts) > 1 and name in (parts[0], parts[-1]) and name not in map(bare, page.titles):
        masthead = h1.closest("header, #header, .header, [role=banner]")
        rest = bare(page.title_tag).replace(name, "", 1)
        others = page.tree.select(", ".join(_CANDIDATES))[:_MOST_CANDIDATES]
        # The rest of the title may as well be the site's name, shown above the headline or in the footer.
        below = others[others.index(h1) + 1 :] if h1 in others else []
        shows_rest = any(
            bare(e.text[:_LONGEST_HEADLINE]) == rest and not e.closest("footer, aside") for e in below
        )
        if masthead and not masthead.closest("main") and (shows_rest or name == parts[-1]):
            yield name


def find_title(page: Page, heading: Element | None) -> str | None:
    """Of the titles that the publisher declares, the one with least added: no site name and no kicker."""
    shown = " ".join(text_lines(heading)) if heading else ""
    sites = page.site_names
    titles = [_without_site(title, shown, sites) for title in page.titles]
    titles = [title for title in titles if bare(title) not in sites and not _is_cut(title, [shown, *titles])]
    if not titles:
        return shown or _without_site(page.title_tag, shown, sites) or None
    title = min(reversed(titles), key=len)
    lost_its_quotes = bare(shown) == bare(title) and shown.count('"') > title.count('"')
    # A template that reads the title as Markdown takes "1. " for a list.
    lost_its_number = re.sub(r"^\d+\. ", "", shown) == title
    return shown if shown not in titles and (lost_its_quotes or lost_its_number) else title


def _without_site(title: str, shown: str, sites: set[str]) -> str:
    def is_site(part: str) -> bool:
        name = bare(part)
        return any(
            name in site or (site in name and len(name) < len(site) + _ADDED_TO_A_NAME) for site in sites
        )

    if bare(title) == bare(shown):
        return title
    marks = list(_SEPARATOR.finditer(title))
    for mark in marks:
        before, after = title[: mark.start()], title[mark.end() :]
        if bare(before) == bare(shown) or is_site(after):
            return before
        if bare(after) == bare(shown) or is_site(before):
            return after
    if marks and "|" in marks[-1][0] and 2 * marks[-1].start() > len(title):
        return title[: marks[-1].start()]
    return title


def _is_cut(title: str, others: list[str]) -> bool:
    """Metadata is often cut to a length, or at a quotation mark that was not escaped."""
    start = title.rstrip(".… ")
    rests = (other[len(start) :] for other in others if other.startswith(start))
    return any(
        bare(rest)
        and (
            start != title
            or rest[0].isalnum()
            or rest.lstrip()[0] in "\"'"
            or (len(title) >= _LEAST_CUT and not _SEPARATOR.match(rest))
        )
        for rest in rests
    )


def _trigrams(text: str) -> set[str]:
    """Of letters, since not every script has spaces."""
    text = text.casefold()
    return {text[n : n + 3] for n in range(max(1, len(text) - 2))}
