"""What people and agents do to one memory. Each change is made inside the caller's transaction."""

from datetime import date

from trident.audience import OWNER, Caller
from trident.errors import NotFoundError, TridentError
from trident.home import Home
from trident.lifecycle.log_entries import cover_entries_retelling
from trident.lifecycle.rests import follow_rests
from trident.lifecycle.retellings import link_retellings
from trident.lifecycle.tiers import move_to_tier
from trident.operations.context import context_id, drop_context, get_context
from trident.routines.mentions import drop_mentions
from trident.signals.timing import is_over, resolve_dates
from trident.store.audit import Event, record_events
from trident.store.changes import announce
from trident.store.database import Database
from trident.store.memories import (
    Evidence,
    MemoryRecord,
    Origin,
    add_memories,
    get_versions,
    next_version,
    select_memories,
    set_state,
)
from trident.store.notes import announce_notes_repeating
from trident.store.retelling import memory_words, retelling_spans
from trident.summaries.records import drop_summaries_of

SHORTEST_PREFIX = 4


def find_memory(db: Database, caller: Caller, prefix: str) -> MemoryRecord:
    """The version with this id or id prefix, among those that the caller may change."""
    prefix = prefix.strip().lower()
    if len(prefix) < SHORTEST_PREFIX:
        raise TridentError(f"Give at least the first {SHORTEST_PREFIX} characters of the id.")
    candidates = select_memories(db, "starts_with(id, ?) AND status != 'withdrawn' ORDER BY id", [prefix])
    found = [memory for memory in candidates if caller.sees(memory.agent, memory.audience)]
    if not found:
        raise NotFoundError(f"No memory has an id that starts with {prefix!r}. A search or a list shows the ids.")
    if len(found) > 1:
        raise TridentError(f"{prefix!r} starts several ids ({', '.join(m.id for m in found)}). Give more of it.")
    return found[0]


def forget(db: Database, memory: MemoryRecord, erase_requested: bool = False) -> None:
    """Hide every version, with the spans that state or echo it. An older version would give it away."""
    versions = _versions(db, memory)
    ids = [version.id for version in versions]
    set_state(db, ids, status="forgotten", erase_requested=erase_requested)
    wholes = follow_rests(db, ids)
    link_retellings(db, versions + wholes)
    entry_ids = cover_entries_retelling(db, versions + wholes)
    ids += [whole.id for whole in wholes]
    message_ids = db.column("SELECT message_id FROM evidence WHERE memory_id IN (SELECT unnest(?))", [ids])
    drop_summaries_of(db, message_ids)
    announce_notes_repeating(db, memory.agent, [version.text for version in versions + wholes])
    caller = Caller(memory.agent, memory.audience)
    _drop_retelling_context(db.home, caller, versions)
    drop_mentions(db.home, memory.agent, [*ids, *entry_ids, *message_ids, context_id(caller)])
    _audit(db, memory, "erasure requested" if erase_requested else "forgotten")


def restore(db: Database, memory: MemoryRecord) -> None:
    """Bring it back from being forgotten, archived or done."""
    versions = _versions(db, memory)
    ids = [version.id for version in versions]
    set_state(db, ids, status="active", erase_requested=False, done_at=None)
    wholes = follow_rests(db, ids)
    cover_entries_retelling(db, versions + wholes)
    announce_notes_repeating(db, memory.agent, [version.text for version in versions + wholes])
    newest = _newest(db, memory)
    if newest.tier == "archive":
        move_to_tier(db, [newest], "warm", "restored")
    _audit(db, memory, "restored")


def set_pinned(db: Database, memory: MemoryRecord, pinned: bool) -> None:
    newest = _newest(db, memory)
    if pinned and newest.tier == "archive":
        move_to_tier(db, [newest], "warm", "pinned")
    # Idle time starts again, or a memory pinned for a year would be archived as soon as it is unpinned.
    set_state(db, _version_ids(db, memory), pinned=pinned, tier_since=db.home.now())
    _audit(db, memory, "pinned" if pinned else "unpinned")


def edit(db: Database, memory: MemoryRecord, text: str, origin: Origin, moved_to: date | None = None) -> MemoryRecord:
    """Add a version with this text. It keeps the sources, which then count as outdated."""
    newest = _newest(db, memory)
    if newest.status == "forgotten":
        raise TridentError(f"Memory {memory.id} is forgotten. Restore it before you edit it.")
    if text == newest.text and not moved_to:
        return newest
    now = db.home.now()
    due_on = moved_to or resolve_dates(text, newest.kind, now, db.home.zone).due_on
    due_on = due_on or (None if is_over(text) else newest.due_on)
    done_at = None if moved_to else newest.done_at
    edited = next_version(
        newest, now, text=text, origin=origin, due_on=due_on, done_at=done_at, confident=True, confirmed=False
    )
    links = db.rows("SELECT message_id, span_start, span_end, echo FROM evidence WHERE memory_id = ?", [newest.id])
    add_memories(db, [edited], [Evidence(edited.id, **link) for link in links])
    _audit(db, edited, "edited", f"replaces {newest.id}, by {origin}")
    return edited


def share(db: Database, memory: MemoryRecord, agent: str, shared: bool = True) -> None:
    """Let the owner see it through another agent too, or stop that."""
    if memory.audience != OWNER:
        raise TridentError(f"Memory {memory.id} belongs to {memory.audience}. Only the owner's can be shared.")
    db.execute("DELETE FROM shares WHERE thread = ? AND agent = ?", [memory.thread, agent])
    if shared and agent != memory.agent:
        db.execute("INSERT INTO shares VALUES (?, ?)", [memory.thread, agent])
    announce(db, "memory", _version_ids(db, memory))
    _audit(db, memory, "shared" if shared else "unshared", agent)


def confirm(db: Database, memory: MemoryRecord) -> None:
    """The owner vouches for this version, so it may enter MEMORY.md and the standing block."""
    set_state(db, [memory.id], confirmed=True, confident=True)
    _audit(db, memory, "confirmed")


def mark_done(db: Database, memory: MemoryRecord) -> None:
    set_state(db, [_newest(db, memory).id], done_at=db.home.now())
    _audit(db, memory, "done")


def _drop_retelling_context(home: Home, caller: Caller, versions: list[MemoryRecord]) -> None:
    if retelling_spans(get_context(home, caller).text, [memory_words(version.text) for version in versions]):
        drop_context(home, caller)


def _versions(db: Database, memory: MemoryRecord) -> list[MemoryRecord]:
    return [version for version in get_versions(db, [memory.thread]) if version.status != "withdrawn"]


def _version_ids(db: Database, memory: MemoryRecord) -> list[str]:
    return [version.id for version in _versions(db, memory)]


def _newest(db: Database, memory: MemoryRecord) -> MemoryRecord:
    return (_versions(db, memory) or [memory])[-1]


def _audit(db: Database, memory: MemoryRecord, event: str, detail: str = "") -> None:
    record_events(db, [Event(memory.agent, event, memory.id, detail)])
