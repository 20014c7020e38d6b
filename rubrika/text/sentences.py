"""Splits a paragraph into sentences, by the `[sentences]` table of its language."""

import re
from functools import cache

from rubrika.text.languages import rules

LONGEST_SENTENCE = 2000
_STOPS = ".!?؟…。！？।۔"
# The stops, any closing quotes (French sets them apart), the gap, and (looking ahead) the word after any
# opening quotes. It matches even without that word, so that a long run of stops is scanned once.
_ENDING = re.compile(
    rf"""([{_STOPS}](?: ?[{_STOPS}])*+)["'“”‘’»«)\]]{{0,3}}+(?: [»›](?= ))?+( ?)"""
    rf"""(?=["'„“‚‘«»(\[–—•*\- ]{{0,4}}+(\w\.|\w{{1,20}})|)"""
)
# The same where only full stops occur, as in most paragraphs: one character is much faster to look for.
_FULL_STOP_ENDING = re.compile(_ENDING.pattern.replace(f"[{_STOPS}]", r"\.", 1))
_ROMAN = re.compile("[IVX]+")
_DAY_AND_MONTH = re.compile(r"(?<![\d.])[0-3]?\d\. ?(?:0?[1-9]|1[0-2])$")
# Languages without a table of their own in which a stop after a number makes it an ordinal.
_ORDINAL_STOP = (
    "bs",
    "da",
    "et",
    "eu",
    "fi",
    "fo",
    "hr",
    "hu",
    "is",
    "lv",
    "nb",
    "nn",
    "no",
    "sk",
    "sl",
    "sr",
    "tr",
)
_CURRENCY = re.compile("[A-Z]{3}")
_PAUSE = re.compile("[,;،؛] ?(?=\\D)")
_OPENERS = "\"'„“‚‘«»([-–/"


class _Splitter:
    def __init__(
        self,
        abbreviations: str = "",
        final_abbreviations: str = "",
        units: str = "",
        openers: str = "",
        ordinal_stop: bool = False,
        after_ordinals: str = "",
        clause: str | None = None,
        long_sentence: int = LONGEST_SENTENCE,
    ) -> None:
        self._abbreviations, self._final = set(abbreviations.split()), set(final_abbreviations.split())
        self._units, self._openers, self._ordinal_stop = (
            set(units.split()),
            set(openers.split()),
            ordinal_stop,
        )
        self._after_ordinals = set(after_ordinals.split())
        self._long = long_sentence
        self._breaks = [(re.compile(clause), long_sentence)] if clause else []
        self._breaks += [
            (_PAUSE, min(2 * long_sentence, LONGEST_SENTENCE)),
            (re.compile(" "), LONGEST_SENTENCE),
        ]

    def split(self, paragraph: str) -> list[str]:
        sentences, start = [], 0
        endings = _ENDING if any(map(paragraph.__contains__, _STOPS[1:])) else _FULL_STOP_ENDING
        for ending in endings.finditer(paragraph):
            stop, (stops, gap, following) = ending.start(), ending.groups()
            if following and self._ends(paragraph[max(start, stop - 48) : stop], stops, gap, following):
                sentences.append(paragraph[start : ending.start(2)])
                start = ending.end()
        sentences.append(paragraph[start:])
        if len(paragraph) > self._long:
            return [part for s in sentences for part in (self._shorten(s) if len(s) > self._long else (s,))]
        return sentences

    def _ends(self, before: str, stops: str, gap: str, following: str) -> bool:
        first = following[0]
        if first.islower() or not before:
            return False
        head, _, last = before.rpartition(" ")
        if not gap and first.isascii() and (last[-1:].isdigit() or not _is_run_on(last, following)):
            return False
        if stops != ".":
            # Where letters have no case, dots are as often a pause as an end.
            return first.isupper() or bool(stops.strip(". …"))
        if head and last.startswith("(") and last[1:].isalpha():
            return False  # a lone word in brackets is an abbreviation, as in `Silva (Portug.) - Berg`
        word = last.lstrip(_OPENERS).rpartition(".")[2]
        if not word:
            return not (head[-1:].isdigit() and first.isdigit()) and not self._is_short(
                head.rpartition(" ")[2]
            )
        if word.isdigit():
            return self._ends_after_number(head, last, following)
        if word in self._units and (len(word) > 1 or head[-1:].isdigit()):
            return first.isalpha()
        if word[0].isdigit():
            return True
        if word.lower() in self._final:
            # Not in `5 mil. Kč`, `3 mld. USD` or `Jan. 15`.
            return first.isalpha() and following not in self._units and not _CURRENCY.fullmatch(following)
        if len(word) == 1 and not word.isalpha():
            return True
        if (self._is_short(word) or (self._ordinal_stop and _ROMAN.fullmatch(word))) and not word.islower():
            return following in self._openers and word.lower() not in self._abbreviations
        return not self._is_short(word)

    def _is_short(self, word: str) -> bool:
        return (len(word) == 1 and word.isalpha()) or word.lower() in self._abbreviations

    def _ends_after_number(self, head: str, number: str, following: str) -> bool:
        if following[0].isdigit() or not head or following in self._after_ordinals:
            return False
        if not self._ordinal_stop or len(number) > 2 or following in self._openers:
            return True
        if _DAY_AND_MONTH.search(f"{head[-8:]} {number}"):
            return True
        # `v Praze 5. Radnice` ends a sentence; `porazil 1. FC Brno` and `Na 21. Mezinárodním` do not.
        previous = head.rpartition(" ")[2]
        return previous.istitle() and previous.isalpha() and previous not in self._openers

    def _shorten(self, sentence: str) -> list[str]:
        """Halve a sentence that is too long, at the best kind of break near its middle."""
        size = len(sentence)
        for pattern, longest in self._breaks:
            if size > longest and (
                cuts := [cut.end() for cut in pattern.finditer(sentence, size // 8, size - size // 8)]
            ):
                middle = min(cuts, key=lambda cut: abs(2 * cut - size))
                return self._shorten(sentence[:middle].rstrip()) + self._shorten(sentence[middle:])
        return [sentence]


def _is_run_on(last: str, following: str) -> bool:
    """`skončil.Další` is two sentences, unlike `example.com`, `ASP.NET` and `3.5`."""
    if following[0].isdigit():
        return len(last) > 2 and last.isalpha() and last.upper() == last.lower()
    return len(last) > 3 and last.isalpha() and last == last.lower() and following.istitle()


@cache
def _splitter(language: str | None) -> _Splitter:
    return _Splitter(**rules(language).get("sentences", {"ordinal_stop": language in _ORDINAL_STOP}))


def split_sentences(paragraph: str, language: str | None) -> list[str]:
    """The paragraph's words must be parted by single spaces."""
    return _splitter(language).split(paragraph)
