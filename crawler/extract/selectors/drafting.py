"""Drafting a profile's selectors from sample pages.

What is found without a profile is taken as right, and a selector is kept if it finds the same on every page.
A few pages show little, so no selector is drafted that could take in more on the others, such as comments.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from turbohtml import Element

from rubrika.crawler.extract.fields import Fields
from rubrika.crawler.extract.generic.published import day_of
from rubrika.crawler.extract.page import Page, Rejection
from rubrika.crawler.extract.selectors.picks import picked, picked_lines
from rubrika.crawler.page_rules import PageRules
from rubrika.storage.articles.record import Article
from rubrika.text.dates import parse_date
from rubrika.text.markup.lines import NestingError, holder_of
from rubrika.text.phrases import bare, squeezed

_LEAST_AGREEMENT = 0.97
_SELECTORS_TRIED = 40
_LONGEST_VALUE = 500
_LONGEST_DATE = 100
_BLOCKS = ":is(p, h2, h3, h4, ul, ol, blockquote, table, pre)"
_BY_CONVENTION_ON_WORDPRESS = ("text", "section", "keywords")
"""No selector does as well there, with captions, password forms and several categories."""
# A name with digits or a hash is one article's, or generated anew with each release of the site.
_STABLE_NAME = re.compile(r"(?!.*__.?[a-z]*[A-Z])[A-Za-z][A-Za-z_-]*")


@dataclass
class _Sample:
    page: Page
    article: Article
    paragraphs: list[Element]


def draft_rules(pages: Sequence[tuple[bytes, str, str | None]]) -> dict[str, Any]:
    """A profile's `article` table, from the body, address and content type of each page.

    A field for which no selector will do is left out, and so is still found as without a profile.
    """
    samples = list(filter(None, (_sample(*page) for page in pages)))
    if not samples:
        return {}
    languages = {sample.article.language for sample in samples} - {None}
    table = {"language": languages.pop() if len(languages) == 1 else None}
    for name, (propose, agreement) in _FIELDS.items():
        if name in _BY_CONVENTION_ON_WORDPRESS and any(sample.page.is_wordpress for sample in samples):
            continue
        proposed = Counter(css for sample in samples for css in dict.fromkeys(propose(sample)))
        scores = {
            css: min(agreement(s, css) for s in samples) for css, _ in proposed.most_common(_SELECTORS_TRIED)
        }
        # Of equals, what the page declares outlasts how it looks. Other pages may have lists.
        best = max(
            scores,
            key=lambda css: (round(scores[css], 3), "[" in css, _BLOCKS in css, -len(css)),
            default=None,
        )
        table[name] = best if best and scores[best] >= _LEAST_AGREEMENT else None
    return {name: value for name, value in table.items() if value}


def _sample(body: bytes, url: str, content_type: str | None) -> _Sample | None:
    try:
        page = Page(body, url, content_type, None)
        fields = Fields(page, PageRules())
        article = fields.article("", None)
    except (Rejection, NestingError):
        return None
    outline = fields.analysis.outline
    return _Sample(page, article, [outline.lines[n].block for n in outline.core])


def _names(element: Element) -> list[str]:
    """Selectors for the element by what it has itself."""
    tag = element.tag
    if not re.fullmatch(r"[a-z][a-z\d-]*", tag):
        return []
    names = [
        f"{tag}.{name}" for name in (element.attr("class") or "").split()[:3] if _STABLE_NAME.fullmatch(name)
    ]
    for key in ("id", "itemprop", "property", "name", "rel"):
        if re.fullmatch(r"[A-Za-z][A-Za-z_:. -]*", value := element.attr(key) or ""):
            names.append(
                f"#{value}" if key == "id" and _STABLE_NAME.fullmatch(value) else f"{tag}[{key}='{value}']"
            )
    return [*names, tag] if tag in ("h1", "article", "time") else names


def _selectors(element: Element) -> Iterator[str]:
    yield from _names(element)
    if element.tag != "meta" and element.tag.isalnum():
        for ancestor in list(element.ancestors)[:3]:
            if isinstance(ancestor, Element):
                yield from (f"{name} {element.tag}" for name in _names(ancestor))


def _showing(sample: _Sample, values: Sequence[str | None]) -> Iterator[str]:
    """Selectors for the elements whose text, or content, is one of the values."""
    wanted = {bare(value) for value in values if value}
    for element in sample.page.tree.select("h1, h2, h3, a, span, meta[content]") if wanted else ():
        if bare((element.attr("content") or element.text)[:_LONGEST_VALUE]) in wanted:
            yield from _selectors(element)


def _text_selectors(sample: _Sample) -> Iterator[str]:
    if sample.paragraphs:
        holder = holder_of([sample.paragraphs[0], sample.paragraphs[-1]])
        foreign = (
            p for p in holder.select(":scope > p[class]") if squeezed(p.text) not in sample.article.text
        )
        classes = sorted({name[1:] for p in foreign for name in _names(p)[:1] if name.startswith("p.")})
        ends = [" > p", f" > {_BLOCKS}", *(f" > {_BLOCKS}:not({name})" for name in classes[:3])]
        if isinstance(holder, Element):
            # Text that stands between line breaks has no blocks to select.
            ends += [""] * (holder in sample.paragraphs)
            yield from (name + end for name in _names(holder) if name != holder.tag for end in ends)


def _date_selectors(sample: _Sample) -> Iterator[str]:
    tree = sample.page.tree
    for element in tree.select("meta[content], time, [class*=date i], [class*=time i], [itemprop^=date]"):
        text = element.attr("datetime") or element.attr("content") or squeezed(element.text)
        if len(text) < _LONGEST_DATE and _is_its_date(sample, text):
            attribute = "::attr(datetime)" if element.attr("datetime") else ""
            yield from (
                css + attribute for css in _selectors(element) if not re.search("modif|updat", css, re.I)
            )


def _is_its_date(sample: _Sample, text: str) -> bool:
    when, article = parse_date(text[:_LONGEST_DATE], sample.article.language), sample.article
    if article.published_at:
        return when == article.published_at
    return when is not None and day_of(when) == article.published_on


def _first(sample: _Sample, css: str) -> str:
    return next(picked(sample.page.tree, css), "")


def _overlap(found: Sequence[str], wanted: Sequence[str]) -> float:
    shared = (Counter(found) & Counter(wanted)).total()
    return 2 * shared / (len(found) + len(wanted)) if found or wanted else 1


def _text_agreement(sample: _Sample, css: str) -> float:
    return _overlap(" ".join(picked_lines(sample.page.tree, css)).split(), sample.article.text.split())


_FIELDS: dict[str, tuple[Callable[[_Sample], Iterator[str]], Callable[[_Sample, str], float]]] = {
    "title": (
        lambda sample: _showing(sample, [sample.article.title]),
        lambda sample, css: bare(_first(sample, css)) == bare(sample.article.title or ""),
    ),
    "text": (_text_selectors, _text_agreement),
    "published": (_date_selectors, lambda sample, css: _is_its_date(sample, _first(sample, css))),
    "section": (
        lambda sample: _showing(sample, [sample.article.section]),
        lambda sample, css: _first(sample, css) == (sample.article.section or ""),
    ),
    "keywords": (
        lambda sample: _showing(sample, sample.article.keywords),
        lambda sample, css: _overlap(list(picked(sample.page.tree, css)), sample.article.keywords),
    ),
}
