"""Template filters. None of them makes markup: the templates do, and escape what they are given."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from babel import Locale, UnknownLocaleError


@lru_cache(256)
def language_attributes(language: str | None) -> dict[str, str]:
    """By the language, since an Arabic paragraph may open with a Latin name."""
    try:
        return {"lang": language or "", "dir": Locale.parse(language).text_direction}
    except (TypeError, ValueError, UnknownLocaleError):
        return {"lang": language or "", "dir": "auto"}


def web_address(url: str | None) -> str | None:
    """A stored address may be `javascript:` or worse."""
    return url if url and re.match(r"https?://", url, re.IGNORECASE) else None


def pieces(text: str, marks: Iterable[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """The text in runs, each with whether it is marked."""
    position = 0
    for start, end in sorted(marks):
        if start >= position:
            yield text[position:start], False
            yield text[start:end], True
            position = end
    yield text[position:], False


def places(text: str, words: Iterable[str]) -> list[tuple[int, int]]:
    pattern = "|".join(map(re.escape, sorted(filter(None, words), key=len, reverse=True)))
    found = re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", text, re.IGNORECASE) if pattern else ()
    return [match.span() for match in found]


FILTERS: dict[str, Any] = {
    "language": language_attributes,
    "web_address": web_address,
    "pieces": pieces,
    "places": places,
    "number": "{:,}".format,
    "minute": "{:%Y-%m-%d %H:%M} UTC".format,
    "percent": "{:.0%}".format,
}
