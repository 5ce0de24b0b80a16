from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from trident.dates import find_dates

NOW = datetime(2026, 3, 10, 19, 53, tzinfo=UTC)  # a Tuesday


def days(text, zone=UTC, **options):
    return " ".join(f"{span.first_day}..{span.last_day:%m-%d}" for span in find_dates(text, NOW, zone, **options))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on 8 May, 2023", "2023-05-08..05-08"),
        ("Oct. 13th 2023", "2023-10-13..10-13"),
        ("at 2026-01-02T09:00:00Z", "2026-01-02..01-02"),
        ("25/03/2025 or 03/25/2025", "2025-03-25..03-25 2025-03-25..03-25"),
        ("February 2024", "2024-02-01..02-29"),
        ("in June", "2025-06-01..06-30"),
        ("the first week of May 2023", "2023-05-01..05-07"),
        ("last summer", "2025-06-01..08-31"),
        ("in 2022", "2022-01-01..12-31"),
        ("YESTERDAY", "2026-03-09..03-09"),
        ("the day before yesterday", "2026-03-08..03-08"),
        ("last week", "2026-03-02..03-08"),
        ("last weekend", "2026-03-07..03-08"),
        ("three days ago", "2026-03-07..03-07"),
        ("the last two weeks", "2026-02-24..03-10"),
        ("in 2 weeks", "2026-03-24..03-24"),
        ("last Tuesday, next Tuesday", "2026-03-03..03-03 2026-03-17..03-17"),
        ("我们上周开会", "2026-03-02..03-08"),
        ("2025年3月4日に", "2025-03-04..03-04"),
        ("03/04/2026, 31 February, version 1.0.21, port 2024, these 3 may fail, every Monday", ""),
    ],
)
def test_dates_as_people_write_them(text, expected):
    assert days(text) == expected


def test_today_is_the_users():
    assert days("today", ZoneInfo("Asia/Shanghai")) == "2026-03-11..03-11"


def test_the_caller_says_which_way_an_open_date_lies():
    assert days("on Friday or 2 April") == "2026-03-06..03-06 2025-04-02..04-02"
    assert days("on Friday or 2 April", prefer="future") == "2026-03-13..03-13 2026-04-02..04-02"
