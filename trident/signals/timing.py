"""Ties the dates in a statement to the day on which it was said."""

import re
from datetime import date, datetime, tzinfo
from typing import NamedTuple

from trident.dates import WEEKDAYS, DateSpan, find_dates
from trident.signals.dueness import still_open, with_plain_causes
from trident.signals.tense import speaks_of_the_past, tense_between

DUE_KINDS = ("deadline", "job")
JUST_MISSED_DAYS = 30

_MAY_NAME_A_DATE = re.compile(
    r"\d|day|night|week|month|year|morrow|this |last |end of| in "
    r"|morgen|gestern|heute|demain|hier|hui|mañana|ayer|ontem|amanh|[天日周週月年晚期]",
    re.IGNORECASE,
)
_ALREADY_RESOLVED = re.compile(r"(?:['’]s)?(?:,? ?\d{4}-\d\d| ?\(\d{4})")
_RECURS = re.compile(
    r"\b(?:every|each|from now on|going forward|always|never|usually|weekly|yearly"
    r"|annual\w*|birthday|anniversary|born)\b|每",
    re.I,
)
_GIVEN_UP = re.compile(r"(?:\bfrom|\bnot|instead of|\(was|rather than)(?: on| the| due)* $", re.IGNORECASE)
_DUE_CUE = re.compile(
    r"\b(?:due|by|before|until|deadline|follow(?:ing)?[- ]up|expires?)\b[\w ]{0,16}$|\bto $", re.IGNORECASE
)
_LOOKS_BACK = re.compile(r"\b(?:been|haven't|hasn't|first|did|took|built|wrote|finished|done|ran)\b", re.IGNORECASE)
_ONE_OFF = re.compile(r"\b(?:due|by|before|until|expires?|appointment|flight|moved|will|going to)\b", re.IGNORECASE)
_COMES_ROUND = re.compile(r"\d+(?:st|nd|rd|th)|(?:周|星期|礼拜).|end of the \w+")


class Dated(NamedTuple):
    text: str
    due_on: date | None


def resolve_dates(text: str, kind: str, said_at: datetime, zone: tzinfo) -> Dated:
    """Write the date after words such as "yesterday", and find when a deadline or a follow-up is due."""
    if not _MAY_NAME_A_DATE.search(text):
        return Dated(text, None)
    plain = with_plain_causes(text)
    spans = _dates_in(plain, kind, said_at, zone)
    due_on = _due_on(still_open(text), spans, said_at.astimezone(zone).date(), kind) if kind in DUE_KINDS else None
    for span in reversed(spans):
        if _needs_its_date(plain, span, kind):
            end = span.end + 2 * text.startswith(("'s", "’s"), span.end)
            text = f"{text[:end]} ({_spelt(span, text[span.start : span.end])}){text[end:]}"
    return Dated(text, due_on)


def is_over(text: str) -> bool:
    """Whether it tells of something done or cancelled, and names no other date. Such a statement is no deadline."""
    left = still_open(text)
    return left != with_plain_causes(text) and not _MAY_NAME_A_DATE.search(left)


def _dates_in(text: str, kind: str, said_at: datetime, zone: tzinfo) -> list[DateSpan]:
    """The weekday in "Friday, 3 April" is no date of its own."""
    ahead = find_dates(text, said_at, zone, "future")
    behind = {span.start: span for span in find_dates(text, said_at, zone, "past")} if ahead else {}
    today = said_at.astimezone(zone).date()
    meant = (
        _meant(text, kind, behind.get(span.start, span), span, today)
        for span, following in zip(ahead, [*ahead[1:], None], strict=False)
        if not (following and re.fullmatch(r",? ?(?:\(|the )?", text[span.end : following.start]))
    )
    return [span for span in meant if span]


def _meant(text: str, kind: str, past: DateSpan, coming: DateSpan, today: date) -> DateSpan | None:
    """By the tense of its clause. No date is better than a wrong one."""
    if past == coming:
        return past
    tense = tense_between(text[: coming.start], text[coming.end :]) or ("past" if kind == "trade" else "future")
    ago, to_go = (today - past.last_day).days, (coming.first_day - today).days
    if tense == "either" and coming.year_guessed:
        return past if ago < to_go else coming
    if tense == "either" and kind not in DUE_KINDS:
        return None
    # On 10 March, "due 8 March" is two days late, and not a year off.
    return past if tense == "past" or (coming.year_guessed and ago <= JUST_MISSED_DAYS) else coming


def _needs_its_date(text: str, span: DateSpan, kind: str) -> bool:
    words = text[span.start : span.end].lower()
    if re.search(r"\d{4}", words) or _ALREADY_RESOLVED.match(text, span.end):
        return False
    if words.startswith("in ") and _LOOKS_BACK.search(text, 0, span.start):  # "no raise in two years"
        return False
    if words in WEEKDAYS or span.year_guessed or _COMES_ROUND.fullmatch(words):
        # In a rule or a plain fact, "on Monday" and "3 May" come round again.
        happens_once = (
            kind in (*DUE_KINDS, "trade", "project", "subagent") or speaks_of_the_past(text) or _ONE_OFF.search(text)
        )
        return bool(happens_once) and not _RECURS.search(text) and not _GIVEN_UP.search(text, 0, span.start)
    return True


def _spelt(span: DateSpan, words: str) -> str:
    first, last = span.first_day, span.last_day
    if first == last or words.lower().startswith("end of"):
        return last.isoformat()
    if (last - first).days >= 364:
        return str(first.year)
    whole_month = first.day == 1 and 27 <= (last - first).days <= 30
    return f"{first:%Y-%m}" if whole_month else f"{first} to {last}"


def _due_on(text: str, spans: list[DateSpan], today: date, kind: str) -> date | None:
    """`text` has blanks for what is over."""
    standing = [span for span in spans if text[span.start] != " " and not _GIVEN_UP.search(text, 0, span.start)]
    coming = [span for span in standing if span.last_day >= today]
    if kind == "job":  # "applied today" is no follow-up
        coming = [span for span in coming if span.last_day > today or _DUE_CUE.search(text, 0, span.start)]
    missed = [span for span in standing if kind == "deadline" and _DUE_CUE.search(text, 0, span.start)]
    choices = coming or missed
    cued = [span for span in choices if _DUE_CUE.search(text, 0, span.start)]
    return next((span.last_day for span in cued or choices), None)
