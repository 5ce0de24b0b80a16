"""The stretch of history that a backfill covers."""

from datetime import datetime, time
from typing import NamedTuple

from trident.errors import TridentError
from trident.home import Home
from trident.sources.dates import parse_time


class Period(NamedTuple):
    since: datetime | None
    until: datetime | None


def read_period(home: Home, since: str | None, until: str | None) -> Period:
    """Both ends are included, and a last day with no time counts to its end."""
    first, last = _read(home, "since", since), _read(home, "until", until)
    if last and ":" not in str(until) and last.astimezone(home.zone).time() == time.min:
        last = datetime.combine(home.day_of(last), time.max, home.zone)
    if first and last and first > last:
        raise TridentError(f"`since` ({since}) is after `until` ({until}). Swap them.")
    return Period(first, last)


def _read(home: Home, name: str, spelling: str | None) -> datetime | None:
    try:
        return parse_time(spelling, home.zone) if spelling else None
    except TridentError as error:
        raise TridentError(f"Cannot read `{name}`. {error}") from None
