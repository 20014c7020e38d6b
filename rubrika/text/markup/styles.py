"""What a page's styling does to its text: words that it parts, and copies for other screens or readers."""

import re
from functools import cached_property, lru_cache
from itertools import islice

from turbohtml import Element, Node, Text

_OWN_BOX = r"display\s*:\s*(?:inline-)?(?:block|flex|grid|table|list-item)"
_SETS_APART = re.compile(rf"{_OWN_BOX}|float\s*:\s*[lr]|(?:margin|padding)[a-z-]*\s*:[^;]*[1-9]", re.I)
_SETS_CHILDREN_APART = re.compile(r"display\s*:\s*(?:inline-)?(?:flex|grid)", re.I)
# The utility classes of Bootstrap and Tailwind.
_APART_CLASS = re.compile(r"(?:^|[\s:])(?:d-(?:\w\w-)?)?(?:inline-)?(?:block|flex|grid)(?!\S)")
_LAYOUT_CLASS = re.compile(r"(?:^|[\s:])(?:d-(?:\w\w-)?)?(?:inline-)?(?:flex|grid)(?!\S)")
_OPENING = frozenset("([\"'„“‘«/@#$-")
_SENTENCE_END = frozenset(".!?؟")

_REST_OF_RULE = re.compile(r"\s*(?:,[^{}]{0,500})?\{([^{}]{0,2000})")
_SELECTOR_START = re.compile(r"[{},;]|\*/")
_LONGEST_SELECTOR = 200
_MOST_LEVELS = 8
_MOST_BETWEEN = 3
_MOST_NAMES = 4
_MOST_LOOKUPS = 30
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
_VARIANT_WORD = re.compile("hid|only|none|visible|show|reader")
"""One of these is in each of the above, and it is much quicker to look for."""


class Styles:
    """Reads `style` attributes, utility classes and the page's own style sheets. Linked ones are unknown."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._rules: dict[str, list[tuple[str, str]]] = {}

    def part(self, before: Text, after: Text) -> bool:
        """Whether two runs of text are separate words, though no space stands between them."""
        left, right = before.data, after.data
        if len(left) == 1 or not right[0].isalnum() or left[-1] in _OPENING:  # a drop capital, or punctuation
            return False
        above_left, above_right = (list(islice(run.ancestors, _MOST_LEVELS)) for run in (before, after))
        shared = next((node for node in above_left if node in above_right), None)
        if shared:
            del above_left[above_left.index(shared) :], above_right[above_right.index(shared) :]
        if above_left and above_right and right[0].isupper() and left[-1] in _SENTENCE_END:
            return True
        between = [node for node in above_left + above_right if isinstance(node, Element)]
        # Style sheets are long, so they are read only where one element ends and another begins.
        by_sheets = bool(above_left and above_right)
        if any(self._has(element, _SETS_APART, _APART_CLASS, by_sheets) for element in between):
            return True
        return (
            bool(between)
            and isinstance(shared, Element)
            and self._has(shared, _SETS_CHILDREN_APART, _LAYOUT_CLASS, by_sheets)
        )

    def _has(
        self, element: Element, declaration: re.Pattern[str], utility: re.Pattern[str], by_sheets: bool
    ) -> bool:
        names = element.attr("class") or ""
        if declaration.search(element.attr("style") or "") or utility.search(names):
            return True
        keys = [f".{name}" for name in names.split()[:_MOST_NAMES]] + ["span"] * (element.tag == "span")
        return by_sheets and any(
            declaration.search(body) and _matches(element, selector)
            for key in keys
            for selector, body in self._rules_for(key)
        )

    def _rules_for(self, key: str) -> list[tuple[str, str]]:
        """The selectors that end in a class or tag and set `display`, each with its declarations."""
        if key not in self._rules and len(self._rules) < _MOST_LOOKUPS:
            sheets, rules, end = self._sheets, self._rules.setdefault(key, []), 0
            for _ in range(_MOST_RULES_FOR_A_NAME):
                if (start := sheets.find(key, end)) < 0:
                    break
                end = start + len(key)
                if (rule := _REST_OF_RULE.match(sheets, end)) and "display" in rule[1]:
                    before = _SELECTOR_START.split(sheets[max(0, start - _LONGEST_SELECTOR) : start])[-1]
                    rules.append((before + key, rule[1]))
        return self._rules.get(key, [])

    @cached_property
    def _sheets(self) -> str:
        page: Node = [self._root, *self._root.ancestors][-1]
        return "".join(sheet.text for sheet in page.iter_elements("style"))


def _matches(element: Element, selector: str) -> bool:
    try:
        return element.matches(selector)
    except ValueError:
        return False


@lru_cache(16384)
def _names_a_variant(names: str) -> bool:
    return _VARIANT_WORD.search(names) is not None and bool(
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
    nearest = (
        next((node for node in islice(side, _MOST_BETWEEN) if node.text.strip()), None) for side in sides
    )
    return [node for node in nearest if isinstance(node, Element)]
