"""The geometry of bar charts, in percentages, so that a chart fits any width and its text stays legible."""

import math
from calendar import monthrange
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_MOST_BARS = 72
COLOURS = 8
"""The series that charts.css can tell apart."""


@dataclass(frozen=True)
class Bar:
    series: int
    period: str
    count: int
    x: float
    y: float
    width: float
    height: float

    @property
    def days(self) -> tuple[str, str]:
        """The first and the last of its period."""
        year, _, month = self.period.partition("-")
        if not month:
            return f"{year}-01-01", f"{year}-12-31"
        return f"{self.period}-01", f"{self.period}-{monthrange(int(year), int(month))[1]}"


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    levels: list[tuple[int, float]]
    """Grid lines: a count and its y."""
    ticks: list[tuple[str, float]]
    """A period and its x."""
    unit: str


class Timeline:
    """Every month from the first to the last, or every year where months would be too thin."""

    def __init__(self, months: Sequence[str]) -> None:
        numbers = [int(month[:4]) * 12 + int(month[5:]) - 1 for month in months]
        span = range(min(numbers), max(numbers) + 1) if numbers else range(0)
        self.unit, self.digits = ("month", 7) if len(span) <= _MOST_BARS else ("year", 4)
        self.periods = list(dict.fromkeys(f"{n // 12:04}-{n % 12 + 1:02}"[: self.digits] for n in span))

    def chart(self, series: Sequence[Mapping[str, int]], exact: bool = False) -> Chart | None:
        """Stacked bars from counts by month. Unless `exact`, the scale ends at a round number."""
        counts = [self._by_period(months) for months in series]
        if not (tallest := max((sum(each[p] for each in counts) for p in self.periods), default=0)):
            return None
        step = _round_step(tallest)
        top = tallest if exact else step * math.ceil(tallest / step)
        slot = 100 / len(self.periods)
        width = min(0.78 * slot, 12)
        bars = []
        for n, period in enumerate(self.periods):
            y = 100.0
            for number, each in enumerate(counts):
                if each[period]:
                    height = 100 * each[period] / top
                    y -= height
                    bars.append(
                        Bar(number, period, each[period], (n + 0.5) * slot - width / 2, y, width, height)
                    )
        every = math.ceil(len(self.periods) / 4)
        return Chart(
            bars,
            [(level, 100 - 100 * level / top) for level in range(0, top + 1, step)],
            [(period, (n + 0.5) * slot) for n, period in enumerate(self.periods) if n % every == every // 2],
            self.unit,
        )

    def _by_period(self, months: Mapping[str, int]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for month, count in months.items():
            counts[month[: self.digits]] += count
        return counts


def chart_of(series: Sequence[Mapping[str, int]]) -> Chart | None:
    """Over just the months that the series have."""
    return Timeline([month for months in series for month in months]).chart(series)


def _round_step(tallest: int) -> int:
    """1, 2 or 5 times a power of ten, for at most five steps."""
    power = 10 ** max(0, math.floor(math.log10(tallest / 5)))
    return next(size * power for size in (1, 2, 5, 10) if 5 * size * power >= tallest)
