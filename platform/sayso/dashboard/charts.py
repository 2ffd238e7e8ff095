"""Stacked bars for a row of days, laid out for `dashboard/_chart.html`. Lengths are percentages."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

_ROUND_TOPS = (1, 2, 4, 6, 8, 10)
_THINNEST_BAR = 1.5
_FILLED = 0.7
"""Of a day's width."""


class Bar(NamedTuple):
    y: float
    height: float
    tone: str


class Day(NamedTuple):
    date: date
    x: float
    bars: list[Bar]
    figures: list[str]
    """One for each series."""
    words: str


@dataclass(frozen=True)
class Chart:
    title: str
    series: list[str]
    days: list[Day]
    width: float
    """Of a bar."""
    scale: list[str]
    """The amounts at the top, the middle and the bottom."""

    @property
    def is_empty(self) -> bool:
        return not any(day.bars for day in self.days)

    @property
    def marks(self) -> list[date]:
        """The days that are named under it."""
        return [self.days[n].date for n in sorted({0, len(self.days) // 2, len(self.days) - 1})]


def days_until(last: date, count: int) -> list[date]:
    return [last - timedelta(days=back) for back in reversed(range(count))]


def chart_of(
    title: str,
    days: list[date],
    amounts: Mapping[tuple[date, str], float],
    tones: Mapping[str, str],
    in_words: Callable[[float], str],
    least_top: float,
) -> Chart:
    """`amounts` are by day and series. `tones` names the series, from the bottom up."""
    tallest = max(sum(amounts.get((day, series), 0) for series in tones) for day in days)
    top, slot = _round_up(max(tallest, least_top)), 100 / len(days)
    laid_out = []
    for index, day in enumerate(days):
        bars, words, y = [], [], 100.0
        for series, tone in tones.items():
            if amount := amounts.get((day, series)):
                # One failure among thousands of runs must still show.
                height = max(100 * amount / top, _THINNEST_BAR)
                y = max(0, y - height)
                bars.append(Bar(round(y, 2), round(height, 2), tone))
                words.append(f"{in_words(amount)} {series}")
        x = round(slot * (index + (1 - _FILLED) / 2), 2)
        figures = [in_words(amounts.get((day, series), 0)) for series in tones]
        laid_out.append(Day(day, x, bars, figures, ", ".join(words)))
    scale = [in_words(top * share) for share in (1, 0.5, 0)]
    return Chart(title, list(tones), laid_out, round(slot * _FILLED, 2), scale)


def _round_up(amount: float) -> float:
    unit = 10.0 ** math.floor(math.log10(amount))
    return next((top * unit for top in _ROUND_TOPS if top * unit >= amount), amount)
