"""Where the text comes from when the page does not show it plainly: its scripts' data, or trafilatura."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from rubrika.crawler.extract.page import Page, parse_json
from rubrika.text.markup import html_to_text
from rubrika.text.markup.lines import lines_of
from rubrika.text.markup.prose import is_sentence, weight
from rubrika.text.phrases import bare, squeezed

_NOT_FREE = re.compile(r'"isAccessibleForFree"\s*:\s*"?(?:https?://schema.org/)?(?i:false)')
_CLOSED_KEY = re.compile("(?:is|has)?_?(?:premium|paywall(?:ed)?|locked|paid|subscribers?_?only)", re.I)
_TITLE_KEYS = ("title", "headline")
_BODY_KEYS = (
    "articleBody",
    "body",
    "bodyHtml",
    "content",
    "contentHtml",
    "html",
    "text",
    "paragraphs",
    "blocks",
)
_INNER_KEYS = (*_BODY_KEYS, "rendered", "children", "value", "data", "json")
_HAS_BLOCKS = re.compile(r"<(?:p|div|br)\b", re.I)
_DEEPEST_DATA = 12

_LEAST_GAIN = 1.5
"""How many times longer than the shown text an embedded one must be."""
_LONGEST_EXCERPT = 2500
_SAME_OPENING = 100
# Trafilatura takes seconds past this, and an article's page has a tenth as many.
_MOST_ELEMENTS = 20_000


def declares_closed(page: Page) -> bool:
    """Whether the page says that its article is for subscribers."""
    tier = page.meta("article:content_tier", "isaccessibleforfree") or ""
    return tier.lower() in ("locked", "false") or any(map(_NOT_FREE.search, page.linked_data_texts))


def embedded_text(page: Page, title: str | None, shown: list[str], in_doubt: bool) -> list[str]:
    """The article's text from the JSON-LD or Next.js's data, if it goes on well past the `shown` lines."""
    length = sum(map(len, shown))
    if length > _LONGEST_EXCERPT and not in_doubt:
        return []
    for source in _embedded_bodies(page, title):
        if len(source) > _LEAST_GAIN * length:
            text = html_to_text(source if _HAS_BLOCKS.search(source) else source.replace("\n", "<br>"))
            opening = bare(max(shown, key=len, default="")[:_SAME_OPENING])
            if len(text) > _LEAST_GAIN * length and (
                in_doubt or opening in bare(text[: 3 * _LONGEST_EXCERPT])
            ):
                return text.split("\n")
    return []


def _embedded_bodies(page: Page, title: str | None) -> Iterator[str]:
    yield from [value for value in page.declared("articleBody") if isinstance(value, str)][:1]
    for script in page.scripts if title else ():
        if script.attr("id") == "__NEXT_DATA__":
            # The data holds other stories too, so the article is the record with the page's title.
            records = list(_records_titled(parse_json(script.text), bare(title or "")))
            if not any(value is True and _CLOSED_KEY.fullmatch(k) for r in records for k, value in r.items()):
                yield max((_joined(r.get(key)) for r in records for key in _BODY_KEYS), key=len, default="")


def _records_titled(data: Any, title: str, depth: int = 0) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict) and any(
        bare(_joined(data.get(key))[:1000]) == title for key in _TITLE_KEYS if key in data
    ):
        yield data
    elif isinstance(data, dict | list) and depth < _DEEPEST_DATA:
        for value in data.values() if isinstance(data, dict) else data:
            if isinstance(value, dict | list):
                yield from _records_titled(value, title, depth + 1)


def _joined(value: Any, depth: int = 0) -> str:
    """The text of a string, of a list of paragraphs, or of a rich-text editor's tree of blocks and spans."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and depth < _DEEPEST_DATA:
        return next(filter(None, (_joined(value[key], depth + 1) for key in _INNER_KEYS if key in value)), "")
    if isinstance(value, list) and depth < _DEEPEST_DATA:
        return ("" if any(map(_is_span, value)) and depth else "\n").join(
            _joined(item, depth + 1) for item in value
        )
    return ""


def _is_span(item: Any) -> bool:
    return isinstance(item, dict) and (
        "marks" in item or item.keys() == {"text"} or item.get("type") in ("text", "span")
    )


def by_trafilatura(page: Page) -> list[str]:
    """It is given the tree as parsed. Never set its `deduplicate`, which remembers earlier pages."""
    body = page.body
    if not body or len(body.select("*")) > _MOST_ELEMENTS:
        return []
    prose = {line.text for line in lines_of(body) if weight(line)}
    if not any(map(is_sentence, prose)):
        return []
    # On import it warns that a proxy library, which it does not use here, is missing.
    with warnings.catch_warnings(action="ignore"):
        from trafilatura import extract
    from turbohtml.etree import ElementView, to_lxml_html

    # It would read the JSON-LD's text, even on a closed page.
    page.tree.remove("script")
    # It fills out each cell's span, whatever number the page gives.
    for cell in body.select("[colspan], [rowspan]"):
        cell.attrs.pop("colspan", None)
        cell.attrs.pop("rowspan", None)
    text = extract(to_lxml_html(ElementView(page.tree.root or body)), include_comments=False, fast=True)
    lines = list(filter(None, map(squeezed, (text or "").splitlines())))
    # Where there is no article, it answers with the menu and the footer.
    return lines if any(map(is_sentence, lines)) else []
