"""Sentences as a speech recogniser writes them, by the `[spoken]` table of a language."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import regex

from rubrika.text.languages import rules
from rubrika.text.numerals import Numerals
from rubrika.text.tokens import DIACRITICS

_DIGIT = re.compile(r"\d")
_GROUP = re.compile(r"\{(\d)(?::(\w+))?\}")
_ONE, _FEW, _MANY, _FRACTION = range(4)
_CONTEXT = 30


class _Speaker:
    def __init__(self, table: dict[str, Any]) -> None:
        self._numerals = Numerals(table["numerals"])
        self._few, self._point, self._units = table["few"], table["point"], table["units"]
        self._clitic = re.compile(table.get("clitic", "(?!)"))
        self._rewrites = [(re.compile(pattern), template) for pattern, template in table["rewrites"]]
        self._contexts = [
            (re.compile(rf"(?i)(?:{c.get('before', '')})\Z"), re.compile(f"(?i){c.get('after', '')}"), c)
            for c in table["contexts"]
        ]
        self._cases = {
            name: (re.compile(rf"(?:{_any_of(ends)})\b"), ends) for name, ends in table["cases"].items()
        }
        self._abbreviations = {short.replace(" ", ""): long for short, long in table["abbreviations"].items()}
        capitalised = {
            short.capitalize(): long for short, long in self._abbreviations.items() if len(short) > 2
        }
        self._abbreviations = capitalised | self._abbreviations
        shorts = _any_of(self._abbreviations).replace(r"\.", r" ?\. ?")
        self._abbreviation = re.compile(rf"(?<![\w.])(?:{shorts})(?:(?<!\w)|(?!\w))")
        self._number = re.compile(
            rf"(?P<whole>{table['grouped']}|\d+)(?:{table['decimal']}(?P<fraction>\d+))?"
            rf"(?:(?P<ordinal>{table.get('ordinal', '(?!)')})"
            rf"| ?(?P<unit>{_any_of(self._units)})(?:(?<!\w)|(?!\w)))?"
        )

    def write_out(self, sentence: str) -> str:
        if _DIGIT.search(sentence):
            for pattern, template in self._rewrites:
                sentence = pattern.sub(lambda found, template=template: self._fill(template, found), sentence)  # type: ignore[misc]
            sentence = self._number.sub(self._amount, sentence)
        return self._abbreviation.sub(
            lambda short: f" {self._abbreviations[short[0].replace(' ', '')]} ", sentence
        )

    def _fill(self, template: str, found: re.Match[str]) -> str:
        """`{1}` is a group as it stands, and `{1:name}` its number spelt by that rule set."""

        def group(slot: re.Match[str]) -> str:
            text = found[int(slot[1])] or ""
            return self._numerals.spell(int(text), slot[2]) if slot[2] else text

        return _GROUP.sub(group, template)

    def _amount(self, found: re.Match[str]) -> str:
        digits = "".join(filter(str.isdecimal, found["whole"]))
        before = found.string[max(0, found.start() - _CONTEXT) : found.start()]
        after = found.string[found.end() : found.end() + _CONTEXT]
        unit = self._units[found["unit"]].split("|") if found["unit"] else None
        usage = self._usage(before, f" {unit[_ONE]}" if unit else after, bool(found["ordinal"]))
        if fraction := found["fraction"]:
            point = self._point.split("|")
            whole = self._numerals.read(digits, self._usage("", f" {point[_ONE]}", False)["numerals"])
            words = f"{whole} {self._form(point, digits)} {self._numerals.read(fraction)}"
            words += f" {unit[_FRACTION]}" if unit else ""
        else:
            words = self._numerals.read(digits, usage["numerals"])
            words += f" {self._form(unit, digits)}" if unit else ""
        if "case" in usage:
            pattern, endings = self._cases[usage["case"]]
            words = pattern.sub(lambda ending: endings[ending[0]], words)
        return f"{'' if self._clitic.search(before) else ' '}{words} "

    def _usage(self, before: str, after: str, ordinal: bool) -> dict[str, Any]:
        """Which numerals and which case; for each, the first context that fits decides."""
        usage: dict[str, Any] = {}
        for preceding, following, context in self._contexts:
            if (
                context.get("ordinal", False) == ordinal
                and following.match(after)
                and preceding.search(before)
            ):
                usage = context | usage
        return {"numerals": "ordinal" if ordinal else "cardinal"} | usage

    def _form(self, forms: Sequence[str], digits: str) -> str:
        count = int(digits[-12:])
        return forms[_ONE if count == 1 else _FEW if self._few[0] <= count <= self._few[1] else _MANY]


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


@cache
def _speaker(language: str | None) -> _Speaker | None:
    table = rules(language).get("spoken")
    return _Speaker(table) if table else None


def speak(sentence: str, language: str | None) -> str:
    """Lower case and no punctuation. A language without the table keeps its digits and apostrophes."""
    sentence = DIACRITICS.sub("", sentence)
    if speaker := _speaker(language):
        sentence = speaker.write_out(sentence).replace("'", " ").replace("’", " ")
    return " ".join(filter(None, map(_bare, sentence.split())))


_WORD = regex.compile(r"[\p{L}\p{Nd}][\p{L}\p{M}\p{Nd}\u200c]*(?:['’]\p{L}+)*")


@lru_cache(1 << 17)
def _bare(word: str) -> str:
    return " ".join(_WORD.findall(word.lower()))
