"""The stretch of history that a backfill covers."""

from datetime import datetime
from typing import NamedTuple

from trident.home import Home


class Period(NamedTuple):
    since: datetime | None = None
    until: datetime | None = None


def read_period(home: Home, since: str | None, until: str | None) -> Period:
    """Dates are read as `search` reads them: both ends are included, and a day counts whole."""
    if not (since or until):
        return Period()
    from trident.operations.finding import period

    bounds = period(home, since, until)
    return Period(bounds["since"], bounds["until"])
