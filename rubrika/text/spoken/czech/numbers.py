"""Czech dates, times, ordinals, codes and amounts in words."""

import re
from typing import Any

from rubrika.text.spoken.czech.agreement import Agreement, Governor, past_numbers
from rubrika.text.spoken.czech.forms import Form, Nouns, Numerals, adjective
from rubrika.text.spoken.speaker import (
    MAX_AMOUNT_DIGITS,
    UNSPEAKABLE,
    WORD_END,
    Reader,
    any_of,
    digits_of,
    text_after,
    text_before,
    word_lists,
)

_WHOLE = r"(?P<whole>[1-9]\d{0,2}(?:,\d{3}(?=\.\d{3}))?(?:(?:\.\d{3}){1,4}|(?: \d{3}){1,4})(?!\d)|\d+)"
_DAY, _MONTH = r"0?(?P<day>[12]?\d|3[01])", r"0?(?P<month>1[0-2]|[1-9])"
_HOURS = r"(?P<hours> ?(?:hodin\w*|hod\b\.?|h\b\.?))?"
_DATE_AFTER = re.compile(r" (?:až|a|do|nebo) \d\d?\. ?\d\d?\.")


class Numbers:
    def __init__(self, table: dict[str, Any], nouns: Nouns, numerals: Numerals, agreement: Agreement) -> None:
        self._nouns, self._numerals, self._agreement = nouns, numerals, agreement
        self._words, self._months = word_lists(table), table["months"].split()
        self._before_years = self._words["before_years"] | {
            nouns.form(month, case) for month in self._months for case in "NGDLI"
        }
        self._units: dict[str, str] = table["units"]
        self._fractions: dict[str, str] = table["fractions"]
        unit = rf" ?(?P<unit>{any_of(self._units)}){WORD_END}"
        self._unit = re.compile(unit)
        self.readers: list[tuple[str, Reader]] = [
            (rf"(?P<year>\d{{4}})-{_MONTH}-{_DAY}\b", self._date),
            (rf"{_DAY}(?:\. ?|/){_MONTH}(?:\. ?|/)(?P<year>[12]\d{{3}})\b", self._date),
            (rf"{_DAY}\.{_MONTH}\.(?P<year>\d\d)\b(?!\.\d)", self._date),
            (rf"{_DAY}\. ?{_MONTH}\.(?!\d)", self._date),
            (rf"{_DAY}\.(?P<month>1[0-2]|[1-9])(?![\d.]|,\d)", self._date_without_stop),
            (rf"([01]?\d|2[0-4])([:.])([0-5]\d)(?![\d:]|[.,]\d){_HOURS}", self._time),
            (r"\d{3}(?: \d{3}){2,3}(?!\d)|\d{3}(?: \d\d){3}(?!\d)|\d{7,}|0\d{2,}", self._reference),
            (r"\d+(?::\d+)+|\d{1,2}(?:\.\d{1,2}){2,}(?!\d)", self._sequence),
            (r"\d{1,9}(?: ?/ ?\d{1,9})+", self._slashed),
            (r"(\d{1,9})(?:\.(?=,? ?[^\W\d]|,? \d| [„\"(]|/)|(?= až? \d\d?\. [a-zč-ž]))", self._ordinal),
            (r"(\d{1,6})(?:,(\d{1,3}))?(?:-?ti)?-? ?(?:krát|x)\b(?! \d)", self._times),
            (rf"(\d{{1,9}})(?:,(\d))?(?:-?t?i)?[- ]?(%ní\w*|(?:{table['compounds']})\w*)", self._compound),
            (r"(\d{1,3})%(?= )", self._percentage_as_adjective),
            (r"(?:1\d|20)\d\d(?![.,]?\d)", self._year),
            (rf"{_WHOLE}(?:[,.](?P<fraction>\d+))?(?P<oblique>-?ti\b)?(?:{unit})?", self._amount),
        ]

    def _counts(self, found: re.Match[str]) -> bool:
        """Whether a unit or a counted noun follows."""
        after = past_numbers(text_after(found))
        noun = self._agreement.noun(after)
        is_counted = noun.is_certain and any(form.plural and form.case not in "NA" for form in noun.forms)
        return is_counted or noun.word in self._words["after_fractions"] or bool(self._unit.match(after))

    def _is_label(self, found: re.Match[str], governor: Governor) -> bool:
        """A number that names, as in `Praha 2`, `D1` or `č. 5`, is not declined."""
        return governor.word in self._words["labels"] or text_before(found).rstrip("-/")[-1:].isalpha()

    def _date(self, found: re.Match[str]) -> str:
        governor, month = self._agreement.governor(found), self._months[int(found["month"]) - 1]
        case = _case_of_date(governor)
        day = self._numerals.ordinal(int(found["day"]), Form(case))
        year = self._numerals.year(int(found["year"])) if found.groupdict().get("year") else ""
        return f" {day} {self._nouns.form(month, 'G' if case == 'D' else case)} {year}"

    def _date_without_stop(self, found: re.Match[str]) -> str | None:
        """`do 7.1` is a date, and `verze 7.1` is not."""
        may_be_date = self._agreement.governor(found).word in self._words["before_dates"]
        return self._date(found) if may_be_date and not self._counts(found) else None

    def _time(self, found: re.Match[str]) -> str | None:
        hour, minutes, governor = int(found[1]), found[3], self._agreement.governor(found)
        may_be_decimal = found[2] == "." and not found["hours"]
        has_cue = governor.word in self._words["before_times"] or not governor.word
        if may_be_decimal and (not has_cue or self._counts(found)):
            return None
        case = governor.case if governor.is_preposition else "N"
        if int(minutes):
            case = case if case in "GA" else "N"
            words = f"{self._numerals.cardinal(hour, case, 'f')} {self._numerals.digits(minutes, case)}"
            return f" {words} hodin" if found["hours"] else f" {words}"
        if hour and (case in "DLI" or governor.word in ("kolem", "okolo")):
            return f" {self._numerals.ordinal(hour, Form(case, 'f'))} {self._nouns.form('hodina', case)}"
        return f" {self._numerals.counted(hour, 'hodina', case)}"

    def _reference(self, found: re.Match[str]) -> str | None:
        digits, word = digits_of(found[0]), self._agreement.governor(found).word
        is_code = (
            word.rstrip(".:") in self._words["references"]
            or digits[0] == "0"
            or len(digits) > MAX_AMOUNT_DIGITS
        )
        if not is_code and (len(digits) < 8 or digits.endswith("000") or self._counts(found)):
            return None
        return self._sequence(found)

    def _sequence(self, found: re.Match[str]) -> str:
        """A score, the number of a section, or the groups of a telephone number."""
        return " " + " ".join(map(self._numerals.code, re.findall(r"\d+", found[0])))

    def _slashed(self, found: re.Match[str]) -> str:
        numbers, governor = re.findall(r"\d+", found[0]), self._agreement.governor(found)
        if found[0] in self._fractions and not self._is_label(found, governor):
            return f" {self._numerals.counted(int(numbers[0]), self._fractions[found[0]], governor.case)}"
        words = (self._numerals.year(int(n)) if int(n) > 999 else self._numerals.digits(n) for n in numbers)
        return " " + " lomeno ".join(words)

    def _ordinal(self, found: re.Match[str]) -> str | None:
        number, after = int(found[1]), text_after(found)
        before_capital = after.lstrip(' „"(')[:1].isupper()
        if before_capital and not text_before(found).strip():  # an item of a list
            return f"za {self._numerals.ordinal(number, Form('A', 'n'))}"
        governor = self._agreement.governor(found)
        is_year = number > 999 and (before_capital or governor.word in self._before_years)
        if is_year or (before_capital and self._is_label(found, governor)):
            return None  # the stop ends a sentence
        if _DATE_AFTER.match(after):
            return f" {self._numerals.ordinal(number, Form(_case_of_date(governor)))}"
        noun = self._agreement.noun(after if after.startswith((" ", ",")) else f" {after}")
        return f" {self._numerals.ordinal(number, self._agreement.of_adjective(governor, noun))}"

    def _times(self, found: re.Match[str]) -> str:
        if found[2]:
            return f" {self._numerals.decimal(found[1], found[2])} krát"
        return f" {self._numerals.prefix(int(found[1]), 'N')}krát"

    def _compound(self, found: re.Match[str]) -> str:
        number, rest = int(found[1]), found[3].replace("%", "procent")
        if found[2] == "5" and number:
            return f" {self._numerals.prefix(number, 'N')}apůl{rest}"
        if found[2]:
            return f" {self._numerals.decimal(found[1], found[2])} {rest}"
        return f" {self._numerals.prefix(number)}{rest}"

    def _percentage_as_adjective(self, found: re.Match[str]) -> str | None:
        """Without a space it should always be one, but people write `o 5% více` too."""
        noun = self._agreement.noun(text_after(found))
        if noun.word not in self._words["after_percentages"]:
            return None
        form = self._agreement.of_adjective(self._agreement.governor(found), noun)
        return f" {self._numerals.prefix(int(found[1]))}{adjective('procentní', form)}"

    def _year(self, found: re.Match[str]) -> str | None:
        is_year = self._agreement.governor(found).word in self._before_years or not self._counts(found)
        return f" {self._numerals.year(int(found[0]))}" if is_year else None

    def _amount(self, found: re.Match[str]) -> str:
        digits, fraction, after = digits_of(found["whole"]), found["fraction"], text_after(found)
        if max(len(digits), len(fraction or "")) > MAX_AMOUNT_DIGITS:
            return UNSPEAKABLE
        number, governor, unit = int(digits), self._agreement.governor(found), self._units.get(found["unit"])
        if not (fraction or unit) and (
            self._is_label(found, governor) or digits[0] == "0" or after[:1].isalpha()
        ):
            return f" {self._numerals.digits(digits)}"
        shared = self._unit.match(past_numbers(after))  # as in `5 až 10 km`
        if counted := unit or (shared and self._units[shared["unit"]]):
            # An abbreviation has no ending to tell `v pěti procentech` from `v pět hodin`.
            case = "L" if governor.word in ("v", "ve") and counted != "hodina" else governor.case
            case = "A" if governor.word == "po" and counted in self._words["currencies"] else case
            gender: str | None = self._nouns.genders[counted.partition(" ")[0]]
        elif fraction:
            case, gender = governor.case, None
        else:
            case, gender = self._agreement.of_cardinal(number, governor, self._agreement.noun(after))
        if found["oblique"] and case in "NA":
            case = "G"
        elif governor.word in ("v", "ve") and after.startswith((" z ", " ze ")):
            case = "L"
        if fraction:
            words = self._numerals.decimal(digits, fraction, case)
            return f" {words} {self._nouns.form(unit, 'G')}" if unit else f" {words}"
        if unit:
            return f" {self._numerals.counted(number, unit, case)}"
        return f" {self._numerals.cardinal(number, 'N' if case == 'A' and not gender else case, gender)}"


def _case_of_date(governor: Governor) -> str:
    """A day stands in the genitive, unless a preposition such as `k` or `před` asks for more."""
    return governor.case if governor.is_preposition and governor.case in "DIL" else "G"
