"""Publication dates from a column."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Any

from rubrika.readers.records import Options
from rubrika.text.dates import parse_date
from rubrika.text.languages import CODES

_EITHER_ORDER = re.compile(r"(?<![\d/.:-])(\d\d?) ?([/.-]) ?(\d\d?) ?\2 ?\d\d")
_FULL_YEAR = re.compile(r"\d{4}")
# An order that fewer of a column's telling dates have than this share is a slip of the editor's.
_SLIPS = 0.05
_NUMBER = re.compile(r"\d+(\.\d+)?")


class Ambiguous(Exception):
    """Ends the file. The arguments are a `BadRow`'s reason and detail."""


class DateColumn:
    """Reads 05/03/2019 in the order that the column's other dates show."""

    def __init__(self, options: Options, whole_column: Callable[[], Iterable[Any]]) -> None:
        self.options, self.whole_column = options, whole_column

    def read(self, value: Any) -> tuple[date | None, datetime | None]:
        """The publisher's day and, where the zone is known, the instant. Neither for what is no day."""
        moment = value if isinstance(value, date) else self._parse(str(value).strip())
        if not moment or not 1600 < moment.year < 2200:
            return None, None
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
                day_first = self._settle(text, dotted=match[2] == ".")
        languages = [self.options.language, *CODES]
        found = next(filter(None, (parse_date(text, code, day_first=day_first) for code in languages)), None)
        # No article is published in the future, so 1.2.55 is in 1955.
        if found and found.year > date.today().year + 1 and not _FULL_YEAR.search(text):
            return found.replace(year=found.year - 100)
        return found

    def _settle(self, example: str, dotted: bool) -> bool:
        """Whether the day is first. With dots it is, unless the column shows otherwise."""
        if self.options.day_order:
            return self.options.day_order == "dmy"
        if len(self._orders) == 1:
            return self._orders[0]
        if dotted and not self._orders:
            return True
        others = "the other dates have both orders" if self._orders else "no other date tells"
        raise Ambiguous(
            "day and month could be in either order",
            f"{example!r}, and {others}; pass --day-order dmy or --day-order mdy",
        )

    @cached_property
    def _orders(self) -> list[bool]:
        """Those that the column's dates show, as whether the day is first."""
        matches = (_EITHER_ORDER.search(str(value)[:100]) for value in self.whole_column())
        pairs = ((int(match[1]), int(match[3])) for match in matches if match)
        counts = Counter(
            first > 12 for first, second in pairs if min(first, second) <= 12 < max(first, second) <= 31
        )
        return [order for order, count in counts.items() if count > _SLIPS * counts.total()]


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
