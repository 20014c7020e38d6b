"""Publication dates from a column."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

from rubrika.readers.records import Options, Unreadable
from rubrika.text.dates import parse_date
from rubrika.text.languages import CODES

# With dots the day is always first.
_EITHER_ORDER = re.compile(r"(?<![\d/.:-])(\d\d?) ?([/-]) ?(\d\d?) ?\2 ?\d\d")
# A slip of the editor's, or a year or month alone: no reason to lose the article.
_NO_DAY = re.compile(r"\d{1,4}[-/. ]+\d\d?[-/. ]+\d{1,4}(?!\d)|(\d\d?[-/. ]+)?\d{4}([-/]\d\d?)?$")
_NUMBER = re.compile(r"\d+(\.\d+)?")


class Ambiguous(Exception):
    """Ends the file. The arguments are a `BadRow`'s reason and detail."""


class DateColumn:
    """Reads 05/03/2019 in the order that the column's other dates show."""

    def __init__(self, options: Options, whole_column: Callable[[], Iterable[Any]]) -> None:
        self.options, self.whole_column = options, whole_column
        self.day_first = options.day_order == "dmy" if options.day_order else None

    def read(self, value: Any) -> tuple[date | None, datetime | None]:
        """The publisher's day and, where the zone is known, the instant. Neither for 30 February."""
        moment = value if isinstance(value, date) else self._parse(str(value).strip())
        if not moment or not 1600 < moment.year < 2200:
            if _NO_DAY.match(str(value).strip()):
                return None, None
            raise Unreadable(
                "not a date", f"{str(value)[:40]!r}; write it as 2021-03-13, or see --date-column"
            )
        if not isinstance(moment, datetime):
            return moment, None
        zone = self.options.time_zone
        if moment.tzinfo is None:
            # Spreadsheets and pandas give a bare day the time 0:00.
            timed = zone and moment.time() != datetime.min.time()
            return moment.date(), moment.replace(tzinfo=zone) if timed else None
        return (moment.astimezone(zone) if zone else moment).date(), moment

    def _parse(self, text: str) -> date | None:
        if len(text) > 100:
            return None
        if _NUMBER.fullmatch(text):
            return _from_number(float(text))
        if text[:1] == "'":  # keeps a spreadsheet from reformatting it
            text = text[1:]
        with suppress(ValueError):
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
        day_first = True
        if match := _EITHER_ORDER.search(text):
            first, second = int(match[1]), int(match[3])
            if first != second and max(first, second) <= 12:
                day_first = self._settle(text)
        languages = [self.options.language, *CODES]
        return next(filter(None, (parse_date(text, code, day_first=day_first) for code in languages)), None)

    def _settle(self, example: str) -> bool:
        if self.day_first is None:
            matches = (_EITHER_ORDER.search(str(value)[:100]) for value in self.whole_column())
            pairs = {(int(match[1]), int(match[3])) for match in matches if match}
            orders = {
                first > 12 for first, second in pairs if min(first, second) <= 12 < max(first, second) <= 31
            }
            if len(orders) != 1:
                others = "the other dates have both orders" if orders else "no other date tells"
                raise Ambiguous(
                    "day and month could be in either order",
                    f"{example!r}, and {others}; pass --day-order dmy or --day-order mdy",
                )
            self.day_first = orders.pop()
        return self.day_first


def _from_number(number: float) -> date | None:
    if 10_000 < number < 80_000:  # a spreadsheet's serial day, 1927 to 2119
        return datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
    for digits, form in ((8, "%Y%m%d"), (14, "%Y%m%d%H%M%S")):
        if len(written := f"{number:.0f}") == digits:
            with suppress(ValueError):
                return datetime.strptime(written, form)
    for per_second in (1, 1e3, 1e6, 1e9):  # Unix time, 1973 to 2100
        if 1e8 <= number / per_second < 4.1e9:
            return datetime.fromtimestamp(number / per_second, UTC)
    return None
