"""Takes an article's running text out of what newsrooms put around it."""

import re
from collections import Counter
from collections.abc import Set
from itertools import chain
from typing import NamedTuple

from rubrika.text.lines import RULE, plain, spaced, split_lines, without_repeated
from rubrika.text.newsroom import Newsroom, has_stop, is_table, newsroom
from rubrika.text.personal_data import redact
from rubrika.text.sentences import split_sentences

LONG_SENTENCE = 8
"""Words. A shorter sentence, such as "He declined to comment", recurs by chance."""
_HEADLINE = re.compile(r"(.{10,120}?)(?:  +|(?<=\.\.\.) +|(?<=…) +)(?=\S)")
_LETTER = re.compile(r"[^\W\d_]")
_BULLET = re.compile(r"^(?:[*•·▪●►… ]|[-–.](?!\d))+")
_FIGURE = re.compile("[0-9:٠-٩]")
_OPENING = 12
_BREAKS_OFF = re.compile(r"[^\W\d_],? ?[\[(]?(?:…|\.\.\.)[\])]?(?: [^\s.!?؟]+){0,3}$")
_LONGEST_ENDING = 60
"""Characters."""
_LONGEST_TEASER = 150
"""Words."""


class CleanText(NamedTuple):
    headline: list[str]
    """Its sentences."""
    body: list[list[str]]
    """Paragraphs of sentences."""
    prose: str
    """The body on one line."""
    repeated: int
    """Characters in the sentences that were taken out because the article had them already."""

    @property
    def paragraphs(self) -> list[list[str]]:
        return [self.headline, *self.body] if self.headline else self.body


def clean_article(
    title: str | None, text: str, language: str | None, repeated: Set[int], dropped: Counter[str]
) -> CleanText:
    """Running text without personal data. `repeated` holds `line_keys`; `dropped` counts the losses."""
    desk = newsroom(language)
    lines = without_repeated(split_lines(text), repeated, dropped)
    lines = [line for line in (plain(line, dropped) for line in lines) if line]
    title = _cut_slug(spaced(plain(title, dropped)) if title else "", lines, desk, dropped)
    headline = _take_headline(title, lines, desk, dropped)
    _cut_opening(lines, desk, dropped)
    _cut_sign_off(lines, desk, dropped)
    if headline and (desk.is_foreign(headline) or not _LETTER.search(headline)):
        dropped["headline without the language's words"] += 1
        headline = ""
    prose = [headline]
    for line in lines:
        if reason := _why_not_prose(line, desk, alone=len(lines) == 1):
            dropped[reason] += 1
        else:
            prose.append(spaced(line))
    # Before splitting, which would part `tel.` from its number.
    headline, *prose = redact("\n".join(prose), language, dropped).split("\n")
    body, seen, repeats = [], set(), 0
    for line in prose:
        sentences = []
        for sentence in split_sentences(line, language):
            if not sentence[0].isalpha():
                sentence = _BULLET.sub("", sentence)
            if _is_row(sentence):
                dropped["table or list"] += 1
            elif ":" in sentence[:12] and desk.is_credit(sentence):
                dropped["credit"] += 1
            elif desk.is_foreign(sentence):
                dropped["another language"] += 1
            elif sentence in seen and sentence.count(" ") >= LONG_SENTENCE - 1:
                dropped["repeated sentence"] += 1
                repeats += len(sentence)
            else:
                seen.add(sentence)
                sentences.append(sentence)
        if sentences:
            body.append(sentences)
    _cut_broken_ending(body, dropped)
    heading = split_sentences(headline, language) if headline else []
    return CleanText(heading, body, " ".join(chain.from_iterable(body)), repeats)


def redact_stored(text: str, language: str | None) -> str:
    """A text as stored, with plain characters and without personal data."""
    return redact("\n".join([plain(line, Counter()) for line in text.split("\n")]), language)


def _cut_slug(title: str, lines: list[str], desk: Newsroom, dropped: Counter[str]) -> str:
    """Cuts a mark such as `CORRECTED:` from the opening, and returns the title without it."""
    if found := desk.slug.match(title):
        title = title[found.end() :]
        dropped["desk note"] += 1
    if lines and (found := desk.slug.match(lines[0])):
        # A flash repeats its cut-off headline, with the mark.
        lines[:2] = filter(None, (line.removeprefix(found[0]) for line in lines[:2]))
        dropped["desk note"] += 1
    return title


def _take_headline(title: str, lines: list[str], desk: Newsroom, dropped: Counter[str]) -> str:
    """The title, or else the headline that opens the text; either way the text loses it."""
    if not lines:
        return title
    first, headline = lines[0], ""
    wire = desk.find_wire_dateline(first)
    if title and first.startswith(title) and _opens_sentence(first[len(title) :]):
        headline = title
    elif (found := _match_headline(first)) and _is_headline(found[1], first[found.end() :], title, desk):
        headline = found[1]
    elif wire and wire.start() > 10 and not title:
        headline = first[: wire.start()]
    elif (
        not title
        and len(lines) > 1
        and len(first) <= 120
        and (first.endswith(("...", "…")) or not has_stop(first))
    ):
        headline = (
            "" if wire or first == RULE or desk.note.match(first) or desk.dateline.match(first) else first
        )
    lines[:1] = filter(None, [first[len(headline) :].strip()])
    stem = headline.rstrip(". …")
    if (title and headline) or (stem != headline and lines and spaced(lines[0]).startswith(spaced(stem))):
        dropped["repeated headline"] += 1
        return title
    return title or spaced(headline).strip()


def _match_headline(line: str) -> re.Match[str] | None:
    """A headline that has lost its line end is followed by a wide gap or an ellipsis."""
    head = line[:124]
    return _HEADLINE.match(line) if "  " in head or "..." in head or "…" in head else None


def _opens_sentence(rest: str) -> bool:
    return not rest or rest.startswith("  ") or (rest[0] == " " and rest[1].isupper() and " - " in rest[:80])


def _is_headline(headline: str, rest: str, title: str, desk: Newsroom) -> bool:
    if title:
        return title.startswith(headline.rstrip(". …")) and headline.endswith(("...", "…"))
    if headline.endswith(("...", "…")):
        return not rest[0].islower() and (
            rest[0].isupper() or rest.startswith(headline[:10]) or headline.count(" ") > 3
        )
    return not has_stop(headline) and bool(
        rest[0].isupper() or not rest[0].isalpha() or desk.note.match(rest)
    )


def _cut_opening(lines: list[str], desk: Newsroom, dropped: Counter[str]) -> None:
    """The dateline; and where a rule stands above a wire's dateline, all above the rule is from the desk."""
    # What is left of a second headline may stand before the dateline.
    for number, line in enumerate(lines[:4]):
        if found := desk.find_wire_dateline(line):
            lines[number : number + 1] = filter(None, (line[: found.start()].strip(), line[found.start() :]))
            break
    for number, line in enumerate(lines[:_OPENING]):
        if number and lines[number - 1] == RULE and desk.wire_dateline.match(line):
            dropped["desk note"] += sum(line != RULE for line in lines[:number])
            del lines[:number]
            break
    opening = True
    for number, line in enumerate(lines):
        if found := desk.wire_dateline.match(line) or (desk.dateline.match(line) if opening else None):
            dropped["dateline"] += 1
            lines[number] = line[found.end() :].strip()
        opening = opening and (line == RULE or bool(desk.note.match(line)))
    lines[:] = [line for line in lines if line and line != RULE]


def _cut_sign_off(lines: list[str], desk: Newsroom, dropped: Counter[str]) -> None:
    if lines and (found := desk.find_sign_off(lines[-1])):
        dropped["credit"] += 1
        lines[-1:] = filter(None, [lines[-1][: found.start()].strip()])


def _cut_broken_ending(body: list[list[str]], dropped: Counter[str]) -> None:
    """A teaser stops in the middle of a sentence, perhaps before a link such as "Read more"."""
    ending = " ".join(body[-1][-2:])[-_LONGEST_ENDING:] if body else ""
    if not (("…" in ending or "..." in ending) and _BREAKS_OFF.search(ending)):
        return
    cut = len(body[-1]) - (1 if _BREAKS_OFF.search(body[-1][-1]) else 2)
    # One that has nothing else is left to the filter of stubs.
    if (cut or len(body) > 1) and sum(s.count(" ") for s in chain.from_iterable(body)) < _LONGEST_TEASER:
        dropped["broken off"] += 1
        body[-1:] = filter(None, [body[-1][:cut]])


def _is_row(sentence: str) -> bool:
    """A table that has lost its line ends comes apart as sentences."""
    if not (sentence[:1].isalpha() or _LETTER.search(sentence)) or (
        " " not in sentence and sentence.isupper()
    ):
        return True
    return bool(_FIGURE.search(sentence, 0, 25)) and is_table(sentence)


def _why_not_prose(line: str, desk: Newsroom, alone: bool) -> str | None:
    if desk.note.match(line):
        return "desk note"
    if desk.is_credit(line):
        return "credit"
    if is_table(line):
        return "table or list"
    return "fragment" if len(line) < 30 and line.count(" ") < 3 and not (alone or has_stop(line)) else None
