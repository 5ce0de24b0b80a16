"""Selects and sorts memories."""

from dataclasses import dataclass
from datetime import datetime

from trident.operations.definition import Call
from trident.operations.results import Entry
from trident.settings.kinds import LOG_KIND
from trident.store.database import reading
from trident.store.items import memory_items
from trident.store.memories import select_memories
from trident.store.visibility import Condition, visible_memories

_ORDERS = {
    "newest": "valid_from DESC",
    "oldest": "valid_from",
    "importance": "importance DESC, valid_from DESC",
    "uses": "uses DESC, valid_from DESC",
    "last_used": "last_used_at DESC NULLS LAST, valid_from DESC",
    "kind": "kind, valid_from DESC",
}


@dataclass(frozen=True, kw_only=True)
class Selection:
    kinds: tuple[str, ...] = ()
    tiers: tuple[str, ...] = ()
    pinned: bool = False
    forgotten: bool = False
    erase_requested: bool = False
    unconfirmed: bool = False
    unsure: bool = False
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None


def list_entries(call: Call, selection: Selection, order: str, limit: int | None) -> list[Entry]:
    conditions = [visible_memories(call.caller), *_conditions(selection)]
    where = " AND ".join(f"({sql})" for sql, _ in conditions)
    values = [value for _, bound in conditions for value in bound]
    with reading(call.home) as db:
        memories = select_memories(db, f"{where} ORDER BY {_ORDERS[order]}, id LIMIT ?", [*values, limit])
        return [Entry.of(item) for item in memory_items(db, memories)]


def _conditions(chosen: Selection) -> list[Condition]:
    hidden = chosen.forgotten or chosen.erase_requested
    options: list[tuple[object, str, list[object]]] = [
        (True, "status = ?", ["forgotten" if hidden else "active"]),
        (not chosen.as_of, "valid_until IS NULL", []),
        (chosen.as_of, "valid_from <= ? AND coalesce(valid_until > ?, true)", [chosen.as_of, chosen.as_of]),
        (chosen.kinds, "kind IN (SELECT unnest(?))", [list(chosen.kinds)]),
        (not chosen.kinds and not hidden, "kind != ?", [LOG_KIND]),
        (chosen.unsure, "NOT confident", []),
        (chosen.tiers, "tier::VARCHAR IN (SELECT unnest(?))", [list(chosen.tiers)]),
        (chosen.pinned, "pinned", []),
        (chosen.erase_requested, "erase_requested", []),
        (chosen.unconfirmed, "NOT confirmed AND origin NOT IN ('owner', 'note')", []),
        (chosen.since, "valid_from >= ?", [chosen.since]),
        (chosen.until, "valid_from <= ?", [chosen.until]),
    ]
    return [(sql, values) for wanted, sql, values in options if wanted]
