"""What is set in between an article's paragraphs: teasers, lists of links, captions, forms and appeals."""

import re
from collections import defaultdict

from turbohtml import Element, Node

from rubrika.text.languages import CODES
from rubrika.text.markup.lines import HEADINGS, Line, without_repeats
from rubrika.text.markup.prose import is_link, is_mostly_linked, weight
from rubrika.text.phrases import lower_case_phrases

_TEXT_TAGS = frozenset(["p", "blockquote", "table", "pre", *HEADINGS])
_LABEL = re.compile(r"[^:]{3,25}:")

_LARGEST_BOX = 0.4
"""As a share of all the running text. The sizes below are in characters."""
_LONGEST_CAPTION = 400
_LONGEST_INVITATION = 250
_LONGEST_LIST_HEADING = 40


def without_inserts(lines: list[Line], paragraphs: list[Line]) -> list[Line]:
    """`paragraphs` are those of the lines that are surely the article's."""
    unwanted = _in_boxes(lines, paragraphs) | _pointers(lines)
    kept = [line for line in lines if line not in unwanted] if unwanted else lines
    return without_repeats(kept if any(map(weight, kept)) else lines)


def _in_boxes(lines: list[Line], paragraphs: list[Line]) -> set[Line]:
    spine: set[Node] = {line.block for line in paragraphs}
    for parent in {line.block.parent for line in paragraphs}:
        spine.update((parent, *parent.ancestors) if parent else ())
    boxes: dict[Element, list[Line]] = defaultdict(list)
    for line in lines:
        if (box := line.block) not in spine:
            while isinstance(box.parent, Element) and box.parent not in spine:
                box = box.parent
            if box.tag not in _TEXT_TAGS:
                boxes[box].append(line)
    largest = _LARGEST_BOX * sum(map(weight, lines)) if boxes else 0
    unwanted: set[Line] = set()
    for box, held in boxes.items():
        length = sum(len(line.text) for line in held)
        if length > largest or box.select_one("blockquote, table"):
            continue
        if box.tag in ("ul", "ol"):
            foreign = sum(len(line.text) * line.linked for line in held) > length / 2
        else:
            controls = "input, form, button" + ", img, video" * (length < _LONGEST_CAPTION)
            foreign = any(map(is_link, held)) or box.select_one(controls) is not None
        if foreign:
            unwanted.update(held)
    return unwanted


def _pointers(lines: list[Line]) -> set[Line]:
    """Lines that send the reader elsewhere, and the headings of lists of links."""
    invitation = lower_case_phrases("invitation", *CODES)
    unwanted = set()
    for n, line in enumerate(lines):
        text = line.text
        if line.linked:
            labelled = is_mostly_linked(line) and line.linked < 1 and _LABEL.match(text)
            in_list = is_link(line) and any(map(is_link, lines[max(0, n - 1) : n] + lines[n + 1 : n + 2]))
            if labelled or in_list or (len(text) < _LONGEST_INVITATION and invitation.search(text.lower())):
                unwanted.add(line)
        elif len(text) < _LONGEST_LIST_HEADING and any(map(is_link, lines[n + 1 : n + 2])):
            unwanted.update([line] if line.block.tag in HEADINGS or text.endswith(":") else [])
    return unwanted
