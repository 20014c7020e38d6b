"""What speaking has in common across languages: finding the numbers, and reading the remaining words."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, TypeAlias

import regex

Reader: TypeAlias = Callable[[re.Match[str]], str | None]
"""Gives the words for what a pattern matched, or None to leave it to the next pattern."""

UNSPEAKABLE = "\0"
"""Stands for anything whose reading is not known, and costs the whole sentence."""
MAX_AMOUNT_DIGITS = 15
ROMAN = r"X{0,3}(?:IX|IV|V?I{0,3})(?<=[IVX])"
WORD_END = r"(?:(?<!\w)|(?!\w))"
"""Unlike `\\b`, it also holds after a symbol such as `%`."""

_DIGIT = re.compile(r"\d")
_WORD = regex.compile(r"[\p{L}\p{Nd}][\p{L}\p{M}\p{Nd}\u200c]*(?:['’]\p{L}+)*")
_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}\u200c]*")
# Formulas, markup and figures such as `²`.
_NOT_SPEECH = regex.compile(r"[\0=^|<\p{No}\p{Nl}]")
_ADDRESS = re.compile(r"(?<=\w)@\w|://|\.[a-z]{2,4}/\w")
_DOMAIN = re.compile(r"\W*((?:[\w-]+\.)+)([a-z]{2,4})\W*")
_CONTEXT = 70


class Speaker:
    script: regex.Pattern[str]
    """Letters of the alphabets that the language's speakers can read aloud."""

    def __init__(self, table: dict[str, Any], readers: list[tuple[str, Reader]]) -> None:
        """The `readers` are tried in order at each number, and the last must read any digits."""
        self.table = table
        self._readers = [(re.compile(pattern), read) for pattern, read in readers]
        self._rewrites = [(re.compile(gate), re.compile(old), new) for gate, old, new in table["rewrites"]]
        self._say_word = lru_cache(1 << 17)(self._word)

    def say(self, sentence: str) -> str:
        if ("/" in sentence or "@" in sentence) and _ADDRESS.search(sentence):
            return ""
        if _DIGIT.search(sentence):
            for gate, old, new in self._rewrites:
                if gate.search(sentence):
                    sentence = old.sub(new, sentence)
            sentence = self._say_numbers(self.before_numbers(sentence))
        said = " ".join(filter(None, map(self._say_word, self.phrases(sentence).split())))
        return "" if UNSPEAKABLE in said else said

    def before_numbers(self, sentence: str) -> str:
        """Prepares a sentence that has digits."""
        return sentence

    def phrases(self, sentence: str) -> str:
        """Writes out what depends on its neighbours, such as abbreviations that agree with a noun."""
        return sentence

    def is_spelt(self, word: str) -> bool:
        """Whether it is an acronym that is said letter by letter."""
        return False

    def spell(self, letters: str) -> str:
        names = self.table["letters"]
        return " ".join(names.get(letter, letter) for letter in letters.upper())

    def _say_numbers(self, sentence: str) -> str:
        parts, position = [], 0
        while digit := _DIGIT.search(sentence, position):
            for pattern, read in self._readers:
                if (found := pattern.match(sentence, digit.start())) and (words := read(found)) is not None:
                    parts += [sentence[position : found.start()], words, " "]
                    position = found.end()
                    break
        return "".join(parts) + sentence[position:]

    def _word(self, token: str) -> str:
        """What stands between two spaces."""
        if self.script.fullmatch(token):
            return self._letters(token)
        if _NOT_SPEECH.search(token):
            return UNSPEAKABLE
        if (domain := _DOMAIN.fullmatch(token)) and (ending := self.table["domains"].get(domain[2])):
            names = [
                self.table["domains"].get(name) or self._word(name) for name in domain[1].split(".")[:-1]
            ]
            return f" {self.table['dot']} ".join([*names, ending])
        for symbol, name in self.table["symbols"].items():
            token = token.replace(symbol, f" {name} ")
        words = _LETTERS.findall(token)
        if not all(map(self.script.fullmatch, words)):
            return UNSPEAKABLE
        return " ".join(map(self._letters, words))

    def _letters(self, word: str) -> str:
        return (
            self.table["abbreviations"].get(word)
            or (self.spell(word) if self.is_spelt(word) else word).lower()
        )


@lru_cache(1 << 17)
def bare_words(token: str) -> str:
    return " ".join(_WORD.findall(token.lower()))


def text_before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - _CONTEXT) : found.start()]


def text_after(found: re.Match[str]) -> str:
    return found.string[found.end() : found.end() + _CONTEXT]


def any_of(words: Iterable[str]) -> str:
    """A pattern that prefers the longest."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


def word_lists(table: dict[str, Any]) -> dict[str, frozenset[str]]:
    return {name: frozenset(words.split()) for name, words in table["words"].items()}


def roman_value(letters: str) -> int:
    subtracted = letters.count("IV") + letters.count("IX")
    return 10 * letters.count("X") + 5 * letters.count("V") + letters.count("I") - 2 * subtracted


def digits_of(text: str) -> str:
    return text if text.isdecimal() else "".join(filter(str.isdecimal, text))
