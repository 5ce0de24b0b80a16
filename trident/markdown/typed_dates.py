"""What the dates that somebody typed into an entry mean for its memory."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from trident.dates import find_dates
from trident.home import Home
from trident.markdown import layout
from trident.markdown.entries import Piece
from trident.signals.timing import resolve_dates

FIRST_YEAR = 1970  # an earlier date is a slip, or what the line is about

_DAY = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_DUE = re.compile(r", ?due\b:?([^·]*)", re.IGNORECASE)
_RESOLVED = r"(?:['’]s)? ?\(\d{4}[-\d]*(?: to [-\d]+)?\)"  # as in "Friday (2026-03-13)"
_SAME_MENTION = re.compile(r",? ?(?:the )?")  # as in "Friday, the 13th"


def typed_due(piece: Piece) -> str:
    """What follows "due" in the entry's label. A log entry's tag may hold any word."""
    found = None if ", tag " in piece.label else _DUE.search(piece.label)
    return found[1].strip() if found else ""


def due_day(home: Home, piece: Piece) -> date | None:
    """The day that the label gives as due, if it gives one that exists."""
    if not (typed := typed_due(piece)):
        return None
    first = typed.partition(",")[0]  # a later label may hold a date of its own
    if day := _day(first):
        return day
    spans = find_dates(typed, home.now(), home.zone, "future")
    return next((span.last_day for span in spans if span.start < len(first)), None)


def impossible_days(text: str) -> list[str]:
    return [typed for typed in _DAY.findall(text) if not _day(typed)]


def dated(home: Home, path: str, piece: Piece) -> tuple[datetime, str]:
    """When an added line was said, and its words. A label that cannot be that time stays among the words."""
    now, day_start = home.now(), layout.day_start(home, path)
    usual = day_start if day_start and home.day_of(day_start) != home.day_of(now) else now
    if not (typed := re.split("[, ]", piece.label)[0]):
        return usual, piece.text
    with suppress(ValueError):
        if day_start and ":" in typed:
            said = datetime.combine(day_start, time.fromisoformat(typed), home.zone)
        else:
            day = date.fromisoformat(typed)
            said = now if day == home.day_of(now) else datetime.combine(day, time(), home.zone)
        if said.year >= FIRST_YEAR and said <= now:
            return said, piece.text
    return usual, f"{typed}: {piece.text}"


def with_due_day(home: Home, text: str, said_at: datetime, old: date | None, new: date) -> str:
    """The text, with the new day where it named the old. Search and recall show the text alone."""
    if resolve_dates(text, "deadline", said_at, home.zone).due_on == new:
        return text
    places = [(start, end) for start, end, days in _mentions(home, text, said_at) if old in days]
    for start, end in reversed(places):
        text = f"{text[:start]}{new}{text[end:]}"
    return text if places or str(new) in text else with_due_words(text, str(new))


def with_due_words(text: str, due: str) -> str:
    words = text.rstrip(".!。")
    return f"{words} (due {due}){text[len(words) :]}"


def _mentions(home: Home, text: str, said_at: datetime) -> list[tuple[int, int, set[date]]]:
    """Each run of words that names one date, with the days that its parts may mean."""
    mentions: list[tuple[int, int, set[date]]] = []
    for span in find_dates(text, said_at, home.zone, "future"):
        start, end, days = span.start - 4 * text.endswith(" the ", 0, span.start), span.end, {span.last_day}
        if resolved := re.match(_RESOLVED, text[end:]):
            end += resolved.end()
        if mentions and _SAME_MENTION.fullmatch(text, min(mentions[-1][1], span.start), span.start):
            start, earlier_end, earlier_days = mentions.pop()
            end, days = max(end, earlier_end), days | earlier_days
        mentions.append((start, end, days))
    return mentions


def _day(typed: str) -> date | None:
    try:
        return date.fromisoformat(typed)
    except ValueError:
        return None
