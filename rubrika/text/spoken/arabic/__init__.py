"""Arabic as it is spoken: abbreviations, acronyms and Roman numerals here, and numbers in `numbers`."""

import re
from typing import Any

import regex

from rubrika.text.spoken.arabic.agreement import LETTER
from rubrika.text.spoken.arabic.forms import Numerals
from rubrika.text.spoken.arabic.numbers import Numbers
from rubrika.text.spoken.speaker import (
    ROMAN,
    UNSPEAKABLE,
    WORD_END,
    Speaker,
    any_of,
    roman_value,
    text_after,
    text_before,
)

_WESTERN = str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹٫٬٪", "0123456789" * 2 + ".,%")
_EASTERN = re.compile("[٠-٬۰-۹]")
# Typed right to left, the groups of a number come out in reverse, parted by ` .` or by the letter `ر`.
_REVERSED = re.compile(r"(?<![\d.])\d++(?:(?: \.|ر)\d+(?:،\d{3})*){1,5}")
_MAY_BE_REVERSED = re.compile(r"[.ر][0-9]")
_LETTERS_IN_CODE = re.compile(r"(?<![A-Za-z])[A-Za-z]{1,3}(?=-?\d)|(?<=\d)[A-Z]{1,2}(?![A-Za-z])")
_INITIALS = re.compile(rf"(?<![\w.])(?:{LETTER}\. ?){{2,9}}{LETTER}(?!\w)")
_ROMAN = re.compile(rf"(?=[IVX]{{2}})(?<![A-Za-z]){ROMAN}(?![A-Za-z])")
_PRONOUNCEABLE = re.compile("(?:[^AEIOUY]{0,2}+[AEIOUY]{1,2}+)+[^AEIOUY]{0,2}")


class Arabic(Speaker):
    script = regex.compile(r"[\p{Arabic}\p{Latin}\p{M}\u200c]+")

    def __init__(self, table: dict[str, Any]) -> None:
        self._numerals = Numerals(table)
        self._numbers = Numbers(table, self._numerals)
        super().__init__(table, self._numbers.readers)
        dotted = any_of(table["dotted"]).replace(r"\.", r" ?\. ?")
        self._dotted = re.compile(rf"(?<![\w.])(?:{dotted}){WORD_END}")
        self._ruler = re.compile(rf"(?:{table['rulers']})(?P<queen>ة)?(?: {LETTER}+){{1,3}} \Z")

    def say(self, sentence: str) -> str:
        if _EASTERN.search(sentence):
            sentence = sentence.translate(_WESTERN)
        if _MAY_BE_REVERSED.search(sentence):
            sentence = _REVERSED.sub(_in_order, sentence)
        return super().say(sentence)

    def before_numbers(self, sentence: str) -> str:
        if "-" in sentence:
            sentence = self._numbers.with_ranges(sentence)
        return _LETTERS_IN_CODE.sub(lambda letters: f" {self.spell(letters[0])} ", sentence)

    def phrases(self, sentence: str) -> str:
        if "I" in sentence or "X" in sentence:
            sentence = _ROMAN.sub(self._roman, sentence)
        if "." not in sentence[:-1]:
            return sentence
        sentence = _INITIALS.sub(lambda letters: self.spell(re.sub(r"\W", "", letters[0])), sentence)
        return self._dotted.sub(
            lambda short: f" {self.table['dotted'][short[0].replace(' ', '')]} ", sentence
        )

    def is_spelt(self, word: str) -> bool:
        return word.isupper() and len(word) <= 6 and not (len(word) > 3 and _PRONOUNCEABLE.fullmatch(word))

    def _roman(self, found: re.Match[str]) -> str:
        number, before = roman_value(found[0]), text_before(found)
        is_queen = before.endswith(("إليزابيث ", "اليزابيث "))
        if (ruler := self._ruler.search(before)) or is_queen:
            return self._numerals.ordinal(number, feminine=is_queen or bool(ruler and ruler["queen"]))
        return f" {self._numerals.cardinal(number)} "


def _in_order(found: re.Match[str]) -> str:
    """The part that is typed first is the fraction, unless all parts are groups of thousands."""
    *groups, last = reversed(re.split(r" \.|ر", found[0]))
    whole, following = ",".join(groups), text_after(found).lstrip()
    takes_fraction = following.startswith(("%", "نقط", "مليو", "مليا"))
    if len(last) == 3 and not takes_fraction and (len(groups) > 1 or following.startswith("سهم")):
        return f"{whole},{last}"
    return f"{whole}.{last}" if all(len(group) == 3 for group in groups[1:]) else UNSPEAKABLE
