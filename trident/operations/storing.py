"""Stores what the owner or an agent asks to have remembered."""

from dataclasses import replace
from typing import Any

from trident.audience import NOBODY
from trident.erasure.tombstones import load_tombstones
from trident.errors import TridentError
from trident.items import Tier
from trident.lifecycle.log_entries import cover_new_entries
from trident.lifecycle.manage import set_pinned
from trident.lifecycle.tiers import move_to_tier, starting_tier
from trident.lifecycle.writes import acknowledged, write_memory
from trident.operations.definition import Call
from trident.operations.finding import entry
from trident.operations.results import Entry
from trident.operations.support import owner_support
from trident.recall.block import one_line
from trident.settings.kinds import LOG_KIND
from trident.signals.consolidate import plan_write
from trident.signals.scope import LOCK
from trident.sources.masking import mask
from trident.store.database import Database
from trident.store.items import memory_item
from trident.store.memories import (
    MemoryRecord,
    add_memories,
    get_memories,
    get_versions,
    new_memory,
    set_state,
)

DEFAULT_KIND = "fact"
LOG_IMPORTANCE = 0.3


def storable(call: Call, text: str) -> str:
    """The text with its credentials masked."""
    if not (masked := _masked(call, text)):
        raise TridentError("The text is empty. Say what to keep.")
    return masked


def draft(call: Call, text: str, kind: str, *, topic: str, source: str, **fields: Any) -> MemoryRecord:
    text, topic = storable(call, text), one_line(_masked(call, topic))
    kinds = {name.lower(): name for name in call.home.settings.kinds if name != LOG_KIND}
    named = one_line(_masked(call, kind)).lower()
    if not (chosen := kinds.get(named) or kinds.get(named.removesuffix("s"))):
        chosen, guessed_topic = _guess(text)
        topic = topic or named or guessed_topic
        if named:
            call.report.notices.append(f"{named!r} is not a kind, so it is stored as a {chosen}, under {topic!r}.")
    return _new(call, text, chosen, topic=topic, source=one_line(_masked(call, source)), **fields)


def store(call: Call, memory: MemoryRecord, tier: Tier | None) -> Entry:
    with call.home.lock(LOCK):
        support = [] if call.by_owner else owner_support(call.home, memory)
        planned = plan_write(call.home, replace(memory, confirmed=bool(support), tier=tier or memory.tier), support)

        def write(db: Database) -> str:
            stored = planned.write(db)
            if planned.relation.repeats:
                call.report.notices.append("That was already known, so the memory that holds it was strengthened.")
                _update_repeated(db, stored, memory.pinned, tier if call.by_owner else None)
            elif (first := tier or starting_tier(db, call.conversation_kind, stored.importance)) != stored.tier:
                set_state(db, [stored.id], tier=first)
            return stored.id

        return entry(call, write_memory(call.home, write))


def _update_repeated(db: Database, memory: MemoryRecord, pinned: bool, tier: Tier | None) -> None:
    if pinned and not memory.pinned:
        set_pinned(db, memory, True)
    if tier and tier != memory.tier:
        move_to_tier(db, [memory], tier, "chosen")


def write_ahead(call: Call, text: str, section: str, tag: str) -> Entry:
    """A log entry is a record of the moment, so it neither repeats nor replaces anything."""
    topic, source = one_line(_masked(call, section)), one_line(_masked(call, tag))
    memory = _new(call, storable(call, text), LOG_KIND, topic=topic, source=source, importance=LOG_IMPORTANCE)
    with acknowledged(call.home) as db:
        memory = replace(memory, tier=starting_tier(db, call.conversation_kind, memory.importance))
        if not get_memories(db, [memory.id]):
            add_memories(db, [memory])
        if memory.id in cover_new_entries(db):
            call.report.notices.append("It repeats a forgotten memory, so those words are hidden while that one is.")
            shown = [version for version in get_versions(db, [memory.thread]) if version.status == "active"]
            memory = shown[0] if shown else replace(memory, status="forgotten")
    return entry(call, memory_item(memory))


def _new(call: Call, text: str, kind: str, memory_type: str | None = None, **fields: Any) -> MemoryRecord:
    if call.caller.audience == NOBODY:
        raise TridentError("Nothing can be stored for this turn, because its sender is unknown.")
    now = call.home.now()
    return new_memory(
        now,
        agent=call.caller.agent,
        audience=call.caller.audience,
        text=text,
        valid_from=now,
        kind=kind,
        origin=call.origin,
        speaker="" if call.by_owner else "agent",
        memory_type=memory_type or call.home.settings.kinds[kind].memory_type,
        **fields,
    )


def _masked(call: Call, text: str) -> str:
    masked = mask(text.replace("\r\n", "\n").replace("\0", "")).strip("\ufeff").strip()
    if masked and load_tombstones(call.home).scrub(masked) != masked:
        raise TridentError("That holds text that the owner erased for good, so it was not stored.")
    return masked


def _guess(text: str) -> tuple[str, str]:
    """The kind and topic that the built-in classifier reads in the text."""
    from trident.signals.builtin import Turn, propose

    [proposals] = propose([Turn("user", text)])
    return next(((found.kind, found.topic) for found in proposals if found.confident), (DEFAULT_KIND, ""))
