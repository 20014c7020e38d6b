"""Reduces a word's forms to one stem, whatever its letter case and diacritics.

Give these functions lists of distinct words: they are fast because they work on a whole list at once.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import Stemmer

from rubrika.text.languages import rules

# Soft hyphens and joiners; and Arabic vowel signs and tatweel, which most writers leave out.
_UNWRITTEN = "\u00ad\u200c\u200d\u2060\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
_ACCENTS = "\u0300-\u036f"


@dataclass(frozen=True)
class WordRules:
    """The `[words]` table of a language. A model keeps a copy, so later edits do not change its answers."""

    snowball: str | None = None
    """The Snowball stemmer of a language that lists no affixes."""
    letters: dict[str, str] = field(default_factory=dict)
    """Spellings to merge."""
    prefixes: str = ""
    suffixes: str = ""
    """Every prefix and the longest suffix are cut, leaving `shortest` letters. Parted by spaces."""
    shortest: int = 3
    longest: int | None = None
    """Stems are cut to this many letters."""
    stop_words: str = ""

    def fold(self, words: Sequence[str]) -> list[str]:
        """Lower case, without diacritics."""
        return _words(self._lines(words, _UNWRITTEN + _ACCENTS))

    def folded_stems(self, words: Sequence[str]) -> tuple[list[str], list[str]]:
        """The words folded, and their stems."""
        folded = self._lines(words, _UNWRITTEN + _ACCENTS)
        if self.snowball:
            # Snowball's endings are spelt with their accents.
            accented = _words(unicodedata.normalize("NFC", self._lines(words, _UNWRITTEN)))
            stems = self.fold(Stemmer.Stemmer(self.snowball, 0).stemWords(accented))
        else:
            stems = self._stem.findall(folded)
        return _words(folded), [stem[: self.longest] for stem in stems] if self.longest else stems

    def _lines(self, words: Sequence[str], dropped: str) -> str:
        lines = "\n".join([*words, ""])
        if lines.count("\n") != len(words):
            return self._lines([word.replace("\n", " ") for word in words], dropped)
        lines = re.sub(f"[{dropped}]", "", unicodedata.normalize("NFKD", lines).casefold())
        for variant, letter in self.letters.items():
            lines = lines.replace(variant, letter)
        return lines

    @cached_property
    def _stem(self) -> re.Pattern[str]:
        prefixes, suffixes = (
            "|".join(sorted(self.fold(affixes.split()), key=len, reverse=True))
            for affixes in (self.prefixes, self.suffixes)
        )
        return re.compile(
            rf"(?:(?:{prefixes})(?=.{{{self.shortest}}}))*+(.{{0,{self.shortest}}}+.*?)(?:{suffixes})?\n"
        )


def _words(lines: str) -> list[str]:
    return lines.split("\n")[:-1]


@cache
def word_rules(language: str | None) -> WordRules:
    """A language that lists no suffixes gets its Snowball stemmer, where there is one."""
    table = rules(language).get("words", {})
    if language and "suffixes" not in table:
        try:
            Stemmer.Stemmer(language)
        except (KeyError, UnicodeError):
            return WordRules(**table)
        return WordRules(snowball=language, **table)
    return WordRules(**table)


def stems(words: Sequence[str], language: str | None) -> list[str]:
    """One stem for each word; empty for a word that is nothing but diacritics."""
    return word_rules(language).folded_stems(words)[1]
