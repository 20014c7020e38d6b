"""Reduces a word's forms to one stem, whatever its letter case and diacritics.

Give these functions lists of distinct words: they are fast because they work on a whole list at once.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import Stemmer

from rubrika.text.folding import fold_each
from rubrika.text.languages import rules

_UNWRITTEN = re.compile("[\u00ad\u200c\u200d\u2060]")  # soft hyphens and joiners


@dataclass(frozen=True)
class WordRules:
    """The `[words]` table of a language. A model keeps a copy, so later edits do not change its answers."""

    snowball: str | None = None
    """The Snowball stemmer of a language that lists no affixes."""
    prefixes: str = ""
    suffixes: str = ""
    """Every prefix and the longest suffix are cut, leaving `shortest` letters. Parted by spaces."""
    shortest: int = 3
    longest: int | None = None
    """Stems are cut to this many letters."""
    stop_words: str = ""

    def folded_stems(self, words: Sequence[str]) -> tuple[list[str], list[str]]:
        """The words folded, and their stems."""
        folded = fold_each(words)
        if not self.snowball:
            return folded, self.stem(folded)
        # Snowball's endings are spelt with their accents.
        accented = [_UNWRITTEN.sub("", unicodedata.normalize("NFKC", word.casefold())) for word in words]
        return folded, fold_each(self.stem(accented))

    def stem(self, words: Sequence[str]) -> list[str]:
        """The stems of words that are in lower case already and, but for Snowball, folded."""
        if self.snowball:
            stems = Stemmer.Stemmer(self.snowball, 0).stemWords(words)
        else:
            stems = self._stem.findall("\n".join([*words, ""]))
        return [stem[: self.longest] for stem in stems] if self.longest else stems

    @cached_property
    def _stem(self) -> re.Pattern[str]:
        prefixes, suffixes = (
            "|".join(sorted(fold_each(affixes.split()), key=len, reverse=True))
            for affixes in (self.prefixes, self.suffixes)
        )
        return re.compile(
            rf"(?:(?:{prefixes})(?=.{{{self.shortest}}}))*+(.{{0,{self.shortest}}}+.*?)(?:{suffixes})?\n"
        )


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
