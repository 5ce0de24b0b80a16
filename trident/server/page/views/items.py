"""The page of a memory, a message, a summary or a note."""

from starlette.responses import Response

from trident.audience import Caller
from trident.operations.fetching import turn_ids_around
from trident.operations.lookup import visible_items
from trident.operations.reading import expand, explain
from trident.operations.results import Entry, Explanation
from trident.server.page.visit import Visit
from trident.store.database import reading

SOURCES_IN_CONTEXT = 3
TURNS_AROUND_SOURCE = 2
TURNS_AROUND_MESSAGE = 8


def item(visit: Visit, problem: str = "") -> Response:
    """`problem` is why an edit was refused. The editor then opens with the text that was sent."""
    about = visit.run(explain, id=visit.field("id"))
    entry = about.entry
    if entry.type == "memory" and entry.agent != visit.agent:  # it is shared, and only its own agent changes it
        return visit.go_to(visit.url(f"/items/{entry.id}", agent=entry.agent))
    if entry.type == "memory":
        status = 400 if problem else 200
        return visit.page("memory", status, about=about, excerpts=_excerpts(visit, about), problem=problem)
    if entry.type == "message":
        [turns] = _turns_around(visit, [entry], TURNS_AROUND_MESSAGE)
        return visit.page("message", about=about, turns=turns, each_side=TURNS_AROUND_MESSAGE)
    made_from = visit.run(expand, ids=[entry.id], max_depth=1)[0] if entry.type == "summary" else None
    return visit.page("text", entry=entry, made_from=made_from)


def _excerpts(visit: Visit, about: Explanation) -> list[list[Entry]]:
    """The latest sources among their neighbouring turns, and any earlier ones alone. Overlaps are joined."""
    earlier, latest = about.sources[:-SOURCES_IN_CONTEXT], about.sources[-SOURCES_IN_CONTEXT:]
    excerpts = [[source] for source in earlier]
    for turns in _turns_around(visit, latest, TURNS_AROUND_SOURCE):
        if excerpts and any(turn in excerpts[-1] for turn in turns):
            turns = [turn for turn in excerpts.pop() if turn not in turns] + turns
        excerpts.append(turns)
    return excerpts


def _turns_around(visit: Visit, messages: list[Entry], each_side: int) -> list[list[Entry]]:
    """As `expand` gives them, but loaded all at once, which takes a third of the time."""
    caller = Caller(visit.agent)
    with reading(visit.home) as db:
        stretches = [turn_ids_around(db, caller, message, each_side) for message in messages]
        loaded = visible_items(db, caller, "message", [each for ids in stretches for each in ids])
    turns = {turn.id: Entry.of(turn) for turn in loaded} | {message.id: message for message in messages}
    return [
        [turns[each] for each in ids if each in turns] or [message]
        for message, ids in zip(messages, stretches, strict=True)
    ]
