"""Pages of many articles: a menu, then a headline of one or two lines, a body and a marker word, and so on.

That order is all that is known of such pages, so they are split by their text and by which lines are set
alike, and no tag or class is assumed.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from turbohtml import Element

from rubrika.crawler.extract.addresses import path_of, resolved
from rubrika.crawler.extract.page import Page
from rubrika.text.dates import parse_date
from rubrika.text.markup.lines import HEADINGS, Line, holder_of, lines_of
from rubrika.text.markup.prose import is_mostly_linked
from rubrika.text.phrases import bare, phrases

_MOST_HEADLINE_WORDS = 20
_MOST_MENU_WORDS = 2
_LONGEST_MARKER = 100
_LONGEST_MENU = 400
# An ellipsis, a question mark and an exclamation mark also end headlines.
_ENDS_SENTENCE = re.compile(r"(?<!\.)[.:][\"”»)]?$")
_STYLE_TAGS = frozenset(["b", "strong", "i", "em", "big", "small", "th", "dt", *HEADINGS])
_STYLE_ATTRIBUTES = ("class", "style", "color", "size", "bgcolor")


class Story(NamedTuple):
    headline: list[Line]
    body: list[Line]


class Menu:
    """The sections, found by the words of the site's menu."""

    def __init__(self, page: Page, sections: Mapping[str, str]) -> None:
        self._url = page.url
        self._sections = {bare(label): section for label, section in sections.items()}
        self.links: dict[str, str] = {}
        """The address that each item leads to, and its section."""
        for item in page.tree.select("a[href], area[href], option[value]"):
            picture = item.select_one("img[alt]") or item
            section = self._sections.get(bare(item.text) or bare(picture.attr("alt") or ""))
            if section and (url := resolved(page.base_url, item.attr("href") or item.attr("value"))):
                self.links.setdefault(url, section)

    def named_in(self, line: Line) -> set[str]:
        """The sections of which a line is the item, or among the items."""
        if len(line.text) > _LONGEST_MENU:
            return set()
        names = set(map(bare, re.split("[|•·]", line.text)))
        items = {bare(run.data) for run in line.runs} & self._sections.keys()
        # One such word in a sentence may be bold or a link, and is still no menu.
        names |= items if len(items) > 1 else set()
        return {self._sections[name] for name in names if name in self._sections}

    def own_section(self, lines: list[Line], reached_as: str | None) -> str | None:
        """The item that leads to this page, else the one that led here, else the only one without a link."""
        here = path_of(self._url).lower()
        linked = (section for url, section in self.links.items() if path_of(url).lower() == here)
        if section := next(linked, reached_as):
            return section
        unlinked = {section for line in lines for section in self.named_in(line)} - set(self.links.values())
        return unlinked.pop() if len(unlinked) == 1 else None


def page_lines(page: Page, marker: str) -> list[Line]:
    """The page's lines, with a link to its top on a line of its own wherever it stands."""
    for link in page.tree.select("a[href*='#'], a[href^=javascript i]"):
        if _is_marker(link.text.strip(), marker):
            link.insert_before(Element("br"))
            link.insert_after(Element("br"))
    lines = lines_of(page.body) if page.body else []
    return [line for line in lines if re.search(r"[^\W_ـ]", line.text)]


def split_stories(lines: list[Line], marker: str, menu: Menu, language: str | None) -> list[Story]:
    marks = [n for n, line in enumerate(lines) if _is_marker(line.text, marker)]
    # Where the marker is a link, the plain word is something else, such as the head of a column of prices.
    marks = [n for n in marks if lines[n].linked] or marks
    if not marks:
        return []
    first, *middle, last = (lines[a + 1 : b] for a, b in zip([-1, *marks], [*marks, None], strict=True))
    pieces = [_after_menu(first, menu, language), *middle]
    stories = list(filter(None, map(_story, pieces)))
    if stories and last:
        # The last story may lack its marker. It is in the column of the others, where a footer is not.
        column = holder_of([stories[0].body[0].block, (lines[marks[-1]] if middle else last[0]).block])
        closing = _story(_before_footer([line for line in last if line.is_in(column)], menu, language))
        stories += [closing] if closing and closing.headline else []
    return stories


def _story(lines: list[Line]) -> Story | None:
    if len(lines) < 2 or _words(lines[0]) > 2 * _MOST_HEADLINE_WORDS:
        return Story([], lines) if any(map(_is_prose, lines)) else None
    first, second, body = map(_style, (lines[0], lines[1], max(lines[1:], key=_words)))
    # The style decides where it can, and else the words. A byline is often as bold as the headline.
    by_style = first != body and second in (first, body)
    two = second == first and not lines[1].text.endswith(":") if by_style else _is_short(lines[1])
    count = 2 if two and len(lines) > 2 else 1
    return Story(lines[:count], lines[count:])


def _after_menu(lines: list[Line], menu: Menu, language: str | None) -> list[Line]:
    """From the first story's headline on, which stands just above its first sentence."""
    named = {n: found for n, line in enumerate(lines) if (found := menu.named_in(line))}
    if len(set().union(*named.values())) > 1:
        # A section's name may also stand in the story.
        prose = next(
            (n for n in range(min(named), len(lines)) if n not in named and _is_prose(lines[n])), len(lines)
        )
        lines = lines[max(n for n in named if n < prose) + 1 :]
    body_start = next((n for n, line in enumerate(lines) if not _is_short(line) and not line.linked), 0)
    if not body_start:
        return lines if any(map(_is_prose, lines)) else []
    upper, lower = lines[max(0, body_start - 2)], lines[body_start - 1]
    is_kicker = upper.block.tag in HEADINGS - {"h1"}
    belongs = (
        _words(upper) > _MOST_MENU_WORDS
        and upper.linked <= lower.linked
        and (is_kicker or (_style(upper), upper.block.tag) == (_style(lower), lower.block.tag))
        and lower.gap <= max(2, lines[body_start].gap)
        and not parse_date(upper.text, language)
    )
    return lines[max(0, body_start - 1 - belongs) :]


def _before_footer(lines: list[Line], menu: Menu, language: str | None) -> list[Line]:
    """Up to the menu or the copyright, and without the short lines at the end."""
    copyright_ = phrases("copyright", language)
    ends = (
        n
        for n, line in enumerate(lines)
        if menu.named_in(line) or (_is_short(line) and copyright_.search(line.text))
    )
    lines = lines[: next(ends, None)]
    while lines and _is_short(lines[-1]):
        lines.pop()
    return lines


def _is_marker(text: str, marker: str) -> bool:
    return len(text) < _LONGEST_MARKER and bare(text) == bare(marker)


def _words(line: Line) -> int:
    return line.text.count(" ") + 1


def _is_short(line: Line) -> bool:
    """Whether it could be a headline."""
    return _words(line) <= _MOST_HEADLINE_WORDS and not _ENDS_SENTENCE.search(line.text[-4:])


def _is_prose(line: Line) -> bool:
    return not is_mostly_linked(line) and not _is_short(line)


def _style(line: Line) -> dict[str, str]:
    """As in CSS the nearest setting wins, so the tags that an old page leaves open make no difference."""
    style: dict[str, str] = {}
    for element in max(line.runs, key=lambda run: len(run.data)).ancestors:
        if isinstance(element, Element):
            style = {name: value for name in _STYLE_ATTRIBUTES if (value := element.attr(name))} | style
            if element.tag in _STYLE_TAGS:
                style[element.tag] = ""
    return style
