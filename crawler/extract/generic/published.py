"""When an article was published, on a page that no profile describes."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import islice, takewhile

from turbohtml import Element, Node, Text

from rubrika.crawler.extract.addresses import day_in_address, is_credible
from rubrika.crawler.extract.generic.article import Analysis
from rubrika.crawler.extract.page import Page
from rubrika.text.dates import parse_date
from rubrika.text.detection import language_code
from rubrika.text.markup.lines import UNSEEN, holder_of, is_under
from rubrika.text.phrases import phrases, squeezed

_METAS = (
    *("article:published_time", "og:article:published_time", "og:published_time", "datepublished"),
    *(
        "article:published",
        "article.published",
        "parsely-pub-date",
        "sailthru.date",
        "pubdate",
        "publishdate",
    ),
    *("publish_date", "publish-date", "publication_date", "published_time", "citation_publication_date"),
    *("dc.date.issued", "dcterms.issued", "dcterms.created", "dc.date", "dcterms.date", "created", "date"),
)
_IN_SCRIPT = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})"')
_MARKED = (
    "[itemprop~=datePublished], time[pubdate], .published, .dt-published, .entry-date, "
    ".wp-block-post-date time"
)
_FARTHEST_ZONES = (-12, 14)

# How many runs of text are read for a date: above the headline, under it, and after the text.
_ABOVE, _UNDER, _AFTER = 10, 40, 15
_MOST_NODES = 600
# Sizes are in characters.
_LONGEST_DATE = 200
_LONGEST_LABEL = 25
_LONGEST_BYLINE = 100
_LEAST_SENTENCE = 50


def find_published(analysis: Analysis, language: str | None) -> date | None:
    """From what the page declares, else its address, else what stands near the headline. Never an update."""
    page = analysis.page
    # The page's own tag also has the region, which says how to read 05/03/2019.
    locale = page.locale if language in (None, language_code(page.locale)) else language
    if declared := list(_dates(_declared(page), locale)):
        first = declared[0]
        exact = [when for when in declared if isinstance(when, datetime) and when.tzinfo]
        if first in exact:
            # The same moment with an offset tells the publisher's own day, which UTC does not.
            return next((when for when in exact if when == first and when.utcoffset()), first)
        return next((when for when in exact if when.date() == day_of(first)), first)
    addressed = day_in_address(page.url)
    shown = _dates(_shown(analysis, language), locale)
    if found := next((when for when in shown if addressed in (None, day_of(when))), addressed):
        return found
    return next(_dates(analysis.embedded.dates, locale), None) if analysis.embedded else None


def day_of(when: date) -> date:
    return when.date() if isinstance(when, datetime) else when


def local_day(moment: datetime, page: Page, language: str | None) -> date:
    """The publisher's own day. For a time in UTC, the address or the date as shown may tell another."""
    if moment.utcoffset():
        return moment.date()
    possible = {(moment + timedelta(hours=offset)).date() for offset in _FARTHEST_ZONES}
    if (addressed := day_in_address(page.url)) in possible:
        return addressed or moment.date()
    for stamp in page.tree.iter_elements(("time", "abbr")):
        when = parse_date(stamp.attr("datetime") or stamp.attr("title") or "", language)
        if isinstance(when, datetime) and when.tzinfo and abs(when - moment) < timedelta(minutes=1):
            shown = when if when.utcoffset() else parse_date(stamp.text[:_LONGEST_DATE], language)
            if shown and day_of(shown) in possible:
                return day_of(shown)
    return moment.date()


def _dates(texts: Iterator[str], locale: str | None) -> Iterator[date]:
    return (
        when
        for text in texts
        if (when := parse_date(text[:_LONGEST_DATE], locale)) and is_credible(day_of(when))
    )


def _declared(page: Page) -> Iterator[str]:
    values = [value for value in page.declared("datePublished") if isinstance(value, str)]
    yield from values[:1]
    yield from (page.metas[name][0] for name in _METAS if name in page.metas)
    if not values:
        # JSON-LD is often not valid JSON.
        for text in page.linked_data_texts:
            yield from _IN_SCRIPT.findall(text)[:1]


def _shown(analysis: Analysis, language: str | None) -> Iterator[str]:
    tree, updated = analysis.page.tree, phrases("updated", language)
    scope = (analysis.heading and analysis.heading.closest("article, [itemscope], main")) or tree
    for element in scope.select(_MARKED)[:1]:
        yield element.attr("content") or element.attr("datetime") or element.attr("title") or element.text
    # The one time in the article's own footer outranks any date that its text mentions.
    stamps = scope.select(":scope:is(article) > footer time[datetime]")
    if len(stamps) == 1 and stamps[0].parent and not updated.search(stamps[0].parent.text):
        yield stamps[0].attr("datetime") or ""
    outline = analysis.outline
    start = analysis.heading or (outline.lines[outline.core[0]].runs[0] if outline.core else None)
    if not start:
        return
    nearby = [_beside(start.preceding, _ABOVE), _beside(start.following, _UNDER)]
    if outline.core:
        first, last = outline.lines[outline.core[0]], outline.lines[outline.core[-1]]
        article = holder_of([analysis.heading or first.block, last.block])
        # Between the headline and the text, then above both, then below the text while the article lasts.
        below = takewhile(lambda node: node != first.runs[-1], start.following if analysis.heading else ())
        after = takewhile(lambda node: is_under(node, article), last.runs[-1].following)
        nearby = [_beside(below, _UNDER), nearby[0], _beside(iter(first.runs), 3), _beside(after, _AFTER)]
    for texts in nearby:
        label = ""
        for text in texts:
            before_update = updated.split(
                f"{label} {text}" if len(label) < _LONGEST_LABEL else text, maxsplit=1
            )[0]
            yield text if before_update.endswith(text) else before_update
            label = "" if re.search(r"\d{4}", text) else text


def _beside(nodes: Iterator[Node], count: int) -> Iterator[str]:
    """The next few labels: no sentence, since it may speak of any day, and nothing of another story."""
    for node in islice(nodes, _MOST_NODES):
        if isinstance(node, Text) and not node.data.isspace() and isinstance(parent := node.parent, Element):
            if parent.tag in UNSEEN:
                continue
            if (count := count - 1) < 0:
                return
            if parent.closest("aside, nav, body > footer, body > header, [class*=comment i]:not(:has(h1))"):
                continue
            stamp = parent.closest("time[datetime]")
            text = squeezed(node.data)
            if stamp:
                yield f"{re.sub(r'[0-9].*', '', text)} {stamp.attr('datetime')}"
            elif len(text) < _LONGEST_BYLINE and not (len(text) > _LEAST_SENTENCE and text.endswith(".")):
                yield text
