"""Lines that say who wrote an article, when, and under which labels, and are no part of its text."""

import re
from functools import cache

from turbohtml import Text

from rubrika.crawler.extract.addresses import may_name_label
from rubrika.text.dates import parse_date
from rubrika.text.languages import CODES
from rubrika.text.markup.lines import Line
from rubrika.text.phrases import phrases, squeezed

# Sizes are in characters outside links.
_LONGEST_BYLINE = 70
_LONGEST_LIST = 200
_LONGEST_PLACE = 15
_MOST_WORDS_IN_A_DATE = 2
_WORD = re.compile(r"[^\W\d_]{2,}")


def is_byline(line: Line, follows_headline: bool) -> bool:
    """For a line before or after the text. Elsewhere a date alone may be a dateline, or a subheading."""
    if len(line.text) * (1 - line.linked) > _LONGEST_BYLINE:
        return False
    if _opening("category", "tag").match(line.text) or any(map(_is_marked, line.runs)):
        return True
    if follows_headline and len(_WORD.findall(line.text)) <= _MOST_WORDS_IN_A_DATE:
        return "," not in line.text[:_LONGEST_PLACE] and any(parse_date(line.text, code) for code in CODES)
    return False


def is_author_line(line: Line) -> bool:
    return len(line.text) < _LONGEST_BYLINE and _opening("author").match(line.text) is not None


def _is_marked(run: Text) -> bool:
    element = run.closest("a[href], time")
    return element is not None and (
        element.tag == "time"
        or element.matches("[rel~=tag], [rel~=category], [rel~=author]")
        or may_name_label(element.attr("href") or "")
    )


def listed_after_label(line: Line, kind: str) -> list[str]:
    """The names in a line such as "Tags: bicycles, boats", where `kind` is `tag` or `category`."""
    if ":" not in line.text or len(line.text) * (1 - line.linked) > _LONGEST_LIST:
        return []
    if not (label := _opening(kind).search(line.text)):
        return []
    rest = _opening("category", "tag", "author").split(line.text[label.end() :])[0]
    linked = [name for run in line.runs if run.closest("a") and (name := squeezed(run.data)) in rest]
    return linked or ([] if label.start() else [name.strip(" .|·") for name in re.split("[,،]", rest)])


@cache
def _opening(*kinds: str) -> re.Pattern[str]:
    words = "|".join(phrases(f"{kind}_label", *CODES).pattern for kind in kinds)
    return re.compile(rf"\b(?:{words}) ?:", re.I)
