"""What surrounds an article or interrupts it, as told by tags, roles and the usual class names."""
# ruff: noqa: SIM905

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import Any

from turbohtml import Element, Node, Text

from rubrika.text.markup.styles import has_spoken_variant

_TAGS = frozenset("nav aside footer dialog menu figcaption address label".split())
_ROLES = frozenset(
    "navigation complementary contentinfo banner dialog alertdialog search menu toolbar tooltip".split()
)
_MARKED = "[hidden], [role], [aria-hidden=true], [style*=none]"
_UNDISPLAYED = re.compile(r"display\s*:\s*none", re.I)
_NAMED_BODY = re.compile(r"entry-content|article(?:-|__)body|(?<!\S)(?:post|article)-content(?!\S)")

# Class names are cut into words, so that `ad` is not found in `lead`, nor `comment` in `commentary`.
_NEVER_ARTICLE = frozenset(
    """comment comments commentlist kommentar kommentare komentar komentare diskuse diskuze
    disqus discussion related recommended recommendation recommendations cookie cookies
    consent""".split()
)
_NAMES = _NEVER_ARTICLE | frozenset(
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
    screen-reader visually-hidden page-links nav-links page-numbers""".split()
)
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These say what an element has or is about, and not what it is.
_STATE = re.compile(r"(?:^|[-_])(?:has|with|no|is|non)[-_]|^(?:tag|category|format)-|[:\[]", re.I)

# Sizes are in characters.
_LONGEST_NAMES = 500
_LEAST_PARAGRAPH = 60
_MOST_FOR_A_PARAGRAPH = 1000
_LEAST_NAMED_BODY = 500
_CONTAINERS_WEIGHED = 8
_TRUST_IN_CLUTTER = 0.3
_TRUST_IN_COMMENTS = 0.01
_TRUST_IN_NAMED_BODY = 3


class Clutter:
    """Says of an element whether to leave it out.

    Names mislead: a page's whole column may be called `sidebar-left`. So whatever holds the headline or the
    largest container of paragraphs is spared.
    """

    def __init__(self, root: Element, heading: Element | None = None) -> None:
        self._marked = set(root.select(_MARKED))
        self._spared: set[Node] = {root, *root.ancestors, *([heading, *heading.ancestors] if heading else ())}
        self._known: dict[Node, float] = {}
        ranked = self._ranked(_containers(root))
        self.largest_container = max(ranked.values(), default=0)
        """Its running text in characters, discounted if it stands in clutter."""
        self.holders: list[Element] = []
        """The elements that may hold the text, the likeliest first."""
        if ranked:
            best = max(ranked, key=lambda c: ranked[c] * (_TRUST_IN_NAMED_BODY if is_named_body(c) else 1))
            names = best.attr("class")
            alike = [c for c in ranked if (names and c.attr("class") == names) or _is_in_named_body(c)]
            self.holders = [best, *(c for c in alike if self._trust(c) > _TRUST_IN_COMMENTS)]
        for holder in self.holders:
            self._spared.update((holder, *holder.ancestors))

    def covers(self, element: Element, tag: str, names: str | None) -> bool:
        return (
            tag in _TAGS
            or (names is not None and _says_clutter(names))
            # A subheading's id is made of its words.
            or ((id_ := element.attr("id")) is not None and tag[0] != "h" and _says_clutter(id_))
            or (tag == "figure" and not element.select_one("table, blockquote, pre, figure"))
            or (element in self._marked and _is_hidden(element))
        ) and element not in self._spared

    def _ranked(self, sizes: Counter[Element]) -> dict[Element, float]:
        """The largest containers with their discounted sizes. Comments, however many, crowd out no other."""
        ranked, others = {}, 0
        for container, size in sizes.most_common():
            trust = self._trust(container)
            ranked[container] = size * trust
            if (others := others + (trust > _TRUST_IN_COMMENTS)) == _CONTAINERS_WEIGHED:
                break
        return ranked

    def _trust(self, element: Element) -> float:
        """1 unless it is in clutter, and least in what is surely not the article."""
        unknown, node = [], element
        while node not in self._spared and node not in self._known and isinstance(node.parent, Element):
            unknown.append(node)
            node = node.parent
        trust = self._known.get(node, 1)
        for node in reversed(unknown):
            if self.covers(node, node.tag, names := node.attr("class")):
                is_never = node.tag in ("aside", "footer", "nav") or any(
                    map(_says_never_article, filter(None, (names, node.attr("id"))))
                )
                trust = min(trust, _TRUST_IN_COMMENTS if is_never else _TRUST_IN_CLUTTER)
            self._known[node] = trust
        return trust


def is_named_body(element: Element) -> bool:
    return "articleBody" in (element.attr("itemprop") or "") or bool(
        _NAMED_BODY.search(element.attr("class") or "")
    )


def _is_in_named_body(element: Element) -> bool:
    return is_named_body(element) and len(element.text) > _LEAST_NAMED_BODY


def _is_hidden(element: Element) -> bool:
    return (
        element.attr("hidden") is not None
        or element.attr("role") in _ROLES
        or bool(_UNDISPLAYED.search(element.attr("style") or ""))
        or (element.attr("aria-hidden") == "true" and not has_spoken_variant(element))
    )


def _containers(root: Element) -> Counter[Element]:
    """How much running text each element holds, in paragraphs or between line breaks."""
    sizes: Counter[Any] = Counter()
    with_breaks: dict[Node | None, None] = {}
    for element in root.iter_elements(("p", "br")):
        if element.tag == "br":
            with_breaks[element.parent] = None
        elif (size := len(element.text)) > _LEAST_PARAGRAPH:
            sizes[element.parent] += min(size, _MOST_FOR_A_PARAGRAPH)
    for parent in with_breaks:
        if isinstance(parent, Element) and parent.tag != "p":
            sizes[parent] += sum(len(child.data.strip()) for child in parent if type(child) is Text)
    return sizes


def _words(names: str) -> list[str]:
    """`post`, `share` and `bar` for `post_shareBar`."""
    return " ".join(_WORD.findall(names, 0, _LONGEST_NAMES)).lower().split()


@lru_cache(16384)
def _says_clutter(names: str) -> bool:
    """Of a class attribute or an id. A site uses the same ones on every page."""
    if not any(map(_is_suspect_word, _WORD.findall(names, 0, _LONGEST_NAMES))):
        return False
    return any(_is_clutter_name(name) for name in names[:_LONGEST_NAMES].split())


@lru_cache(4096)
def _says_never_article(names: str) -> bool:
    return not _NEVER_ARTICLE.isdisjoint(_words(names))


@lru_cache(16384)
def _is_clutter_name(name: str) -> bool:
    words = _words(name)
    named = any(map(_is_clutter_word, words)) or not _PAIRS.isdisjoint(pairwise(words))
    return named and not _STATE.search(name)


@lru_cache(16384)
def _is_suspect_word(word: str) -> bool:
    return _is_clutter_word(word := word.lower()) or any(word == second for _, second in _PAIRS)


def _is_clutter_word(word: str) -> bool:
    return word in _NAMES or word.startswith(_STEMS) or word.endswith("caption")
