"""Arabic dates, times, ordinals, codes and amounts in words."""

import re
from typing import Any

from rubrika.text.spoken.arabic.agreement import LETTER, Agreement, past_numbers, words_before
from rubrika.text.spoken.arabic.forms import Numerals, definite
from rubrika.text.spoken.speaker import (
    MAX_AMOUNT_DIGITS,
    UNSPEAKABLE,
    Reader,
    any_of,
    digits_of,
    text_after,
    text_before,
    word_lists,
)

_DAY, _MONTH = r"(?P<day>0?[1-9]|[12]\d|3[01])", r"(?P<month>0?[1-9]|1[0-2])"
_YEAR, _ERA = r"(?P<year>[12]\d{3})", r"(?!\d)(?: ?(?P<era>[مه])(?!\w))?"
# Before `مليون` or `مليار`, a single comma is a decimal mark.
_GROUPS = r"(?:[,،]\d{3}){2,}|[,،]\d{3}(?! ملي[وا])|(?:\.\d{3}){2,}|\.000|(?: \d{3})+(?![.,،:]\d| \d)"
_WHOLE = rf"(?P<whole>[1-9]\d{{0,2}}(?:{_GROUPS})(?!\d)|\d+)"
_DASHED = re.compile(r"(?<![\d.،,/-])((\d{1,4})(?:[.،,]\d{1,2})?%?)(?: - |- ?| -)(?=(\d{1,4})(?!\d|-\d))")
_LAST_HIJRI_YEAR = 1600


class Numbers:
    def __init__(self, table: dict[str, Any], numerals: Numerals) -> None:
        self._numerals, self._agreement, self._words = numerals, Agreement(table), word_lists(table)
        self._units: dict[str, str] = table["units"]
        self._eras: dict[str, str] = table["eras"]
        self._months = {name: months.split("|") for name, months in table["months"].items()}
        self._month = re.compile(rf" ?(?:من )?(?:شهر )?(?:{table['month_names']})(?!{LETTER})")
        unit = rf" ?(?P<unit>{any_of(self._units)})(?:(?<!\w)|(?![^\W\d]))"
        self._unit = re.compile(unit)
        self.readers: list[tuple[str, Reader]] = [
            (rf"{_YEAR} ?([-/.]) ?{_MONTH} ?\2 ?{_DAY}{_ERA}", self._date),
            (rf"{_DAY} ?([-/.]) ?{_MONTH} ?\2 ?،?{_YEAR}{_ERA}", self._date),
            (rf"{_DAY}[-/]{_MONTH}(?![-/]?\d)", self._day_and_month),
            (r"([01]?\d|2[0-4])(?:([:.،,س])([0-5]\d)(?::00)?)?(?![\d:]|[.,،]\d)", self._time),
            (r"\d{2,4}(?:[ -]\d{2,8}){1,4}(?!\d)|0\d{3,}(?![.,،]\d)|\d{7,}", self._reference),
            (
                r"\d{1,9}(?::\d{1,9})+|\d\d?(?:(?:[.،,]\d\d?){2,}|(?:(?:[-/]| - )\d\d?)+)(?![.,،]?\d)",
                self._sequence,
            ),
            (r"([12]\d{3}|\d{1,3}(?= ?ه)) ?([مه])(?!\w|[. ]د\b)", self._year_with_era),
            (r"(?:[1-9]\d{0,2}|0[1-9])(?![.,،]?\d| ?%)", self._ordinal),
            (r"(?:1[3-9]|20)\d\d(?![.,،]?\d)", self._year),
            (rf"{_WHOLE}(?:[.,،](?P<fraction>\d+))?(?:{unit})?", self._amount),
        ]

    def with_ranges(self, sentence: str) -> str:
        """`5-10 سنوات` and `2010-2015` are ranges, but `3-1` is a score and `2015-2016` a season."""

        def dash(found: re.Match[str]) -> str:
            first, last, word = int(found[2]), int(found[3]), words_before(found).word
            after = text_after(found).lstrip("0123456789.,،")
            is_counted = self._unit.match(after) or self._agreement.noun(after) in self._words["common_nouns"]
            is_span = (
                word in self._words["before_ranges"] or self._month.match(after) or 1000 < first < last - 1
            )
            if first < last and (is_counted or is_span):
                return f"{found[1]} {'و' if word == 'بين' else 'إلى '}"
            return found[0]

        return _DASHED.sub(dash, sentence)

    def _counts(self, found: re.Match[str]) -> bool:
        after = past_numbers(text_after(found))
        return self._agreement.is_counted(self._agreement.noun(after)) or bool(self._unit.match(after))

    def _day(self, found: re.Match[str], calendar: str = "gregorian") -> str:
        month = self._months[calendar][int(found["month"]) - 1]
        return f"{self._numerals.ordinal(int(found['day']))} من {month}"

    def _date(self, found: re.Match[str]) -> str:
        year, era = int(found["year"]), found["era"]
        day = self._day(
            found, "hijri" if era == "ه" or (year < _LAST_HIJRI_YEAR and not era) else "gregorian"
        )
        return words_before(found).attach(
            f"{day} عام {self._numerals.cardinal(year)} {self._eras.get(era, '')}"
        )

    def _day_and_month(self, found: re.Match[str]) -> str | None:
        before = words_before(found)
        return before.attach(self._day(found)) if before.word in self._words["before_dates"] else None

    def _time(self, found: re.Match[str]) -> str | None:
        has_mark = found[2] in (":", "س")
        has_time_of_day = self._agreement.noun(text_after(found)) in self._words["times_of_day"]
        if not (has_mark or has_time_of_day or "ساع" in text_before(found)):
            return None
        before = words_before(found)
        is_named = before.word in ("الساعة", "الساعتين") and not (before.in_list and self._counts(found))
        if not (
            is_named or has_time_of_day or (has_mark and before.word not in self._words["before_scores"])
        ):
            return None
        hour, minutes = int(found[1]) or 12, int(found[3] or 0)
        words = "الواحدة" if hour == 1 else self._numerals.ordinal(hour, feminine=True)
        return before.attach(f"{words} و{self._numerals.counted(minutes, 'دقيقة')}" if minutes else words)

    def _reference(self, found: re.Match[str]) -> str | None:
        digits, before = digits_of(found[0]), words_before(found)
        is_named = len(digits) > 6 and not self._words["references"].isdisjoint(before.words)
        is_padded = digits[0] == "0" and (len(digits) > 6 or digits == found[0])
        is_long = len(digits) > 7 and digits == found[0] and not digits.endswith("000")
        if is_named or is_padded or (is_long and not self._counts(found)):
            return before.attach(self._numerals.code(digits))
        return None

    def _sequence(self, found: re.Match[str]) -> str:
        """A score or a ratio."""
        return words_before(found).attach(" ".join(map(self._numerals.digits, re.findall(r"\d+", found[0]))))

    def _year_with_era(self, found: re.Match[str]) -> str | None:
        before = words_before(found)
        if before.word in self._words["before_metres"] or int(found[1]) > 2100:
            return None
        return before.attach(f"{self._numerals.cardinal(int(found[1]))} {self._eras[found[2]]}")

    def _year(self, found: re.Match[str]) -> str | None:
        """Always oblique, since it follows `عام` or a month, written or not."""
        before = words_before(found)
        is_named = before.word.lstrip("وبل") in self._words["before_years"]
        may_count = int(found[0]) < 1900 and self._agreement.noun(text_after(found))
        if is_named or not (may_count or self._counts(found)):
            return before.attach(self._numerals.cardinal(int(found[0])))
        return None

    def _ordinal(self, found: re.Match[str]) -> str | None:
        number, before, after = int(found[0]), words_before(found), text_after(found)
        if number <= 31 and self._month.match(rest := past_numbers(after)):
            is_last = rest == after and not after.startswith(" من ")
            return before.attach(self._numerals.ordinal(number) + " من" * is_last)
        gender = self._agreement.ranked_gender(before, after)
        if not gender or self._counts(found):
            return None
        is_subject = before.words == [before.word]
        return before.attach(self._numerals.ordinal(number, not is_subject, gender == "f"))

    def _amount(self, found: re.Match[str]) -> str:
        digits, fraction, unit = (
            digits_of(found["whole"]),
            found["fraction"] or "0",
            self._units.get(found["unit"]),
        )
        if unit == "" or max(len(digits), len(fraction)) > MAX_AMOUNT_DIGITS:
            return UNSPEAKABLE
        number, before, after = int(digits), words_before(found), text_after(found)
        oblique = self._agreement.is_oblique(before)
        if int(fraction):
            words = self._numerals.decimal(number, fraction, oblique) + f" {unit or ''}"
        elif unit in self._numerals.nouns:
            is_construct = unit in self._words["scales"] and bool(self._agreement.noun(after))
            words = self._numerals.counted(number, unit, oblique, is_construct)
        elif unit:
            words = f"{self._numerals.cardinal(number, oblique)} {unit}"
        else:
            noun = self._agreement.noun(past_numbers(after)) or (before.word if before.has_article else "")
            is_construct = bool(self._agreement.noun(after.removeprefix(")")))
            words = self._numerals.cardinal(number, oblique, self._agreement.is_feminine(noun), is_construct)
        return before.attach(definite(words) if before.has_article else words)
