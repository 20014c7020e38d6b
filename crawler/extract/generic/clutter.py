"""What surrounds an article or interrupts it, as told by tags, roles and the usual class names."""
# ruff: noqa: SIM905

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import Any

from turbohtml import Element, Node, Text

_TAGS = "nav, aside, footer, dialog, menu, figcaption, address, label, [hidden], [aria-hidden=true]"
_ROLES = "navigation complementary contentinfo banner dialog alertdialog search menu toolbar tooltip"
_HIDDEN = "[style*='display:none' i], [style*='display: none' i]"
_PICTURE = "figure:not(:has(table, blockquote, pre, figure))"
_MARKED = ", ".join([_TAGS, _HIDDEN, _PICTURE, *(f"[role={role}]" for role in _ROLES.split())])

_NAMED_BODY = (
    "[itemprop~=articleBody], [class*=entry-content], .post-content, .article-content, "
    "[class*=article-body], [class*=article__body]"
)

# Class names are cut into words, so that `ad` is not found in `lead`, nor `comment` in `commentary`.
_APART = frozenset(
    """comment comments commentlist kommentar kommentare komentar komentare diskuse diskuze
    disqus discussion related recommended recommendation recommendations cookie cookies
    consent""".split()
)
_NAMES = _APART | frozenset(
    """respond replies ad ads adv reklama banner outbrain taboola sharing follow newsletter
    newsletters signup login cta popular trending readmore nav navbar navigation menu
    breadcrumb breadcrumbs pagination pager sidebar footer toolbar gdpr modal popup overlay
    tooltip disclaimer copyright credit credits gallery slideshow carousel byline author
    authors bio timestamp tags meta visuallyhidden""".split()
)
_STEMS = ("advert", "sponsor", "promo", "share", "subscribe", "subscription", "donat", "related", "recommend")
_PAIRS = frozenset(
    tuple(pair.split("-"))
    for pair in """sign-up most-read most-viewed read-more read-also read-next more-stories sr-only
    screen-reader visually-hidden""".split()
)
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These say what an element has or is about, and not what it is.
_STATE = re.compile(r"(?:^|[-_])(?:has|with|no|is|non)[-_]|^(?:tag|category|format)-|[:\[]", re.I)


class Clutter:
    """Says of an element whether to leave it out.

    Names mislead: a page's whole column may be called `sidebar-left`. So whatever holds the headline or the
    largest heap of paragraphs is spared.
    """

    def __init__(self, root: Element, heading: Element | None) -> None:
        self._marked = set(root.select(_MARKED))
        self._spared: set[Node] = {root, *root.ancestors, *([heading, *heading.ancestors] if heading else ())}
        heaps = _heaps(root)
        bodies = {element: len(element.text) for element in root.select(_NAMED_BODY)[:20]}
        ranked = [(heap, size * self._trust(heap)) for heap, size in heaps.most_common(8)]
        self.largest_heap = max((size for _, size in ranked), default=0)
        """In characters, discounted if it stands in clutter."""
        holders = [body for body, size in bodies.items() if size > 500 and not self._is_apart(body)]
        if ranked:
            best = max(ranked, key=lambda pair: pair[1] * (3 if pair[0] in bodies else 1))[0]
            names = best.attr("class")
            holders += [
                best,
                *(h for h, _ in ranked if names and h.attr("class") == names and not self._is_apart(h)),
            ]
        for holder in holders:
            self._spared.update((holder, *holder.ancestors))

    def __call__(self, element: Element) -> bool:
        if element not in self._marked:
            names, id_ = element.attr("class"), element.attr("id")
            # A subheading's id is made of its words.
            if not (
                (names and _says_clutter(names)) or (id_ and element.tag[0] != "h" and _says_clutter(id_))
            ):
                return False
        return element not in self._spared

    def _around(self, element: Element) -> list[Element]:
        outer = (element, *element.ancestors)
        return [
            node for node in outer if node not in self._spared and isinstance(node, Element) and self(node)
        ]

    def _is_apart(self, element: Element) -> bool:
        """Whether it is in something that is surely not the article."""
        return any(
            node.tag in ("aside", "footer", "nav")
            or not _APART.isdisjoint(_words(f"{node.attr('class')} {node.attr('id')}"))
            for node in self._around(element)
        )

    def _trust(self, element: Element) -> float:
        return 1 if not self._around(element) else 0.01 if self._is_apart(element) else 0.3


def _heaps(root: Element) -> Counter[Element]:
    """How much running text each element holds, in paragraphs or between line breaks."""
    heaps: Counter[Any] = Counter()
    for paragraph in root.iter_elements("p"):
        if (size := len(paragraph.text)) > 60:
            heaps[paragraph.parent] += min(size, 1000)
    for parent in dict.fromkeys(br.parent for br in root.iter_elements("br")):
        if isinstance(parent, Element) and parent.tag != "p":
            heaps[parent] += sum(len(child.data.strip()) for child in parent if type(child) is Text)
    return heaps


def _words(names: str) -> list[str]:
    """`post`, `share` and `bar` for `post_shareBar`."""
    return " ".join(_WORD.findall(names, 0, 500)).lower().split()


@lru_cache(8192)
def _says_clutter(names: str) -> bool:
    """A site uses the same class names on every page."""
    return any(map(_is_clutter_name, names.split()))


@lru_cache(8192)
def _is_clutter_name(name: str) -> bool:
    words = _words(name)
    named = any(word in _NAMES or word.startswith(_STEMS) or word.endswith("caption") for word in words)
    return (named or not _PAIRS.isdisjoint(pairwise(words))) and not _STATE.search(name)
