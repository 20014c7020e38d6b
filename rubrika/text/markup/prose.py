"""Telling running text from labels, links and teasers."""

import re

from rubrika.text.markup.lines import HEADINGS, Line

_STOP = re.compile(r"[.!?…؟。！？।][\"'”“’»«)」]*$")
_TIMESTAMP = re.compile(r"\D{0,12}(?:[\d./ -]{6,14}\D{0,4})?\d\d?[:.h]\d\d(?::\d\d)?\D{0,10}")

# Sizes are in characters, and shares are of a line's characters that are inside links.
_LEAST_SENTENCE = 30
_LEAST_WITHOUT_STOP = 70
_LEAST_HEADLINE = 20
_MOST_LINKED_IN_PROSE = 0.6
_LEAST_LINKED_IN_LINK = 0.8
_LINES_UNDER_A_HEADLINE = 3


def size(text: str) -> int:
    """Its length, with a Chinese, Japanese or Korean character worth three letters."""
    return len(text) * 3 if text and text[len(text) // 2] >= "\u2e80" else len(text)


def is_sentence(text: str) -> bool:
    return size(text) >= _LEAST_SENTENCE and _STOP.search(text[-4:]) is not None


def weight(line: Line) -> float:
    """How much running text it is: its size outside links, or 0."""
    if line.linked > _MOST_LINKED_IN_PROSE or (length := size(line.text)) < _LEAST_SENTENCE:
        return 0
    if line.block.tag in HEADINGS or (length < _LEAST_WITHOUT_STOP and not _STOP.search(line.text[-4:])):
        return 0
    return length * (1 - line.linked)


def is_link(line: Line) -> bool:
    return line.linked > _LEAST_LINKED_IN_LINK


def is_mostly_linked(line: Line) -> bool:
    return 2 * line.linked > 1


def is_timestamp(text: str) -> bool:
    """Such as "10:05 GMT", which a live blog sets above an entry, linked to the entry itself."""
    return _TIMESTAMP.fullmatch(text) is not None


def is_linked_headline(line: Line) -> bool:
    return (
        is_link(line)
        and (line.block.tag in HEADINGS or size(line.text) > _LEAST_HEADLINE)
        and _leads_elsewhere(line)
    )


def teasers(lines: list[Line], weights: list[float]) -> set[int]:
    """The places of the paragraphs that stand alone under a headline, with a link on it or after them."""
    found: set[int] = set()
    headline, place = None, 0
    for n, line in enumerate(lines):
        if weights[n]:
            alone = headline and n - place <= _LINES_UNDER_A_HEADLINE and not any(weights[n + 1 : n + 2])
            if headline and alone and (is_link(headline) or _leads_on(line, lines[n + 1 : n + 2])):
                found.add(n)
            headline = None
        elif is_link(line):
            if is_linked_headline(line):
                headline, place = line, n
        elif (tag := line.block.tag) in HEADINGS:
            headline, place = None if tag == "h1" or is_timestamp(line.text) else line, n
    return found


def _leads_elsewhere(line: Line) -> bool:
    link = line.runs[-1].closest("a")
    href = (link and link.attr("href")) or ""
    return not (href.startswith("#") and len(href) > 1) and not is_timestamp(line.text)


def _leads_on(line: Line, following: list[Line]) -> bool:
    """Whether "more" follows it."""
    if line.linked and line.runs[-1].closest("a") and not _STOP.search(line.text[-4:]):
        return True
    return any(is_link(other) and other.block.tag not in HEADINGS for other in following)
