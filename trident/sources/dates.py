"""Reads a time as people and programs spell it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from trident.errors import TridentError

_NUMBER = re.compile(r"\d{9,19}(?:\.\d+)?")
_DIGITS_OF_A_TIME = re.compile(r"20\d{10}(?:\d\d)?")  # to the minute or the second
_DOT_NET = re.compile(r"/Date\((\d+)(?:[+-]\d{4})?\)/")  # from Windows PowerShell's ConvertTo-Json
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}(?!\d)")
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)|\([A-Za-z ]+\)$")  # dateutil reads GMT+1 as an hour behind
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_ZONE_HOURS |= {"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10}
_ADVICE = "Write it as 2026-03-10 or 2026-03-10T09:00:00Z."


def parse_time(value: object, zone: tzinfo) -> datetime:
    """The time in UTC. One that names no zone is in `zone`."""
    try:
        time = _parse(value, zone)
        time = (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, ArithmeticError, OSError):
        raise TridentError(f"The time is not a date with a year, a month and a day. {_ADVICE}") from None
    if not 1900 <= time.year < 2200:
        raise TridentError(f"The time is in the year {time.year}. {_ADVICE}")
    return time


def _parse(value: object, zone: tzinfo) -> datetime:
    if isinstance(value, datetime):
        return value
    text = str(value).strip()
    if dot_net := _DOT_NET.fullmatch(text):
        return datetime.fromtimestamp(int(dot_net[1]) / 1000, UTC)
    if _DIGITS_OF_A_TIME.fullmatch(text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:]}")
    if _NUMBER.fullmatch(text):
        seconds = float(text)
        while seconds > 1e11:  # milliseconds, microseconds or nanoseconds
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if len(text) > 100:
        raise ValueError
    return _parse_spelling(text, zone)


def _parse_spelling(text: str, zone: tzinfo) -> datetime:
    from dateutil import parser

    def zone_named(name: str | None, offset: int | None) -> tzinfo:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name and name not in _ZONE_HOURS:
            raise TridentError(f"The time zone {name} is unknown or ambiguous. {_ADVICE}")
        return timezone(timedelta(hours=_ZONE_HOURS[name])) if name else zone

    numeric = _DAY_AND_MONTH.search(text)
    dotted = bool(numeric and numeric[2] == ".")  # whoever writes dots puts the day first
    if numeric and not dotted and int(numeric[1]) != int(numeric[3]) and max(int(numeric[1]), int(numeric[3])) <= 12:
        raise TridentError(f"In the date {numeric[0]}, either number could be the month. {_ADVICE}")
    if numeric and numeric[2] == "-" and len(numeric[0]) == len("26-03-14") and int(numeric[1]) > 12:
        raise TridentError(f"In the date {numeric[0]}, the year could be first or last. {_ADVICE}")
    text = _NAMED_OFFSET.sub("", re.sub("[年月]", "-", text).replace("日", " "))
    # A part that is missing comes from the default, so two defaults reveal it.
    first, second = (
        parser.parse(text, default=datetime(2000 + 4 * n, n, n, tzinfo=zone), dayfirst=dotted, tzinfos=zone_named)
        for n in (1, 3)
    )
    if first != second:
        raise ValueError
    return first
