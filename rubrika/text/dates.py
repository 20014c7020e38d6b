"""Dates as people write them. Nothing is guessed: a date has its day, month and year, or is none."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from babel import Locale, UnknownLocaleError

from rubrika.text.languages import rules
from rubrika.text.phrases import bare

_WORD = r"[^\W\d_]{2,15}"
_GAP = r"[ .,،/()-]{0,3}?(?:\b|(?=\d))"
_ORDINAL = r"(?:st|nd|rd|th|er|º|\.)?"
_YEAR = r"(?P<year>(?:1[89]|2[01])\d\d)(?!\d)"
_FORMS = tuple(
    map(
        re.compile,
        (
            rf"(?<![\d.]){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)[日일]?",
            rf"(?<!\d)(?P<first>\d\d?) ?(?P<mark>[-/.]) ?(?P<second>\d\d?) ?(?P=mark) ?{_YEAR}",
            r"(?<![\d./-])(?P<first>\d\d?)(?P<mark>[/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d\d)(?![./]?\d)",
            # 5 March 2019; 5 de marzo de 2019; 5 آذار (مارس) 2019
            rf"(?<!\d)(?P<day>\d\d?){_ORDINAL}[ /-]{{0,3}}(?P<name>(?:{_WORD}{_GAP}){{1,4}}?)"
            rf"[ .,،/)-]{{0,4}}{_YEAR}",
            # 12 كانون 2 2021
            rf"(?<!\d)(?P<day>\d\d?)[ /-]{{0,3}}(?P<name>[^\W\d_]{{1,15}} ?[12])[ .,،/-]{{1,3}}{_YEAR}",
            rf"\b(?P<name>(?:{_WORD} )?{_WORD})\.? ?(?P<day>\d\d?){_ORDINAL}(?: ?[,،] ?| ){_YEAR}",
            rf"(?<!\d){_YEAR}[. /-]{{1,2}}(?P<name>{_WORD})[. /-]{{1,2}}(?P<day>\d\d?)(?![\d:])",
            r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?=$|t?\d{4}(?:\d\d)?\b|t\d)",
        ),
    )
)
_CLOCK = (
    r"(?P<hour>\d\d?)[:h時](?P<minute>\d\d)(?::(?P<seconds>\d\d)(?:[.,]\d+)?)?(?!\d)"
    r"(?: ?(?P<half>[ap]\.?m\b\.?|(?!z\b|utc|gmt)[^\W\d_]{1,6}\b))?"
    r"(?: ?(?P<utc>z\b|utc|gmt)?(?: ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d:]))?)"
)
_ARABIC = re.compile("[\u0621-\u064a]")
_CLOCK_AFTER = re.compile(rf"\D{{1,14}}?{_CLOCK}")
_CLOCK_BEFORE = re.compile(rf"(?<![\d:]){_CLOCK}\D{{1,14}}$")
# Direction marks, Arabic vowel signs and tatweel would break a form apart.
_PLAIN = str.maketrans("–\\", "-/", "\u200e\u200f\u061c\u202a\u202b\u202cـًٌٍَُِّْ")


class _Calendar(NamedTuple):
    months: dict[str, int]
    day_first: bool
    morning: frozenset[str]
    afternoon: frozenset[str]


def parse_date(text: str, language: str | None = None, *, day_first: bool | None = None) -> date | None:
    """The first date in a text: a `datetime` if a time goes with it, aware if it names its offset.

    `language` (`cs`, `en-GB`) gives the month names beside the English ones and, unless `day_first`
    does, says how to read 05/03/2019. A date with dots always has its day first.
    """
    text = text.strip()
    if text[4:5] == "-" == text[7:8] and "18" <= text[:2] <= "21":
        with suppress(ValueError):
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    text = _plain(text)
    found = min(_dates(text, language, day_first), key=lambda dated: dated[0].start(), default=None)
    if not found:
        return None
    match, day = found
    clock = _CLOCK_AFTER.match(text, match.end()) or _CLOCK_BEFORE.search(
        text, max(0, match.start() - 40), match.start()
    )
    with suppress(ValueError):
        return datetime.combine(day, _time(clock, language)) if clock else day
    return day


def _plain(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).lower().split())
    return re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)


def _dates(text: str, language: str | None, day_first: bool | None) -> Iterator[tuple[re.Match[str], date]]:
    """The first real date in each form."""
    for form in _FORMS:
        for match in form.finditer(text):
            with suppress(ValueError):
                yield match, _day(match.groupdict(), language, day_first)
                break


def _day(parts: dict[str, str], language: str | None, day_first: bool | None) -> date:
    year = int(parts["year"])
    if year < 100:
        year += 2000 if year < 69 else 1900  # as POSIX reads two digits
    if "name" in parts:
        return date(year, _month(parts["name"], language), int(parts["day"]))
    if "month" in parts:
        return date(year, int(parts["month"]), int(parts["day"]))
    day, month = int(parts["first"]), int(parts["second"])
    if day_first is None:
        day_first = parts["mark"] == "." or _calendar(language).day_first
    if month > 12 or (day <= 12 and not day_first):
        day, month = month, day
    return date(year, month, day)


def _month(written: str, language: str | None) -> int:
    """0, which is no month, unless one or two of the words name one."""
    # Arabic names cannot be taken for another language's, so they need no language.
    months = _calendar("ar" if _ARABIC.search(written) and language in (None, "en") else language).months
    words = re.findall(_WORD, written) if written[-1] not in "12" else [written]
    names = map(bare, [*map("".join, pairwise(words)), *words])
    return next((months[name] for name in names if name in months), 0)


def _time(clock: re.Match[str], language: str | None) -> time:
    hour, zone = int(clock["hour"]), None
    if clock["half"] and hour <= 12:
        calendar, half = _calendar(language), clock["half"].replace(".", "")
        if half in calendar.morning | calendar.afternoon:
            hour = hour % 12 + 12 * (half in calendar.afternoon)
    if clock["utc"] or clock["sign"]:
        offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    return time(hour, int(clock["minute"]), int(clock["seconds"] or 0), tzinfo=zone)


@lru_cache(256)
def _calendar(language: str | None) -> _Calendar:
    """From CLDR, with what the language's own file adds."""
    tag = (language or "").replace("-", "_")
    own = rules(tag.partition("_")[0].lower()).get("dates", {})
    locale = _locale(tag) or _locale(tag.partition("_")[0])
    months = dict(rules("en")["dates"]["months"])
    for source in filter(None, [_locale("en"), locale, *map(_locale, own.get("locales", ()))]):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                for number, name in source.months[context][width].items():
                    months[bare(name)] = number
    months |= {bare(name): number for name, number in own.get("months", {}).items()}
    for name, numbers in own.get("numbered_months", {}).items():
        months |= {f"{bare(name)}{nth}": number for nth, number in enumerate(numbers, 1)}
    return _Calendar(
        months,
        day_first=not (locale and locale.date_formats["short"].pattern.startswith("M")),
        morning=frozenset(["am", *own.get("morning", ())]),
        afternoon=frozenset(["pm", *own.get("afternoon", ())]),
    )


def _locale(tag: str) -> Locale | None:
    try:
        return Locale.parse(tag)
    except (ValueError, UnknownLocaleError):
        return None
