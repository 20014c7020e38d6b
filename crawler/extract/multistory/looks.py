"""How a line is set, as far as the markup says."""

from collections import Counter
from typing import TypeAlias

from turbohtml import Element, Node, Text

from rubrika.crawler.extract.lines import HEADINGS, Line

Look: TypeAlias = frozenset[tuple[str, str]]

_TAGS = {"b": "bold", "strong": "bold", "th": "bold", "i": "italic", "em": "italic", "u": "underlined"}
_ATTRIBUTES = ("class", "style", "color", "size", "bgcolor")


class Looks:
    """Like CSS, the nearest setting wins, so the tags that an old page leaves open make no difference."""

    def __init__(self) -> None:
        self._known: dict[Node, dict[str, str]] = {}

    def of(self, line: Line) -> Look:
        return self.of_run(max(line.runs, key=lambda run: len(run.data)))

    def prevailing(self, lines: list[Line]) -> Look:
        sizes: Counter[Look] = Counter()
        for line in lines:
            sizes[self.of(line)] += len(line.text)
        return max(sizes, key=sizes.__getitem__)

    def of_run(self, run: Text) -> Look:
        unknown, settings = [], {}
        for element in run.ancestors:
            if element in self._known or not isinstance(element, Element):
                settings = self._known.get(element, {})
                break
            unknown.append(element)
        for element in reversed(unknown):
            settings = self._known[element] = settings | _settings(element)
        return frozenset(settings.items())


def _settings(element: Element) -> dict[str, str]:
    settings = {name: value.lower() for name in _ATTRIBUTES if (value := element.attr(name))}
    if element.tag in _TAGS:
        settings[_TAGS[element.tag]] = ""
    elif element.tag in HEADINGS or element.tag in ("big", "small", "dt"):
        settings["size"] = element.tag
    elif element.tag == "center" or (element.attr("align") or "").lower() == "center":
        settings["centred"] = ""
    return settings
