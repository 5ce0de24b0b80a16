"""Finds the dates that a text names, absolute or relative, in English, Chinese and Japanese."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import cache
from typing import Literal, NamedTuple

from dateutil.relativedelta import relativedelta

Prefer = Literal["past", "future"]
Days = tuple[date, date]

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

_COUNTS = dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True))  # noqa: SIM905
_COUNTS |= dict(zip("一二三四五六七八九十", range(1, 11), strict=True)) | {"a": 1, "an": 1, "a couple of": 2, "两": 2}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_MONTH_PARTS = {
    **dict.fromkeys(("early", "beginning of", "start of"), (1, 10)),
    **dict.fromkeys(("mid", "middle of"), (10, 20)),
    **dict.fromkeys(("late", "end of"), (21, 31)),
    **{f"{nth} week of": (7 * n + 1, 7 * n + 7) for n, nth in enumerate(("first", "second", "third", "fourth"))},
    **dict.fromkeys(("last week of", "last weekend of"), (22, 31)),
    "first weekend of": (1, 8),
    "first half of": (1, 15),
    "second half of": (16, 31),
}
_STEPS = {"last": -1, "previous": -1, "this": 0, "next": 1}
_NAMED = {
    name: (unit, step)
    for unit, step, names in (
        ("day", -2, "day before yesterday|vorgestern|anteayer|anteontem|avant-hier|前天|一昨日"),
        ("day", -1, "yesterday|last night|gestern|ayer|ontem|昨天|昨晚|昨日"),
        ("day", 0, "today|tonight|this morning|this afternoon|this evening|heute|aujourd'hui|今天|今晚|今日"),
        ("day", 1, "tomorrow|demain|amanhã|明天|明日"),
        ("day", 2, "day after tomorrow|übermorgen|après-demain|pasado mañana|后天|明後日"),
        ("week", -1, "上周|上星期|先週"),
        ("week", 0, "本周|这周|今週"),
        ("week", 1, "下周|下星期|来週"),
        ("month", -1, "上个月|先月"),
        ("month", 0, "这个月|本月|今月"),
        ("month", 1, "下个月|来月"),
        ("year", -1, "去年|昨年"),
        ("year", 0, "今年"),
        ("year", 1, "明年|来年"),
    )
    for name in names.split("|")
}
_UNITS = {"天": "day", "日": "day", "周": "week", "週間": "week", "个月": "month", "ヶ月": "month", "年": "year"}

_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})"
_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})"
_CHINESE_WEEKDAYS = "一二三四五六日"
_UNIT = r"(?P<unit>day|week|month|year)s?"


@dataclass(frozen=True, slots=True)
class DateSpan:
    start: int
    end: int
    first_day: date
    last_day: date
    year_guessed: bool = False  # a month was named without its year


class _Now(NamedTuple):
    today: date
    prefer: Prefer


def find_dates(text: str, now: datetime, zone: tzinfo, prefer: Prefer = "past") -> list[DateSpan]:
    """The dates in the text, in order. `prefer` settles those that could be either, such as "on Friday"."""
    present = _Now(now.astimezone(zone).date(), prefer)
    spans: list[DateSpan] = []
    taken = bytearray(len(text))
    for pattern, resolve in _rules():
        for match in pattern.finditer(text):
            start, end = match.span()
            if any(taken[start:end]):
                continue
            taken[start:end] = b"\1" * (end - start)
            parts = {name: value.lower() for name, value in match.groupdict().items() if value}
            try:
                days = resolve(parts, present)
            except ValueError:  # 31 February, or 03/04/2026, which reads both ways
                continue
            spans.append(DateSpan(start, end, *days, year_guessed="month" in parts and "year" not in parts))
    return sorted(spans, key=lambda span: span.start)


def _calendar(parts: dict[str, str], now: _Now) -> Days:
    name = parts["month"]
    month = int(name) if name.isdigit() else [month[:3] for month in MONTHS].index(name[:3]) + 1
    first, last = (int(parts["day"]),) * 2 if "day" in parts else _MONTH_PARTS.get(parts.get("part", ""), (1, 31))

    def in_year(year: int) -> Days:
        return date(year, month, first), date(year, month, 1) + relativedelta(day=last)

    return in_year(int(parts["year"])) if "year" in parts else _nearest(in_year, now)


def _nearest(in_year: Callable[[int], Days], now: _Now) -> Days:
    first, last = in_year(now.today.year)
    if now.prefer == "past" and first > now.today:
        return in_year(now.today.year - 1)
    if now.prefer == "future" and last < now.today:
        return in_year(now.today.year + 1)
    return first, last


def _numeric(parts: dict[str, str], now: _Now) -> Days:
    day, month = int(parts["one"]), int(parts["two"])
    if parts["mark"] != "." and day != month:
        month, day = sorted((day, month))
        if day <= 12:
            raise ValueError("ambiguous")
    return (date(int(parts["year"]), month, day),) * 2


def _season(parts: dict[str, str], now: _Now) -> Days:
    def in_year(year: int) -> Days:
        first = date(year, _SEASON_STARTS[parts["season"]], 1)
        return first, first + relativedelta(months=3, days=-1)

    if "year" in parts:
        return in_year(int(parts["year"]))
    return next(days for back in range(3) if (days := in_year(now.today.year - back))[1] < now.today)


def _year(parts: dict[str, str], now: _Now) -> Days:
    return _period(date(int(parts["year"]), 1, 1), "year", 0)


def _shift(day: date, unit: str, count: int) -> date:
    months = count * {"month": 1, "year": 12}.get(unit, 0)
    return day + relativedelta(months=months, days=count * {"day": 1, "week": 7, "weekend": 7}.get(unit, 0))


def _period(today: date, unit: str, step: int) -> Days:
    """The calendar day, week, weekend, month or year that is `step` away."""
    day = _shift(today, unit, step)
    monday = day - timedelta(day.weekday())
    return {
        "day": (day, day),
        "week": (monday, monday + timedelta(6)),
        "weekend": (monday + timedelta(5), monday + timedelta(6)),
        "month": (day.replace(day=1), day + relativedelta(day=31)),
        "year": (date(day.year, 1, 1), date(day.year, 12, 31)),
    }[unit]


def _named(parts: dict[str, str], now: _Now) -> Days:
    return _period(now.today, *_NAMED[parts["name"]])


def _stepped(parts: dict[str, str], now: _Now) -> Days:
    return _period(now.today, parts["unit"], _STEPS[parts["step"]])


def _count(parts: dict[str, str]) -> int:
    count = parts.get("count", "1")
    return _COUNTS.get(count) or int(count)


def _ago(parts: dict[str, str], now: _Now) -> Days:
    return _period(now.today, _UNITS.get(parts["unit"], parts["unit"]), -_count(parts))


def _ahead(parts: dict[str, str], now: _Now) -> Days:
    return (_shift(now.today, parts["unit"], _count(parts)),) * 2


def _recent(parts: dict[str, str], now: _Now) -> Days:
    return _shift(now.today, parts["unit"], -_count(parts)), now.today


def _weekday(parts: dict[str, str], now: _Now) -> Days:
    ahead = (WEEKDAYS.index(parts["weekday"]) - now.today.weekday()) % 7
    offsets = {"last": ahead - 7, "next": ahead or 7, "future": ahead, "past": -(-ahead % 7)}
    return (now.today + timedelta(offsets[parts.get("step", now.prefer)]),) * 2


def _weekday_of_week(parts: dict[str, str], now: _Now) -> Days:
    monday, _ = _period(now.today, "week", _STEPS[parts["step"]])
    return (monday + timedelta(WEEKDAYS.index(parts["weekday"])),) * 2


def _chinese_weekday(parts: dict[str, str], now: _Now) -> Days:
    named = {"weekday": WEEKDAYS[_CHINESE_WEEKDAYS.find(parts["weekday"])]}  # 天 is not found, and is Sunday too
    step = {"上": "last", "下": "next"}.get(parts.get("step", ""), "this")
    return _weekday_of_week(named | {"step": step}, now) if "step" in parts else _weekday(named, now)


def _period_end(parts: dict[str, str], now: _Now) -> Days:
    """A week's end is its Friday."""
    _, last = _period(now.today, parts["unit"], _STEPS[parts.get("step", "this")])
    return (max(last - timedelta(2), now.today) if parts["unit"] == "week" else last,) * 2


def _day_of_month(parts: dict[str, str], now: _Now) -> Days:
    day = int(parts["day"])
    months = int(day < now.today.day) if now.prefer == "future" else -int(day > now.today.day)
    return (_shift(now.today, "month", months).replace(day=day),) * 2


@cache
def _rules() -> list[tuple[re.Pattern[str], Callable[[dict[str, str], _Now], Days]]]:
    """An earlier rule wins where two overlap."""
    rules: list[tuple[str, Callable[[dict[str, str], _Now], Days]]] = [
        (rf"{_YEAR}[-/.](?P<month>[01]?\d)[-/.](?P<day>[0-3]?\d)(?:T[\d:]+Z?)?", _calendar),
        (rf"(?P<one>[0-3]?\d)(?P<mark>[-/.])(?P<two>[0-3]?\d)(?P=mark){_YEAR}", _numeric),
        (rf"(?:{_YEAR}年)?(?P<month>[01]?\d)月(?:(?P<day>[0-3]?\d)[日号])?", _calendar),
        (rf"(?<![.:]){_DAY},? ?(?:of )?(?!(?-i:may) [a-z]){_MONTH}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH} ?(?:the )?{_DAY}(?![:\d]\d)(?:,? ?{_YEAR})?", _calendar),
        (rf"(?P<part>{'|'.join(_MONTH_PARTS)})[ -]{_MONTH}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH},? ?(?:of )?{_YEAR}", _calendar),
        (rf"(?:(?<=\bin )|(?<=during )|(?<=since )|(?<=last )|(?<=from )){_MONTH}", _calendar),
        (rf"(?P<season>{'|'.join(_SEASON_STARTS)}) (?:of )?{_YEAR}", _season),
        (rf"last (?P<season>{'|'.join(_SEASON_STARTS)})", _season),
        (rf"(?:(?<=\bin )|(?<=during )|(?<=since )|(?<=\bof )){_YEAR}", _year),
        (rf"{_WEEKDAY},? (?:of )?(?P<step>{'|'.join(_STEPS)}) week", _weekday_of_week),
        (rf"(?P<step>{'|'.join(_STEPS)}) week,? (?:on )?{_WEEKDAY}", _weekday_of_week),
        (rf"(?P<step>[上下本这])?个?(?:周|星期|礼拜)(?P<weekday>[{_CHINESE_WEEKDAYS}天])", _chinese_weekday),
        (r"end of (?:the |(?P<step>this|next) )?(?P<unit>week|month|year)", _period_end),
        (r"(?<=the )(?P<day>[0-3]?\d)(?:st|nd|rd|th)(?! (?!at |and |or |so |but )[a-z])", _day_of_month),
        (rf"{_COUNT} {_UNIT} ago", _ago),
        (rf"{_COUNT}(?P<unit>{'|'.join(_UNITS)})前", _ago),
        (rf"in {_COUNT} {_UNIT}", _ahead),
        (rf"(?:past|last(?= {_COUNT.replace('P<count>', ':')} )) (?:{_COUNT} )?{_UNIT}", _recent),
        (rf"(?P<step>{'|'.join(_STEPS)}) (?P<unit>weekend|week|month|year)", _stepped),
        (rf"(?P<name>{'|'.join(sorted(_NAMED, key=len, reverse=True))})", _named),
        (rf"(?:(?P<step>last|next) |this )?(?<!every ){_WEEKDAY}", _weekday),
    ]
    return [(re.compile(_bounded(rule), re.IGNORECASE | re.ASCII), resolve) for rule, resolve in rules]


def _bounded(rule: str) -> str:
    """Never start or end inside a Latin word or a number. Chinese and Japanese have no such edges."""
    edge = r"(?:(?<!\w)|(?!\w))"
    return f"{edge}(?:{rule}){edge}"
