"""Telling running text from labels, links and teasers."""

import re

from rubrika.crawler.extract.lines import HEADINGS, Line

_STOP = re.compile(r"[.!?…؟。！？।][\"'”“’»«)」]*$")


def size(text: str) -> int:
    """Its length, with a Chinese, Japanese or Korean character worth three letters."""
    return len(text) * 3 if text[len(text) // 2 :] >= "\u2e80" else len(text)


def is_sentence(text: str) -> bool:
    return size(text) >= 30 and _STOP.search(text[-4:]) is not None


def weight(line: Line) -> float:
    """How much running text it is: its size outside links, or 0."""
    if line.linked > 0.6 or line.block.tag in HEADINGS:
        return 0
    length = size(line.text)
    return length * (1 - line.linked) if length >= 70 or is_sentence(line.text) else 0


def is_link(line: Line) -> bool:
    return line.linked > 0.8


def is_linked_headline(line: Line) -> bool:
    return is_link(line) and (line.block.tag in HEADINGS or size(line.text) > 20)


def teasers(lines: list[Line], weights: list[float]) -> set[int]:
    """The places of the paragraphs that stand alone under a headline, with a link on it or after them."""
    found: set[int] = set()
    headline, place = None, 0
    for n, line in enumerate(lines):
        if weights[n]:
            alone = headline and n - place < 4 and not any(weights[n + 1 : n + 2])
            if headline and alone and (is_link(headline) or _leads_on(line, lines[n + 1 : n + 2])):
                found.add(n)
            headline = None
        elif line.block.tag in HEADINGS or is_linked_headline(line):
            headline, place = None if line.block.tag == "h1" and not is_link(line) else line, n
    return found


def _leads_on(line: Line, following: list[Line]) -> bool:
    """Whether "more" follows it."""
    if line.linked and line.runs[-1].closest("a") and not _STOP.search(line.text[-4:]):
        return True
    return any(is_link(other) and other.block.tag not in HEADINGS for other in following)
