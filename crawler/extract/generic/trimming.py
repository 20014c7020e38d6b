"""From the stretch of a page that holds an article to the article's own lines."""

import re
from collections import defaultdict

from turbohtml import Element, Node

from rubrika.crawler.extract.generic.body import Outline
from rubrika.crawler.extract.lines import HEADINGS, Line
from rubrika.crawler.extract.prose import is_link, size, weight
from rubrika.crawler.extract.wording import wording

_TEXT_TAGS = frozenset(["p", "blockquote", "table", "pre", *HEADINGS])
_SHORT_TEXT_TAGS = frozenset(["p", "li", "td", "th", "h2", "h3"])
_LEAD_NAMES = re.compile(
    "lead|intro|summary|standfirst|perex|excerpt|subtitle|description|dek|chapo|paragraph", re.I
)


def article_lines(outline: Outline, description: str, language: str | None) -> list[str]:
    if not outline.core:
        return []
    lines = outline.lines[outline.body.start : outline.body.stop]
    core = [outline.lines[n] for n in outline.core]
    unwanted = _in_boxes(lines, core) | _pointers(lines, language)
    kept = [line for line in lines if line not in unwanted]
    kept = _without_edges(kept if any(map(weight, kept)) else lines, core)
    above = (
        outline.lines[outline.headline + 1 : outline.lines.index(kept[0])] if outline.headline >= 0 else []
    )
    texts = [line.text for line in kept if not is_link(line) or line.block.tag == "p"]
    return [*_leads(above[:25], " ".join(texts[:3]), description), *texts]


def _in_boxes(lines: list[Line], core: list[Line]) -> set[Line]:
    """What is set in between the paragraphs: teasers, lists of links, captions and forms."""
    spine: set[Node] = set()
    for line in core:
        for node in (line.block, *line.block.ancestors) if line.block.parent not in spine else (line.block,):
            spine.add(node)
    boxes: dict[Element, list[Line]] = defaultdict(list)
    for line in lines:
        if (box := line.block) not in spine:
            while isinstance(box.parent, Element) and box.parent not in spine:
                box = box.parent
            boxes[box].append(line)
    whole = sum(map(weight, lines))
    unwanted: set[Line] = set()
    for box, held in boxes.items():
        length = sum(len(line.text) for line in held)
        if box.tag in _TEXT_TAGS or length > 0.4 * whole or box.select_one("blockquote, table"):
            continue
        if box.tag in ("ul", "ol"):
            foreign = sum(len(line.text) * line.linked for line in held) > length / 2
        else:
            signs = "input, form, button, img, video" if length < 400 else "input, form, button"
            foreign = any(map(is_link, held)) or box.select_one(signs) is not None
        if foreign:
            unwanted.update(held)
    return unwanted


def _pointers(lines: list[Line], language: str | None) -> set[Line]:
    """Lines that send the reader elsewhere, and the headings of lists of links."""
    invitation = wording("invitation", language)
    unwanted = set()
    for n, line in enumerate(lines):
        text, neighbours = line.text, [*lines[max(0, n - 1) : n], *lines[n + 1 : n + 2]]
        if line.linked:
            labelled = line.linked > 0.5 and re.match(r"[^:]{3,25}:", text) and line.linked < 1
            in_list = is_link(line) and any(map(is_link, neighbours))
            if labelled or in_list or (len(text) < 250 and invitation.search(text)):
                unwanted.add(line)
        elif len(text) < 40 and any(map(is_link, lines[n + 1 : n + 2])):
            unwanted.update([line] if line.block.tag in HEADINGS or text.endswith(":") else [])
    return unwanted


def _without_edges(lines: list[Line], core: list[Line]) -> list[Line]:
    """Drops the bylines, labels and notes that come before the first paragraph and after the last."""
    parents = {line.block.parent for line in core}

    def is_text(line: Line) -> bool:
        return line.linked < 0.5 and (line.block.tag in _SHORT_TEXT_TAGS or line.block == core[0].block)

    paragraphs = [n for n, line in enumerate(lines) if weight(line)]
    first, last = paragraphs[0], paragraphs[-1]
    while (
        first
        and is_text(line := lines[first - 1])
        and (line.block.tag != "p" or line.block.parent in parents)
    ):
        first -= 1
    while last + 1 < len(lines) and is_text(lines[last + 1]):
        last += 1
    while last > paragraphs[0] and (lines[last].block.tag in HEADINGS or _is_note(lines[last])):
        last -= 1
    return lines[first : last + 1]


def _is_note(line: Line) -> bool:
    if not line.linked or len(line.text) > 300:
        return False
    return all(run.closest("em, i") for run in line.runs if len(run.data) > 3)


def _leads(lines: list[Line], opening: str, description: str) -> list[str]:
    """The paragraphs that are set apart under the headline."""
    leads: list[str] = []
    for line in lines:
        text, block = line.text, line.block
        if line.linked > 0.5 or size(text) < (150 if block.tag in HEADINGS else 60) or text[:50] in opening:
            continue
        names = " ".join(e.attr("class") or "" for e in (block, block.parent) if isinstance(e, Element))
        if (
            text[:40] == description[:40]
            or _LEAD_NAMES.search(names)
            or (block.tag == "p" and size(text) > 250)
        ):
            leads.append(text)
            opening += text
    return leads[:2]
