"""Lays out stacked bars over time. Across is in percent and down is in pixels, so labels keep their size."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

from dateutil.relativedelta import relativedelta

Unit = Literal["day", "week", "month", "year"]

PLOT_HEIGHT = 130
LABELS = 5

_LONGEST_SPAN_DAYS: dict[Unit, int] = {"day": 31, "week": 45 * 7, "month": 5 * 366}
_LABEL_FORMATS = {"month": "%b %Y", "year": "%Y"}


class Tally(NamedTuple):
    day: date
    series: str
    amount: float


class Segment(NamedTuple):
    series: str
    amount: float
    y: float
    height: float


class Bar(NamedTuple):
    first_day: date
    last_day: date
    label: str
    x: float
    segments: list[Segment]


@dataclass(frozen=True)
class Chart:
    unit: Unit
    bars: list[Bar]
    slot: float  # a bar's room across
    top: float  # the amount at the top of the plot
    totals: dict[str, float]
    labelled: list[Bar]
    height: int = PLOT_HEIGHT


def stacked_bars(tallies: Iterable[Tally], order: Sequence[str] = (), span: Sequence[date] = ()) -> Chart | None:
    """Series stack upwards in `order`. The axis covers the tallies and the days in `span`."""
    tallies = [tally for tally in tallies if tally.amount]
    if not tallies:
        return None
    days = [*span, *(tally.day for tally in tallies)]
    length = (max(days) - min(days)).days
    unit: Unit = next((name for name, longest in _LONGEST_SPAN_DAYS.items() if length <= longest), "year")
    amounts: defaultdict[date, defaultdict[str, float]] = defaultdict(lambda: defaultdict(int))
    for tally in tallies:
        amounts[_start(tally.day, unit)][tally.series] += tally.amount
    present = Counter(tally.series for tally in tallies)
    series = [name for name in dict.fromkeys([*order, *present]) if name in present]
    top = _round_up(max(sum(stack.values()) for stack in amounts.values()))
    periods = _periods(min(days), max(days), unit)
    bars = [
        Bar(first, last, _label(first, unit), 100 * place / len(periods), _stack(amounts[first], series, top))
        for place, (first, last) in enumerate(periods)
    ]
    totals = {name: sum(stack.get(name, 0) for stack in amounts.values()) for name in series}
    return Chart(unit, bars, 100 / len(bars), top, totals, _evenly(bars))


def _start(day: date, unit: Unit) -> date:
    starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1), "year": date(day.year, 1, 1)}
    return starts.get(unit, day)


def _periods(first: date, last: date, unit: Unit) -> list[tuple[date, date]]:
    length = relativedelta(**{f"{unit}s": 1}) - relativedelta(days=1)  # type: ignore[arg-type]
    start = _start(first, unit)
    periods = [(start, start + length)]
    while periods[-1][1] < last:
        start = periods[-1][1] + timedelta(1)
        periods.append((start, start + length))
    return periods


def _label(day: date, unit: Unit) -> str:
    return day.strftime(_LABEL_FORMATS.get(unit, f"{day.day} %b"))


def _stack(amounts: dict[str, float], series: list[str], top: float) -> list[Segment]:
    segments, y = [], float(PLOT_HEIGHT)
    for name in filter(amounts.get, series):
        height = PLOT_HEIGHT * amounts[name] / top
        y -= height
        segments.append(Segment(name, amounts[name], round(y, 2), round(height, 2)))
    return segments


def _round_up(amount: float) -> float:
    """A round number whose half is round too."""
    scale = 10.0 ** int(f"{amount:e}".partition("e")[2])
    steps = (2, 4, 6, 8, 10) if scale == 1 else (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)
    return next(step * scale for step in (*steps, 12) if step * scale >= amount)


def _evenly(bars: list[Bar]) -> list[Bar]:
    step = -(-len(bars) // LABELS)
    return bars[step // 2 :: step]
