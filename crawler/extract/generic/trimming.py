"""From the stretch of a page that holds an article to the article's own lines."""

import re

from turbohtml import Element

from rubrika.crawler.extract.generic.body import Outline
from rubrika.crawler.extract.generic.bylines import is_author_line, is_byline
from rubrika.text.markup.inserts import without_inserts
from rubrika.text.markup.lines import HEADINGS, Line
from rubrika.text.markup.prose import is_link, is_mostly_linked, size, weight

_SHORT_TEXT_TAGS = frozenset(["p", "li", "td", "th", "h2", "h3"])
_LEAD_NAMES = re.compile(
    "lead|intro|summary|standfirst|perex|excerpt|subtitle|description|dek|chapo|paragraph", re.I
)

# Sizes are in characters.
_LONGEST_NOTE = 300
_LEAST_LEAD = 60
_LEAST_LEAD_IN_HEADING = 150
_LEAST_UNNAMED_LEAD = 250
_SAME_OPENING = 40
_LINES_ABOVE_TEXT = 25
_MOST_LEADS = 2


def article_lines(outline: Outline) -> list[Line]:
    if not outline.core:
        return []
    core = [outline.lines[n] for n in outline.core]
    kept = _without_edges(without_inserts(outline.lines[outline.body.start : outline.body.stop], core), core)
    kept = _without_bylines(kept, outline)
    return [line for line in kept if not is_link(line) or line.block.tag == "p"]


def _without_edges(lines: list[Line], core: list[Line]) -> list[Line]:
    """Drops the bylines, labels and notes that come before the first paragraph and after the last."""
    parents = {line.block.parent for line in core}

    def is_text(line: Line) -> bool:
        return not is_mostly_linked(line) and (
            line.block.tag in _SHORT_TEXT_TAGS or line.block == core[0].block
        )

    opening = first = next(n for n, line in enumerate(lines) if weight(line))
    last = next(n for n in reversed(range(len(lines))) if weight(lines[n]))
    while (
        first
        and is_text(line := lines[first - 1])
        and (line.block.tag != "p" or line.block.parent in parents)
    ):
        first -= 1
    while last + 1 < len(lines) and is_text(lines[last + 1]):
        last += 1
    while last > opening and (lines[last].block.tag in HEADINGS or _is_note(lines[last])):
        last -= 1
    return lines[first : last + 1]


def _without_bylines(lines: list[Line], outline: Outline) -> list[Line]:
    """A plain theme sets the date, the author and the tags in paragraphs like those of the text."""
    under_headline = (
        outline.lines[outline.headline + 1] if 0 <= outline.headline < len(outline.lines) - 1 else None
    )
    first, end = 0, len(lines)
    while first < end - 1 and (
        is_byline(lines[first], lines[first] is under_headline) or is_author_line(lines[first])
    ):
        first += 1
    while first < end - 1 and is_byline(lines[end - 1], False):
        end -= 1
    return lines[first:end]


def _is_note(line: Line) -> bool:
    """A closing remark in italics, with a link."""
    if not line.linked or len(line.text) > _LONGEST_NOTE:
        return False
    return all(run.closest("em, i") for run in line.runs if len(run.data) > 3)


def leads(outline: Outline, body: list[Line], description: str) -> list[str]:
    """The paragraphs that are set apart between the headline and the body."""
    if not body or outline.headline < 0:
        return []
    found: list[str] = []
    opening = " ".join(line.text for line in body[:3])
    start = next((n for n, line in enumerate(outline.lines) if line.runs[0] == body[0].runs[0]), 0)
    for line in outline.lines[outline.headline + 1 : start][:_LINES_ABOVE_TEXT]:
        text, block = line.text, line.block
        least = _LEAST_LEAD_IN_HEADING if block.tag in HEADINGS else _LEAST_LEAD
        if (
            is_mostly_linked(line)
            or size(text) < least
            or is_byline(line, False)
            or text[:_SAME_OPENING] in opening
        ):
            continue
        names = " ".join(e.attr("class") or "" for e in (block, block.parent) if isinstance(e, Element))
        if (
            text[:_SAME_OPENING] == description[:_SAME_OPENING]
            or _LEAD_NAMES.search(names)
            or (block.tag == "p" and size(text) > _LEAST_UNNAMED_LEAD)
        ):
            found.append(text)
            opening += text
    return found[:_MOST_LEADS]
