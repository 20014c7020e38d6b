"""Whether the API may stand in for the pages, judged by comparing a few posts with theirs.

The API knows nothing of what a theme or a plugin does to a page: a reservation, a paywall, or more text.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import turbohtml

from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.extract.generic.notices import SALES_PITCH
from rubrika.crawler.items import PageItem
from rubrika.crawler.wordpress.posts import Post
from rubrika.text.phrases import phrases

_RESERVED = "a page reserves text and data mining"
_PAYWALLED = "a page is behind a paywall"
_CUT = "a page shows only a part of what the API gives"
CLOSED = frozenset([_RESERVED, _PAYWALLED, _CUT])
"""The differences which show that a page keeps back what the API gave."""

_WORD = re.compile(r"[^\W_]+")
_CLOSED_IN_HEAD = re.compile(r'noai|tdm-reservation|isAccessibleForFree"\s*:\s*"?(?i:false)')
_BREAKS_OFF = re.compile(r"(?:…|\.\.\.)\]?(?: \S+){0,3}$")
_SOUNDS_CLOSED = re.compile(r"(?i)premium|pay|paid|member|subscri|restrict|lock|plus|předplat|placen|مشترك")
_ASKS_FOR_PAYMENT = ("HTTP 402", f"only {SALES_PITCH}")
_OWN_CLASS = re.compile(r"(?:post|tag|category)-")
_FEWEST_WORDS = 8
_SHORT_TEXT, _LONGEST_TEASER = 400, 1500
_COMMON_TAG = 5
# Shares of one side's pairs of neighbouring words that the other may lack. Extraction lets in some clutter.
_HIDDEN_SHARE, _MISSING_SHARE = 0.1, 0.15
_MISSING_PAIRS = 15


def needs_page(post: Post, language: str | None) -> bool:
    """Whether the post itself shows that the API's text is not all there is to know."""
    # A teaser is short, and a plea to subscribe may follow it.
    endings = [
        line[-400:] for line in post.text.split("\n")[-3 if len(post.text) < _LONGEST_TEASER else -1 :]
    ]
    return bool(
        post.content.protected
        or len(post.text.split(None, _FEWEST_WORDS)) < _FEWEST_WORDS
        or _CLOSED_IN_HEAD.search(post.yoast_head or "")
        or any(_BREAKS_OFF.search(line) or phrases("plea", language).search(line) for line in endings)
        or any(post.unnamed_terms.values())
    )


def traits(post: Post) -> set[str]:
    """What a paywall or a reservation may depend on."""
    found = {f"{term.taxonomy}:{term.name[:50]}" for term in post.terms}
    if isinstance(post.class_list, list):
        found |= {f"class:{name}" for name in map(str, post.class_list) if not _OWN_CLASS.match(name)}
    for key, value in post.meta.items() if isinstance(post.meta, dict) else ():
        # Counters and free text differ on every post.
        if value in (True, "1") or (isinstance(value, str) and value.isidentifier() and len(value) < 25):
            found.add(f"meta:{key}={value}")
    return found | {"short" if len(post.text) < _SHORT_TEXT else "long", "lead" if post.lead else "no lead"}


def choose_samples(posts: Sequence[Post], checked: Iterable[str], least: int, most: int) -> list[int]:
    """The places of those that cover the traits not yet `checked`, the commonest first; then others."""
    own = [traits(post) for post in posts]
    counts, known = Counter(trait for each in own for trait in each), set(checked)
    weights = {
        trait: len(posts) * bool(_SOUNDS_CLOSED.search(trait))
        + count * (not trait.startswith("post_tag:") or count >= _COMMON_TAG)
        for trait, count in counts.items()
        if trait not in known
    }
    chosen: list[int] = []
    while len(chosen) < most and any(weights.values()):
        chosen.append(max(range(len(posts)), key=lambda n: sum(weights.get(trait, 0) for trait in own[n])))
        weights = {trait: weight for trait, weight in weights.items() if trait not in own[chosen[-1]]}
    others = [n for n in range(len(posts)) if n not in chosen]
    wanted = min(least - len(chosen), len(others))
    chosen += [others[(2 * n + 1) * len(others) // (2 * wanted)] for n in range(wanted)]
    return chosen


def shows_lead(post: Post, page: PageItem) -> bool:
    lead = _pairs(post.lead)
    return bool(lead and page.articles) and len(lead - _pairs(page.articles[0].text)) <= _HIDDEN_SHARE * len(
        lead
    )


def difference(post: Post, page: PageItem) -> str | None:
    """In words, how the post's page differs in a way that matters."""
    if page.reason == TDM_RESERVED:
        return _RESERVED
    if page.reason in _ASKS_FOR_PAYMENT or any(article.kind == "paywalled" for article in page.articles):
        return _PAYWALLED
    if not page.body:
        return f"a post's page cannot be read ({page.reason})"
    given = _pairs(post.text)
    shown = " ".join(map(_visible_text, [page.body.body, *(body for _, body in page.body.further)]))
    on_page = _pairs(page.articles[0].text) if page.articles else set()
    if len(given - on_page - _pairs(shown)) > _HIDDEN_SHARE * len(given):
        # A maintenance page has none of the post.
        return _CUT if len(given & on_page) >= _FEWEST_WORDS else "a page does not show what the API gives"
    if len(on_page - given - _pairs(post.lead)) > max(_MISSING_PAIRS, _MISSING_SHARE * len(on_page)):
        return "a page shows more than the API gives"
    return None


def _visible_text(body: bytes) -> str:
    tree = turbohtml.parse(body, detect_encoding=True)
    tree.remove("head, script, style, template")
    return tree.root.text if tree.root else ""


def _pairs(text: str) -> set[tuple[str, str]]:
    return {pair for line in text.lower().split("\n") for pair in pairwise(_WORD.findall(line))}
