"""The stock phrases of news pages in each language, and the comparison of short texts."""

import re
from functools import cache, lru_cache

from rubrika.text.folding import fold
from rubrika.text.languages import rules

_NOT_ALPHANUMERIC = re.compile("[^a-z0-9]+")
_OPENING_BOUNDARY = re.compile(r"(?<![^|])\\b(\w)(?![?*{])")


@lru_cache(256)
def bare(text: str) -> str:
    """Its letters and digits alone, however they are stretched, vowelled, spaced or decorated."""
    return _NOT_ALPHANUMERIC.sub("", text.lower()) if text.isascii() else "".join(fold(text).split())


def squeezed(text: str) -> str:
    """With single spaces for all white space, and none at the ends."""
    text = text.strip()
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


@cache
def phrases(kind: str, *languages: str | None) -> re.Pattern[str]:
    """Finds a phrase of one kind in `pages.toml`. English always counts, since templates come in it."""
    tables = [rules(code).get("pages", {}) for code in {*languages, "en"}]
    return re.compile("|".join(sorted(phrase for table in tables for phrase in table.get(kind, ()))), re.I)


@cache
def lower_case_phrases(kind: str, *languages: str | None) -> re.Pattern[str]:
    """Like `phrases`, for text in lower case, which is searched several times faster."""
    # `re` skips ahead to a phrase's first letter only if every phrase opens with a letter, and not with \b.
    return re.compile(_OPENING_BOUNDARY.sub(r"\1(?<!\\w.)", phrases(kind, *languages).pattern))


def is_general_section(name: str, language: str | None) -> bool:
    """Whether it names no topic, as "News" and "Uncategorized" do not."""
    return phrases("no_section", language).fullmatch(name) is not None
