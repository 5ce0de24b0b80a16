"""Ties the dates in a statement to the day on which it was said."""

import re
from datetime import date, datetime, tzinfo
from typing import NamedTuple

from trident.dates import WEEKDAYS, DateSpan, Prefer, find_dates

DUE_KINDS = ("deadline", "job")

_MAY_NAME_A_DATE = re.compile(
    r"\d|day|night|week|month|year|morrow|this |last |end of| in "
    r"|morgen|gestern|heute|demain|hier|hui|mañana|ayer|ontem|amanh|[天日周週月年晚期]",
    re.IGNORECASE,
)
_ALREADY_RESOLVED = re.compile(r"(?:['’]s)?(?:,? ?\d{4}-\d\d| ?\(\d{4})")
_PAST = re.compile(
    r"\b(?:was|were|had|did|went|got|bought|sold|met|paid|took|saw|sent|made|left|began|since|ago"
    r"|(?!moved|pushed|scheduled|rescheduled|postponed|extended|changed|booked|planned|expected|delayed|bumped|agreed"
    r"|decided|promised|confirmed)\w{2,}[^e\W]ed)\b|了",
    re.IGNORECASE,
)
_AHEAD = re.compile(
    r"\b(?:due|by|will|until|before|deadline|follow[- ]up|is|are|am|going to|expires?|to|for)\b|'ll", re.I
)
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
_CLAUSE_START = re.compile(r".*(?:[,;.] | and | but )", re.DOTALL)


class Dated(NamedTuple):
    text: str
    due_on: date | None


def resolve_dates(text: str, kind: str, said_at: datetime, zone: tzinfo) -> Dated:
    """Write the date after words such as "yesterday", and find when a deadline or a follow-up is due."""
    if not _MAY_NAME_A_DATE.search(text):
        return Dated(text, None)
    spans = _dates_in(text, kind, said_at, zone)
    due_on = _due_on(text, spans, said_at.astimezone(zone).date(), kind) if kind in DUE_KINDS else None
    for span in reversed(spans):
        if _needs_its_date(text, span, kind):
            end = span.end + 2 * text.startswith(("'s", "’s"), span.end)
            text = f"{text[:end]} ({_spelt(span, text[span.start : span.end])}){text[end:]}"
    return Dated(text, due_on)


def _dates_in(text: str, kind: str, said_at: datetime, zone: tzinfo) -> list[DateSpan]:
    """Each date is read by the tense of its own clause. "Friday" in "Friday, 3 April" is no date of its own."""
    ahead = find_dates(text, said_at, zone, "future")
    behind = {span.start: span for span in find_dates(text, said_at, zone, "past")} if ahead else {}
    spans = [
        behind.get(span.start, span) if _tense(text[: span.start], text[span.end :], kind) == "past" else span
        for span in ahead
    ]
    today = said_at.astimezone(zone).date()
    return [
        _just_missed(span, behind.get(span.start, span), today)
        for span, following in zip(spans, [*spans[1:], None], strict=False)
        if not (following and re.fullmatch(r",? ?(?:\(|the )?", text[span.end : following.start]))
    ]


def _just_missed(span: DateSpan, past: DateSpan, today: date) -> DateSpan:
    """On 10 March, "due 8 March" is two days late, and not a year off."""
    return past if span.year_guessed and (today - past.last_day).days <= 30 and past != span else span


def _tense(before: str, after: str, kind: str) -> Prefer:
    clause = _CLAUSE_START.sub("", before) or after
    past, ahead = list(_PAST.finditer(clause)), list(_AHEAD.finditer(clause))
    is_due = any(cue[0].lower() in ("due", "by", "until", "before", "will") for cue in ahead) and "was" not in clause
    if past and not is_due and not (kind == "deadline" and ahead and "was" not in clause):
        return "past"
    return "past" if kind == "trade" and not ahead else "future"


def _needs_its_date(text: str, span: DateSpan, kind: str) -> bool:
    words = text[span.start : span.end].lower()
    if re.search(r"\d{4}", words) or _ALREADY_RESOLVED.match(text, span.end):
        return False
    if words.startswith("in ") and _LOOKS_BACK.search(text, 0, span.start):  # "no raise in two years"
        return False
    if words in WEEKDAYS or span.year_guessed or _COMES_ROUND.fullmatch(words):
        # In a rule or a plain fact, "on Monday" and "3 May" come round again.
        happens_once = (
            kind in (*DUE_KINDS, "trade", "project", "subagent") or _PAST.search(text) or _ONE_OFF.search(text)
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
    standing = [span for span in spans if not _GIVEN_UP.search(text, 0, span.start)]
    coming = [span for span in standing if span.last_day >= today]
    if kind == "job":  # "applied today" is no follow-up
        coming = [span for span in coming if span.last_day > today or _DUE_CUE.search(text, 0, span.start)]
    missed = [span for span in standing if kind == "deadline" and _DUE_CUE.search(text, 0, span.start)]
    choices = coming or missed
    cued = [span for span in choices if _DUE_CUE.search(text, 0, span.start)]
    return next((span.last_day for span in cued or choices), None)
