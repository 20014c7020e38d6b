"""The terms under which a text is indexed, and those that a query's word looks for."""

import re
import unicodedata
from collections.abc import Sequence

from rubrika.text.languages import rules
from rubrika.text.stems import word_rules

_LONGEST_TERM = 60
# Stored indexes hold their terms without these: accents that a stemmer adds, and two Quranic signs.
_MARKS = re.compile("[\u0300-\u036f\u06e5\u06e6]")


def terms(words: Sequence[str], language: str | None) -> list[str]:
    """One term for each folded word. Figures stay whole."""
    cut = [word[:_LONGEST_TERM] for word in words]
    stems = _without_marks(word_rules(language).stem(_without_marks(cut)))
    return [word if word.isdigit() else stem or word for word, stem in zip(cut, stems, strict=True)]


def _without_marks(words: list[str]) -> list[str]:
    return _MARKS.sub("", unicodedata.normalize("NFKD", "\n".join([*words, ""]))).split("\n")[:-1]


def related_terms(word: str, language: str | None) -> list[str]:
    """A folded word's own term, then those of its forms that the stemmer cannot reach."""
    forms = [word]
    for pattern, *replacements in rules(language).get("search", {}).get("forms", []):
        if not word.isdigit() and (match := re.match(pattern, word)):
            forms += map(match.expand, replacements)
    return list(dict.fromkeys(terms(forms, language)))
