"""Texts that stand in for an article: a consent notice, an error message, or a stub before a paywall."""

import re

from turbohtml import Element

from rubrika.crawler.extract.page import Page
from rubrika.crawler.extract.wording import wording

_ACCESS = (
    "script[type='application/ld+json'], meta[property='article:content_tier'], "
    "meta[itemprop=isAccessibleForFree]"
)
_NOT_FREE = re.compile(r'"isAccessibleForFree"\s*:\s*"?(?:https?://schema.org/)?(?i:false)')
_STUB = 1500
"""Characters. Many pages that are declared closed carry the whole article, which is longer."""


def notice_in(lines: list[str], title: str | None, dated: bool, language: str | None) -> str | None:
    """What the text is, if it is no article."""
    length = sum(map(len, lines))
    if length > 2 * _STUB:
        return None
    consent = wording("consent", language)
    is_the_subject = dated and consent.search(title or "")
    if not is_the_subject and 3 * sum(len(line) for line in lines if consent.search(line)) > length:
        return "a consent notice"
    # Many sites answer 200 for a page that they do not have.
    if not dated and 2 * length < _STUB and wording("not_found", language).search(title or ""):
        return "an error message"
    return None


def is_stub(page: Page, lines: list[str], language: str | None, *, selected: bool) -> bool:
    """Whether the text breaks off at a paywall. Where a profile `selected` it, a plea alone is no sign."""
    length = sum(map(len, lines))
    if length > 2 * _STUB:
        return False
    closed, short = any(map(_says_closed, page.tree.select(_ACCESS))), length <= _STUB
    if closed and short:
        return True
    if closed or (short and not selected):
        return any(wording("plea", language).search(line) for line in lines[-3:] if len(line) < 400)
    return False


def _says_closed(element: Element) -> bool:
    if element.tag == "meta":
        return (element.attr("content") or "").strip().lower() in ("locked", "false")
    return _NOT_FREE.search(element.text) is not None
