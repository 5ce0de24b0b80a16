"""Turns an operation's arguments into a search, and hits into entries. It reads the index alone."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any

from trident.errors import TridentError
from trident.home import Home
from trident.items import Item
from trident.operations.context import get_context
from trident.operations.definition import Call
from trident.operations.results import Entry

if TYPE_CHECKING:
    from trident.recall.search import Hit

TOOL_TEXT_CHARS = 2_000  # of one entry; memory_get reads on

_OTHER_KINDS = ("user", "assistant", "tool", "system", "summary", "note", "conversation", "day", "week")
_SCOPE_OF_CORPUS = {"memory": "memories", "wiki": "memories", "sessions": "messages", "all": "all"}

Moment = str | date | None


def find(call: Call, **query: Any) -> list["Hit"]:
    from trident.recall.search import Query, search

    results = search(call.home, call.caller, Query(context=get_context(call.home, call.caller).text, **query))
    call.report.notices += results.notices
    return results.hits


def entry(call: Call, item: Item, **changes: Any) -> Entry:
    """A model gets a bounded text, since one tool result can fill its context."""
    text = changes.pop("text", item.text)
    if not call.by_owner and len(text) > TOOL_TEXT_CHARS:
        text = changes.pop("passage", "") or text
        text = f"{text[:TOOL_TEXT_CHARS]} […]"
    return Entry.of(item, text=text, **changes)


def hit_entry(call: Call, hit: "Hit", explain: bool = False) -> Entry:
    passage = "" if hit.passage == hit.item.text else hit.passage
    return entry(call, hit.item, score=hit.score, passage=passage, shares=dict(hit.shares) if explain else {})


def scope_of(call: Call, scope: str, corpus: str | None) -> str:
    if corpus == "wiki":
        call.report.notices.append("Trident has no wiki, so these hits are memories and notes.")
    return _SCOPE_OF_CORPUS[corpus or "all"] if scope in ("all", "both") else scope


def known_kinds(home: Home, given: Sequence[str]) -> tuple[str, ...]:
    """A misspelt kind is an error, because it would look like an empty memory."""
    known = {kind.lower(): kind for kind in (*home.settings.kinds, *_OTHER_KINDS)}
    names = [name.strip().lower() for joined in given for name in joined.split(",")]
    if unknown := [name for name in names if name not in known]:
        raise TridentError(f"{unknown[0]!r} is not a kind. The kinds are {', '.join(known.values())}.")
    return tuple(known[name] for name in names)


def period(home: Home, since: Moment, until: Moment, as_of: Moment = None) -> dict[str, Any]:
    """The three bounds as times. A date is a whole day in the user's time zone."""
    start, end = _span(home, since)[0], _span(home, until)[1]
    if start and end and start > end:
        raise TridentError("The period ends before it starts. Swap since and until.")
    return {"since": start, "until": end, "as_of": _span(home, as_of)[1]}


def _span(home: Home, moment: Moment) -> tuple[datetime, datetime] | tuple[None, None]:
    if not moment:
        return None, None
    from trident.dates import find_dates
    from trident.sources.dates import parse_time

    text = str(moment).strip()
    try:
        parsed = parse_time(text, home.zone).astimezone(home.zone)
    except TridentError:
        # "yesterday", "last week", "March 2026". Where digits alone were refused, they are ambiguous.
        spans = find_dates(text, home.now(), home.zone, prefer="past") if any(map(str.isalpha, text)) else []
        if not spans or (spans[0].start, spans[0].end) != (0, len(text)):
            raise
        return _days(home, spans[0].first_day, spans[0].last_day)
    if ":" in text or parsed.time() != time.min:
        return parsed, parsed
    return _days(home, parsed.date(), parsed.date())


def _days(home: Home, first: date, last: date) -> tuple[datetime, datetime]:
    after = datetime.combine(last + timedelta(days=1), time.min, home.zone)
    return datetime.combine(first, time.min, home.zone), after - timedelta(microseconds=1)
