"""An article's text and date from the data in a page's scripts: JSON-LD, Next.js's and the like."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rubrika.crawler.extract.page import Page, parse_json
from rubrika.text.markup import html_to_text
from rubrika.text.phrases import bare

Record = dict[str, Any]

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
_DATE_KEY = re.compile("^date$|(?<![a-z])(?:publi|release|deploy|creat)|Publi")
_CLOSED_KEY = re.compile("(?:is|has)?_?(?:premium|paywall(?:ed)?|locked|paid|subscribers?_?only)", re.I)
_HAS_BLOCKS = re.compile(r"<(?:p|div|br)\b", re.I)
_DEEPEST = 12

_LEAST_GAIN = 1.5
"""How many times longer than the shown text an embedded one must be. The sizes below are in characters."""
_LONGEST_OPENING = 6000
_SAME_OPENING = 100
_LONGEST_TITLE = 400


class Embedded:
    """With `in_doubt`, the page shows too little, so more scripts are searched and less is asked of them."""

    def __init__(self, page: Page, title: str | None, in_doubt: bool) -> None:
        self._page, self._in_doubt = page, in_doubt
        # The data holds other stories too, so the article is whatever has the page's title.
        self._records = (
            [r for data in _data(page, in_doubt) for r in _titled(data, bare(title))] if title else []
        )

    @property
    def is_closed(self) -> bool:
        return any(value is True and _CLOSED_KEY.fullmatch(key) for key, value in self._fields())

    @property
    def dates(self) -> Iterator[str]:
        return (value for key, value in self._fields() if isinstance(value, str) and _DATE_KEY.search(key))

    def text(self, shown: list[str]) -> list[str]:
        """The text, if it has the `shown` lines and goes on well past them."""
        least = _LEAST_GAIN * sum(map(len, shown))
        declared = next((value for value in self._page.declared("articleBody") if isinstance(value, str)), "")
        recorded = max(
            (_joined(value) for key, value in self._fields() if key in _BODY_KEYS), key=len, default=""
        )
        for source in declared, recorded:
            if len(source) > least:
                text = html_to_text(source if _HAS_BLOCKS.search(source) else source.replace("\n", "<br>"))
                opening = max(shown, key=len, default="")[:_SAME_OPENING]
                if len(text) > least and (self._in_doubt or bare(opening) in bare(text[:_LONGEST_OPENING])):
                    return text.split("\n")
        return []

    def _fields(self) -> Iterator[tuple[str, Any]]:
        return (field for record in self._records for field in record.items())


def _data(page: Page, in_code: bool) -> Iterator[Any]:
    """That of Next.js or, with `in_code`, the first JSON object of every script but the JSON-LD."""
    if not in_code:
        yield from (
            parse_json(script.text) for script in page.scripts if script.attr("id") == "__NEXT_DATA__"
        )
        return
    for script in page.tree.select("script:not([type*='ld+json'])"):
        if (start := (code := script.text).find('{"')) >= 0:
            with suppress(ValueError, RecursionError):
                yield json.JSONDecoder().raw_decode(code, start)[0]


def _titled(data: Any, title: str, depth: int = 0) -> Iterator[Record]:
    if isinstance(data, dict) and any(_is_title(data[key], title) for key in _TITLE_KEYS if key in data):
        yield data
    if depth < _DEEPEST:
        for value in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
            if isinstance(value, dict | list):
                yield from _titled(value, title, depth + 1)


def _is_title(value: Any, title: str) -> bool:
    """The page's title may add a section's name."""
    own = bare(_joined(value)[:_LONGEST_TITLE])
    return title.startswith(own) and 3 * len(own) > 2 * len(title)


def _joined(value: Any, depth: int = 0) -> str:
    """The text of a string, of a list of paragraphs, or of a rich-text editor's tree of blocks and spans."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and depth < _DEEPEST:
        return next(filter(None, (_joined(value[key], depth + 1) for key in _INNER_KEYS if key in value)), "")
    if isinstance(value, list) and depth < _DEEPEST:
        separator = "" if depth > 1 and any(map(_is_span, value)) else "\n"
        return separator.join(_joined(item, depth + 1) for item in value)
    return ""


def _is_span(item: Any) -> bool:
    """Spans stand inside blocks, and have marks such as bold, or else nothing but their text."""
    return isinstance(item, dict) and (
        "marks" in item or item.keys() == {"text"} or item.get("type") == "text"
    )
