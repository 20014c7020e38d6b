"""When an article was published, on a page that no profile describes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import islice, takewhile

from turbohtml import Element, Node, Text

from rubrika.crawler.extract.generic.article import Reading
from rubrika.crawler.extract.lines import UNSEEN, holder_of, is_under
from rubrika.crawler.extract.page import Page
from rubrika.crawler.extract.wording import squeezed, wording
from rubrika.text.dates import parse_date
from rubrika.text.detection import language_code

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
_IN_ADDRESS = re.compile(r"(?<!\d)(?P<year>(?:19|20)\d\d)([/-]?)(?P<month>\d\d?)\2(?P<day>\d\d?)(?!\d)")
_IN_SCRIPT = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})"')


def find_published(reading: Reading, language: str | None) -> date | None:
    """From what the page declares, else its address, else what stands near the headline. Never an update."""
    page = reading.page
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
    shown = _dates(_shown(reading, language), locale)
    return next((when for when in shown if addressed in (None, day_of(when))), addressed)


def day_of(when: date) -> date:
    return when.date() if isinstance(when, datetime) else when


def day_in_address(url: str, pattern: str | None = None) -> date | None:
    for match in re.finditer(pattern or _IN_ADDRESS, url):
        # Without separators only eight digits are a date.
        if pattern or match[2] or len(match[0]) == 8:
            with suppress(ValueError, TypeError, OverflowError):
                if _is_credible(day := date(int(match["year"]), int(match["month"]), int(match["day"]))):
                    return day
    return None


def _dates(texts: Iterator[str], locale: str | None) -> Iterator[date]:
    return (when for text in texts if (when := parse_date(text[:200], locale)) and _is_credible(day_of(when)))


def _is_credible(day: date) -> bool:
    """Templates print the Unix epoch for a date that they lack."""
    return (
        day not in (date(1970, 1, 1), date(1969, 12, 31))
        and day.year > 1800
        and day <= date.today() + timedelta(2)
    )


def _declared(page: Page) -> Iterator[str]:
    values = [value for value in page.declared("datePublished") if isinstance(value, str)]
    yield from values[:1]
    yield from (page.metas[name][0] for name in _METAS if name in page.metas)
    if not values:
        # JSON-LD is often not valid JSON.
        for script in page.tree.select("script[type='application/ld+json']"):
            yield from _IN_SCRIPT.findall(script.text)[:1]


def _shown(reading: Reading, language: str | None) -> Iterator[str]:
    tree, updated = reading.page.tree, wording("updated", language)
    scope = (reading.heading and reading.heading.closest("article, [itemscope], main")) or tree
    for element in scope.select("[itemprop~=datePublished], time[pubdate], .published, .entry-date")[:1]:
        yield element.attr("content") or element.attr("datetime") or element.attr("title") or element.text
    outline = reading.outline
    start = reading.heading or (outline.lines[outline.core[0]].runs[0] if outline.core else None)
    if not start:
        return
    nearby = [_beside(start.preceding, 10), _beside(start.following, 40)]
    if outline.core:
        first, last = outline.lines[outline.core[0]], outline.lines[outline.core[-1]]
        article = holder_of([reading.heading or first.block, last.block])
        # Between the headline and the text, then above both, then below the text while the article lasts.
        below = takewhile(lambda node: node != first.runs[-1], start.following if reading.heading else ())
        after = takewhile(lambda node: is_under(node, article), last.runs[-1].following)
        nearby = [_beside(below, 40), nearby[0], _beside(iter(first.runs), 3), _beside(after, 15)]
    for texts in nearby:
        label = ""
        for text in texts:
            before_update = updated.split(f"{label} {text}" if len(label) < 25 else text, maxsplit=1)[0]
            yield text if before_update.endswith(text) else before_update
            label = "" if re.search(r"\d{4}", text) else text


def _beside(nodes: Iterator[Node], count: int) -> Iterator[str]:
    """The next few labels: no sentence, since it may speak of any day, and nothing of another story."""
    for node in islice(nodes, 600):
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
            elif len(text) < 100 and not (len(text) > 50 and text.endswith(".")):
                yield text
