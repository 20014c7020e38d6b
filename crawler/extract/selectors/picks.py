"""What a profile's selectors find on a page."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial

from turbohtml import Document, Element

from rubrika.crawler.page_rules import Pick, Picks, alternatives
from rubrika.text.markup.lines import UNSEEN, lines_of, text_lines, without_repeats
from rubrika.text.markup.styles import is_variant
from rubrika.text.phrases import squeezed


def picked(tree: Document, picks: Picks) -> Iterator[str]:
    """A value for each element, from the first alternative that finds any. An empty element has a value."""
    for pick, css, attribute in _parsed(picks):
        found = False
        for value in _narrowed(map(partial(_value, attribute), tree.select(css)), pick):
            found = found or bool(value)
            yield value
        if found:
            break


def picked_lines(tree: Document, picks: Picks) -> list[str]:
    """A line for each paragraph."""
    for pick, css, attribute in _parsed(picks):
        elements = tree.select(css)
        if attribute:
            lines = list(_narrowed((element.attr(attribute) for element in elements), pick))
        else:
            lines = _lines(_outermost(elements))
            lines = list(_narrowed(lines, pick)) if pick.pattern else lines
        if any(lines):
            return list(filter(None, lines))
    return []


def _lines(elements: list[Element]) -> list[str]:
    shown = [element for element in elements if not is_variant(element, element.attr("class") or "")]
    texts = [text for element in shown for text in text_lines(element)]
    if len(set(texts)) == len(texts):
        return texts
    return [line.text for line in without_repeats([line for element in shown for line in lines_of(element)])]


@cache
def _parsed(picks: Picks) -> list[tuple[Pick, str, str | None]]:
    return [(pick, *pick.parts) for pick in alternatives(picks)]


def _outermost(elements: list[Element]) -> list[Element]:
    """So that an element inside another selected one is read once."""
    if len({element.parent for element in elements}) == 1:
        return elements
    chosen = set(elements)
    return [element for element in elements if chosen.isdisjoint(element.ancestors)]


def _value(attribute: str | None, element: Element) -> str | None:
    if attribute:
        return element.attr(attribute)
    if (tag := element.tag) == "meta":
        return element.attr("content")
    return element.text if tag in UNSEEN else " ".join(text_lines(element))


def _narrowed(values: Iterable[str | None], pick: Pick) -> Iterator[str]:
    texts = (value for value in values if value is not None)
    if pick.pattern:
        matches = filter(None, map(re.compile(pick.pattern).search, texts))
        texts = (match[match.lastindex or 0] for match in matches)
    return (squeezed(text) for text in texts if pick.above is None or _is_above(text, pick.above))


def _is_above(text: str, limit: float) -> bool:
    try:
        return float(text) > limit
    except ValueError:
        return False
