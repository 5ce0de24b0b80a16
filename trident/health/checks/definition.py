"""A check is a function that returns what it found, or raises `TridentError` to fail."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from trident.errors import TridentError
from trident.home import Home


class NotApplicable(Exception):
    """There is nothing to check. The message says why."""


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[[Home], str]
    remedy: str
    needs: str  # an earlier check that must have passed
    of_data: bool


def check(remedy: str, *, needs: str = "", of_data: bool = False) -> Callable[[Callable[[Home], str]], Check]:
    return lambda run: Check(run.__name__.replace("_", "-"), run, remedy, needs, of_data)


def fail_on(faults: list[str]) -> None:
    if faults:
        more = f" And {len(faults) - 3:,} more." if faults[3:] else ""
        raise TridentError(" ".join(faults[:3]) + more)


def when(home: Home, time: datetime) -> str:
    return f"{time.astimezone(home.zone):%Y-%m-%d %H:%M}"
