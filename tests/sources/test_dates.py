from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from trident.errors import TridentError
from trident.sources.dates import parse_time

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    "spelling",
    [
        *("2026-03-14T09:00:00Z", "2026-03-14 10:00", "2026/03/14 10:00", "14.03.2026 10:00", "14/03/2026 10:00"),
        *("3/14/2026 10:00 AM", "March 14, 2026 at 10am", "10:00 am on 14 March, 2026", "2026年3月14日 10:00"),
        *("Sat, 14 Mar 2026 09:00:00 GMT", "2026-03-14 04:00 EST", "Sat Mar 14 2026 10:00:00 GMT+0100 (Central Time)"),
        *(1773478800, 1773478800000, "1773478800.0", "20260314100000", "202603141000", "/Date(1773478800000)/"),
    ],
)
def test_spellings_of_one_time(spelling):
    assert parse_time(spelling, BERLIN) == datetime(2026, 3, 14, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("01/02/2026", "could be the month"),
        ("26-03-14 10:00", "first or last"),
        ("March 14", "a year"),
        ("2026-03-14 10:00 IST", "zone"),
        ([], "not a date"),
    ],
)
def test_an_unclear_time_is_refused_with_its_cause(spelling, cause):
    with pytest.raises(TridentError, match=cause):
        parse_time(spelling, BERLIN)
