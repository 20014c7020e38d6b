"""Finding an article's headline on a page that no profile describes."""

import re

from turbohtml import Element

from rubrika.crawler.extract.lines import text_lines
from rubrika.crawler.extract.page import Page
from rubrika.crawler.extract.wording import bare, squeezed

_SEPARATOR = re.compile(r" (?:[-–—·•»/*]{1,2}|::) |\s?[|｜ㅣ：]\s?")
_CANDIDATES = ("h1, [itemprop~=headline]:not(meta)", "h2, h3, [class*=title i], [class*=headline i]")


def find_heading(page: Page) -> Element | None:
    """The element that shows the headline: not the logo nor a teaser, but one that agrees with the titles."""
    titles = [*page.titles, _title_tag(page)]
    headings = page.tree.select("h1")
    if len(headings) == 1 and len(text := squeezed(headings[0].text)) > 20 and any(text in t for t in titles):
        return headings[0]
    vocabularies = [_trigrams(title) for title in set(titles) if title]
    sites = page.site_names
    best, best_score = None, 0.35
    for css in _CANDIDATES:
        for element in page.tree.select(css)[:60]:
            text = squeezed(element.text)
            if not 2 < len(text) < 400 or bare(text) in sites or element.tag in ("body", "html"):
                continue
            own = _trigrams(text)
            score = max((2 * len(own & other) / (len(own) + len(other)) for other in vocabularies), default=0)
            # A sentence in an h1 is a headline even where the titles say something else.
            score += -0.2 if element.tag != "h1" else 0.4 if len(text) > 20 or not vocabularies else 0.2
            if score > best_score:
                best, best_score = element, score
        if best_score > 0.7:
            break
    return best


def find_title(page: Page, heading: Element | None) -> str | None:
    """Of the titles that the publisher declares, the one with least added: no site name and no kicker."""
    shown = " ".join(text_lines(heading)) if heading else ""
    sites = page.site_names
    titles = [_without_site(title, shown, sites) for title in page.titles]
    titles = [title for title in titles if bare(title) not in sites and not _is_cut(title, [shown, *titles])]
    if not titles:
        return shown or _without_site(_title_tag(page), shown, sites) or None
    title = min(reversed(titles), key=len)
    lost_its_quotes = (
        shown not in titles and bare(shown) == bare(title) and shown.count('"') > title.count('"')
    )
    return shown if lost_its_quotes else title


def _title_tag(page: Page) -> str:
    tag = page.tree.find("title")
    return squeezed(tag.text[:1000]) if tag else ""


def _without_site(title: str, shown: str, sites: set[str]) -> str:
    def is_site(part: str) -> bool:
        name = bare(part)
        return any(name in site or (site in name and len(name) < len(site) + 8) for site in sites)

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
        bare(rest) and (start != title or rest[0].isalnum() or rest.lstrip()[0] in "\"'") for rest in rests
    )


def _trigrams(text: str) -> set[str]:
    """Of letters, since not every script has spaces."""
    text = text.casefold()
    return {text[n : n + 3] for n in range(max(1, len(text) - 2))}
