"""The terms under which a text is indexed, and those that a query's word looks for."""

import re
from collections.abc import Sequence

from rubrika.text.languages import rules
from rubrika.text.stems import stems

_LONGEST_TERM = 60


def terms(words: Sequence[str], language: str | None) -> list[str]:
    """One term for each folded word. Figures stay whole."""
    cut = [word[:_LONGEST_TERM] for word in words]
    return [
        word if word.isdigit() else stem or word for word, stem in zip(cut, stems(cut, language), strict=True)
    ]


def related_terms(word: str, language: str | None) -> list[str]:
    """A folded word's own term, then those of its forms that the stemmer cannot reach."""
    forms = [word]
    for pattern, *replacements in rules(language).get("search", {}).get("forms", []):
        if not word.isdigit() and (match := re.match(pattern, word)):
            forms += map(match.expand, replacements)
    return list(dict.fromkeys(terms(forms, language)))
