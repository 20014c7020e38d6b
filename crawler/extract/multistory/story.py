"""One story of a page of many: which of its lines are the headline."""

import re
from dataclasses import dataclass, replace

from rubrika.crawler.extract.lines import HEADINGS, Line
from rubrika.crawler.extract.multistory.looks import Looks
from rubrika.crawler.extract.wording import squeezed

HEADLINE_WORDS = 20
MENU_WORDS = 2

# An ellipsis, a question mark and an exclamation mark also end headlines.
_ENDS_SENTENCE = re.compile(r"(?<!\.)[.:][\"”»)]?$")


@dataclass
class Story:
    headline: list[Line]
    body: list[Line]


def words(line: Line) -> int:
    return line.text.count(" ") + 1


def ends_sentence(line: Line) -> bool:
    return _ENDS_SENTENCE.search(line.text[-4:]) is not None


def is_prose(line: Line) -> bool:
    """Surely no headline."""
    return line.linked < 0.5 and words(line) > (
        8 if line.text.endswith(".") and ends_sentence(line) else HEADLINE_WORDS
    )


def is_short(line: Line) -> bool:
    return words(line) <= HEADLINE_WORDS and not ends_sentence(line)


def without_navigation(lines: list[Line]) -> list[Line]:
    """Drops ornaments, and the short links that stand beside a marker."""
    lines = [line for line in lines if re.search(r"[^\W_ـ]", line.text)]
    kept = [
        n
        for n, line in enumerate(lines)
        if line.linked < 0.6 or words(line) > MENU_WORDS + 1 or line.block.tag in HEADINGS
    ]
    if not kept:
        return []
    first = kept[0]
    # A headline can be a link too.
    if first and (not is_short(lines[first]) or _is_one_link(lines[first - 1], lines[first])):
        first -= 1
    return lines[first : kept[-1] + 1]


def story_of(lines: list[Line], looks: Looks) -> Story | None:
    lines = without_navigation(lines)
    if lines and is_prose(lines[0]):
        lines = [*split_at_new_look(lines[0], looks), *lines[1:]]
    if not lines or (len(lines) == 1 and not is_prose(lines[0])):
        return None
    if len(lines) == 1 or words(lines[0]) > 2 * HEADLINE_WORDS:
        return Story([], lines)
    count = 2 if len(lines) > 2 and _has_second_line(lines, looks) else 1
    return Story(lines[:count], lines[count:])


def split_at_new_look(line: Line, looks: Looks) -> list[Line]:
    """Parts a headline from a body that it runs into."""
    look = looks.of_run(line.runs[0])
    count = next((n for n, run in enumerate(line.runs) if looks.of_run(run) != look), 0)
    head = squeezed("".join(run.data for run in line.runs[:count]))
    if (
        look == looks.of(line)
        or not line.text.startswith(head)
        or not MENU_WORDS <= head.count(" ") < HEADLINE_WORDS
    ):
        return [line]
    rest = replace(line, text=line.text[len(head) :].strip(), runs=line.runs[count:], gap=0)
    return [replace(line, text=head, runs=line.runs[:count]), rest] if rest.text else [line]


def _has_second_line(lines: list[Line], looks: Looks) -> bool:
    """The look decides, then the blocks, and only then the words."""
    first, second, third = lines[:3]
    look, first_look, body_look = looks.of(second), looks.of(first), looks.prevailing(lines[2:])
    if words(second) > 2 * HEADLINE_WORDS:
        return False
    if first_look != body_look and look in (first_look, body_look):
        # A byline is often as bold as the headline.
        return look == first_look and (second.gap <= third.gap or not second.text.endswith(":"))
    own_kind_of_block = first.block.tag == second.block.tag != third.block.tag
    if look == body_look and second.gap > third.gap and not own_kind_of_block:
        return False
    set_with_first = look == first_look and second.gap < third.gap and first.block == second.block
    return is_short(second) or (
        set_with_first and not is_prose(second) and third.gap > 1 and _is_apart(lines)
    )


def _is_apart(lines: list[Line]) -> bool:
    """Whether the first two lines are closer to each other than any two paragraphs are."""
    return lines[2].block != lines[1].block or all(line.gap > lines[1].gap for line in lines[2:])


def _is_one_link(upper: Line, lower: Line) -> bool:
    return upper.runs[-1].closest("a") == lower.runs[0].closest("a")
