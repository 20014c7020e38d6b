"""Comparing what a page says: with itself, and with the phrases in each language's rules."""

import re
import unicodedata
from functools import cache

from rubrika.text.languages import rules

_NO_LETTER = re.compile(r"[\W_]+")
_LETTER_VARIANTS = str.maketrans("أإآىة", "ااايه", "ـ")


def bare(text: str) -> str:
    """Its letters and digits alone, however they are stretched, vowelled, spaced or decorated."""
    text = _NO_LETTER.sub("", unicodedata.normalize("NFKC", text).casefold())
    return text if text.isascii() else text.translate(_LETTER_VARIANTS)


def squeezed(text: str) -> str:
    return " ".join(text.split())


@cache
def wording(kind: str, language: str | None) -> re.Pattern[str]:
    """Finds a phrase of the language or of English, in which templates come."""
    phrases = [phrase for code in {language, "en"} for phrase in rules(code).get("pages", {}).get(kind, ())]
    return re.compile("|".join(sorted(phrases)), re.I)
