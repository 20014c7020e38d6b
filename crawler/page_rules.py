"""The part of a profile that says how a page becomes articles. The defaults suit any site."""

import re
from collections.abc import Callable
from typing import Any, Literal, TypeAlias
from zoneinfo import ZoneInfo

import turbohtml
from msgspec import Struct

from rubrika.text.detection import language_code

_ATTRIBUTE = re.compile(r"(.*?)\s*::attr\(\s*([^()\s]+)\s*\)\s*", re.S)


class Pick(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where a value is: the text of what `css` selects or, after `::attr(name)`, an attribute."""

    css: str
    pattern: str | None = None
    """Only values that match count, and a group narrows the value to that group."""
    above: float | None = None
    """Only numbers above this count."""

    @property
    def parts(self) -> tuple[str, str | None]:
        """The selector proper, and the attribute."""
        found = _ATTRIBUTE.fullmatch(self.css)
        return (found[1], found[2]) if found else (self.css, None)


Picks: TypeAlias = str | Pick | tuple[str | Pick, ...] | Literal[False]
"""Of several, the first that finds anything is used. False leaves the field empty."""


class PageRules(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A field without a selector is found as on a site without a profile."""

    language: str | None = None
    encoding: str | None = None
    timezone: str | None = None
    id_pattern: str | None = None
    """Its first group that matches in an address is the article's id."""
    date_pattern: str | None = None
    """Finds the groups `year`, `month` and `day` in an address."""

    title: Picks = ()
    text: Picks = ()
    keywords: Picks = ()
    section: Picks = ()
    published: Picks = ()
    updated: Picks = ()
    """Unused. Profiles of the first release have it."""
    press_release: Picks = ()
    paid: Picks = ()
    paywalled: Picks = ()

    remove: str | None = None
    """Selects elements to drop before the text is read."""
    remove_text: str | None = None
    """A pattern to cut out of the text."""
    ignore_keywords: tuple[str, ...] = ()
    site_keywords: tuple[str, ...] = ()
    """Contents of `meta keywords` that are the whole site's, and no article's own."""
    sections: dict[str, str] = {}
    """A section as the site writes it, in a page or in its menu, and the name to store."""
    split_at: str | None = None
    """On a page of many articles, the word that follows each."""

    def __post_init__(self) -> None:
        """msgspec reports a ValueError raised here with the place of this table in the file."""
        for key in self.__struct_fields__:
            try:
                if (value := getattr(self, key)) and key in _CHECKS:
                    _CHECKS[key](value)
            except (ValueError, LookupError, OSError, re.error) as error:
                raise ValueError(f"`{key}` is wrong: {error.args[0]}") from None


def alternatives(picks: Picks) -> list[Pick]:
    listed = picks if isinstance(picks, tuple) else (picks,) if picks else ()
    return [Pick(css=pick) if isinstance(pick, str) else pick for pick in listed]


def _check_picks(picks: Picks) -> None:
    for pick in alternatives(picks):
        turbohtml.parse("").select(pick.parts[0])
        re.compile(pick.pattern or "")


def _check_language(language: str) -> None:
    if language_code(language) != language:
        raise ValueError(f"{language!r} is not a language code such as cs or ar")


def _check_marker(marker: str) -> None:
    if not any(map(str.isalnum, marker)):
        raise ValueError("it needs a word")


def _check_id_pattern(pattern: str) -> None:
    if not re.compile(pattern).groups:
        raise ValueError("it needs a group in brackets around the id")


def _check_date_pattern(pattern: str) -> None:
    if not {"year", "month", "day"} <= re.compile(pattern).groupindex.keys():
        raise ValueError("it needs the groups (?P<year>…), (?P<month>…) and (?P<day>…)")


SELECTED_FIELDS = (
    *("title", "text", "keywords", "section", "published"),
    *("press_release", "paid", "paywalled"),
)
_CHECKS: dict[str, Callable[[Any], object]] = dict.fromkeys(SELECTED_FIELDS, _check_picks) | {
    "language": _check_language,
    "encoding": lambda label: turbohtml.parse(b"", encoding=label),
    "timezone": ZoneInfo,
    "id_pattern": _check_id_pattern,
    "date_pattern": _check_date_pattern,
    "remove": turbohtml.parse("").select,
    "remove_text": re.compile,
    "split_at": _check_marker,
}
