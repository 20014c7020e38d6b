"""What a page's styling does to its text: words that it parts, and copies for other screens or readers."""

import re
from functools import cached_property, lru_cache

from turbohtml import Element, Node, Text

_OWN_BOX = r"display\s*:\s*(?:inline-)?(?:block|flex|grid|table|list-item)"
_SETS_APART = re.compile(rf"{_OWN_BOX}|float\s*:\s*[lr]|(?:margin|padding)[a-z-]*\s*:[^;]*[1-9]", re.I)
_SETS_CHILDREN_APART = re.compile(r"display\s*:\s*(?:inline-)?(?:flex|grid)", re.I)
# The utility classes of Bootstrap and Tailwind.
_APART_CLASS = re.compile(r"(?:^|[\s:])(?:d-(?:\w\w-)?)?(?:inline-)?(?:block|flex|grid)(?!\S)")
_LAYOUT_CLASS = re.compile(r"(?:^|[\s:])(?:d-(?:\w\w-)?)?(?:inline-)?(?:flex|grid)(?!\S)")
_SENTENCE_END = frozenset(".!?؟")
_MOST_RULES_FOR_A_NAME = 50

_SMALL_SCREENS = re.compile(
    r"\b(?:d-(?:sm|md|lg|xl)-none|(?:sm|md|lg|xl):hidden|visible-(?:xs|phone)|hidden-(?:lg|desktop)"
    r"|hide-(?:on-|for-)?(?:desktop|large)|(?:show|only)-(?:on-|for-)?(?:mobile|small)|mobile-only)\b"
)
_LARGE_SCREENS = re.compile(
    r"\b(?:d-(?:sm|md|lg|xl)-(?:block|inline|flex)|(?:sm|md|lg|xl):(?:block|inline|flex)"
    r"|visible-(?:lg|desktop)|hidden-(?:xs|phone)|hide-(?:on-|for-)?(?:mobile|small)"
    r"|(?:show|only)-(?:on-|for-)?(?:desktop|large)|desktop-only)\b"
)
_SCREEN_READERS = re.compile(r"(?<!not-)sr-only|screen-reader|visually-?hidden")
_VARIANT_WORDS = ("hid", "only", "none", "visible", "show", "reader")
"""One of these is in each of the above, and they are much quicker to look for."""


class Styles:
    """Reads `style` attributes, utility classes and the page's own style sheets. Linked ones are unknown."""

    def __init__(self, root: Element) -> None:
        self._root = root

    def part(self, before: Text, after: Text) -> bool:
        """Whether two runs of text are separate words, though no space stands between them."""
        left, right = before.data, after.data
        if len(left) == 1 or not right[0].isalnum():  # a drop capital, or punctuation
            return False
        above_left, above_right = list(before.ancestors), list(after.ancestors)
        shared = None
        while above_left and above_right and above_left[-1] == above_right[-1]:
            shared, _ = above_left.pop(), above_right.pop()
        if above_left and above_right and right[0].isupper() and left[-1] in _SENTENCE_END:
            return True
        between = [node for node in above_left + above_right if isinstance(node, Element)]
        if any(self._has(element, _SETS_APART, _APART_CLASS) for element in between):
            return True
        return (
            bool(between)
            and isinstance(shared, Element)
            and self._has(shared, _SETS_CHILDREN_APART, _LAYOUT_CLASS)
        )

    def _has(self, element: Element, declaration: re.Pattern[str], utility: re.Pattern[str]) -> bool:
        names = element.attr("class") or ""
        if declaration.search(element.attr("style") or "") or utility.search(names):
            return True
        if not (names or element.tag == "span"):
            return False
        keys = [element.tag, *(f".{name}" for name in names.split())]
        return any(
            declaration.search(body) and _matches(element, selector)
            for key in keys
            for selector, body in self._rules.get(key, ())
        )

    @cached_property
    def _rules(self) -> dict[str, list[tuple[str, str]]]:
        """The selector and declarations of each rule that sets `display`, by the selector's last name."""
        rules: dict[str, list[tuple[str, str]]] = {}
        page: Node = [self._root, *self._root.ancestors][-1]
        for sheet in page.iter_elements("style"):
            for rule in sheet.text.split("}"):
                if "display" in rule:
                    selectors, _, body = rule.rpartition("{")
                    for selector in selectors.rpartition("{")[2].rpartition("*/")[2].split(","):
                        name = selector.strip().rpartition(" ")[2].rpartition(">")[2]
                        alike = rules.setdefault(name[max(0, name.rfind(".")) :], [])
                        if len(alike) < _MOST_RULES_FOR_A_NAME:
                            alike.append((selector, body))
        return rules


def _matches(element: Element, selector: str) -> bool:
    try:
        return element.matches(selector)
    except ValueError:
        return False


@lru_cache(8192)
def _names_a_variant(names: str) -> bool:
    return any(map(names.__contains__, _VARIANT_WORDS)) and bool(
        _SMALL_SCREENS.search(names) or _SCREEN_READERS.search(names)
    )


def is_variant(element: Element, names: str) -> bool:
    """Whether its class `names` make it the spoken or the small-screen form of what others are shown."""
    return _names_a_variant(names) and bool(
        _SCREEN_READERS.search(names)
        or any(_LARGE_SCREENS.search(other.attr("class") or "") for other in _neighbours(element))
    )


def has_spoken_variant(element: Element) -> bool:
    return any(_SCREEN_READERS.search(other.attr("class") or "") for other in _neighbours(element))


def _neighbours(element: Element) -> list[Element]:
    sides = (element.previous_siblings, element.next_siblings)
    nearest = (next((node for node in side if node.text.strip()), None) for side in sides)
    return [node for node in nearest if isinstance(node, Element)]
