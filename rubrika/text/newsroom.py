"""Recognises what is not running text, by the `[cleaning]` table of a language."""

import re
from functools import cache

from rubrika.text.languages import rules

_NEVER = "(?!)"
_ADDRESS = re.compile(r"\w@\w|https?://|www\.")
_STOPS = tuple(".!?؟…。！？।۔")
_CLOSERS = "\"'“”’»«)] "
_HEAD = 400
_TAIL = 120


class Newsroom:
    """A language's patterns.

    `dateline`, `note` and `slug` match a line's start, `credit` a whole line, `diary` an article's start,
    and `sign_off` its end.
    """

    def __init__(
        self,
        language: str | None,
        dateline: str = _NEVER,
        wire_dateline: str = _NEVER,
        note: str = _NEVER,
        slug: str = _NEVER,
        diary: str = _NEVER,
        misdecoded: str = "",
        credit: str = _NEVER,
        sign_off: str = _NEVER,
        native: str = _NEVER,
        foreign: str = r" the | and ",
        terms: dict[str, str] | None = None,
    ) -> None:
        def compiled(pattern: str) -> re.Pattern[str]:
            for name, alternatives in (terms or {}).items():
                pattern = pattern.replace(
                    f"<{name}>", f"(?:{'|'.join(alternatives.split()).replace('_', ' ')})"
                )
            return re.compile(pattern.replace("\n", ""))

        self._language = language
        self.dateline, self.wire_dateline, self.note = map(compiled, (dateline, wire_dateline, note))
        self.slug, self.diary, self.misdecoded = compiled(slug), compiled(diary), misdecoded
        self._credit, self._sign_off, self._native, self._foreign = map(
            compiled, (credit, sign_off, native, foreign)
        )

    def find_wire_dateline(self, line: str) -> re.Match[str] | None:
        """It names the agency in brackets, which makes it plain even in the middle of a line."""
        return self.wire_dateline.search(line, 0, _HEAD) if ")" in line[:_HEAD] else None

    def find_sign_off(self, line: str) -> re.Match[str] | None:
        if line.endswith(".") and not line.rstrip(". ").endswith((")", "»")):
            return None
        return self._sign_off.search(line, max(0, len(line) - _TAIL))

    def is_credit(self, line: str) -> bool:
        """An author, a source, or how to reach them."""
        if len(line) > _HEAD:
            return False
        return bool(
            self._credit.fullmatch(line) or (not has_stop(line) and len(line) < 150 and _ADDRESS.search(line))
        )

    def is_foreign(self, sentence: str) -> bool:
        """A detector alone takes sentences full of names for foreign, so it only confirms a suspicion."""
        if not self._language or self._native.search(sentence) or not self._foreign.search(sentence):
            return False
        from rubrika.text.detection import detect_language, in_script_of

        if self._native.pattern != _NEVER and not in_script_of(sentence, self._language):
            return True
        running = " ".join(word for word in sentence.split() if word.islower())
        return running.count(" ") >= 4 and detect_language(running) not in (None, self._language)


def has_stop(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith(_STOPS)


def is_table(line: str) -> bool:
    """Results, line-ups and prices are mostly names and figures, where prose is mostly small words."""
    head = line[:_HEAD]
    words = head.split(None, 24)
    if len(words) > 24:
        if not _names_and_figures(words[4:24:4]):
            return False
        words[24:] = words[24].split()
    gaps = head.count("  ") + head.count("\t") + head.count(" | ")
    if gaps > 1 and len(words) <= 3 * gaps and not has_stop(line):
        return True
    share = _names_and_figures(words)
    if share <= 0.5:
        return False
    if len(line) > _HEAD:
        words = line.split()
        share = _names_and_figures(words)
    if gaps > 1:
        return share > 0.5
    if not has_stop(line) or (len(words) > 3 and ": " in head) or (share == 1 and ":" in head):
        return share > 0.65
    return len(words) > 7 and share > 0.8


def _names_and_figures(words: list[str]) -> float:
    """Their share of the words."""
    firsts = [word.lstrip("\"'„“«(")[:1] for word in words]
    return (len(words) - sum(map(str.isalpha, firsts)) + sum(map(str.isupper, firsts))) / len(words)


@cache
def newsroom(language: str | None) -> Newsroom:
    return Newsroom(language, **rules(language).get("cleaning", {}))
