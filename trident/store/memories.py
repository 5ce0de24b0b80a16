"""Memories and their versions. Every write to them goes through here, so the other layers hear of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from trident.audience import OWNER
from trident.ids import make_id
from trident.items import Tier
from trident.store.changes import Layer, announce
from trident.store.database import Database, Parameters, Row

Origin = Literal["owner", "other", "assistant", "tool", "note"]
Status = Literal["active", "forgotten", "withdrawn"]

CURRENT = "status = 'active' AND valid_until IS NULL"  # `MemoryRecord.current`, as SQL


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryRecord:
    """One version of a memory. schemas/memories.py says what each field means."""

    id: str
    thread: str
    agent: str
    audience: str
    kind: str
    text: str
    origin: Origin
    speaker: str = ""
    topic: str = ""
    source: str = ""
    memory_type: str
    importance: float = 0.5
    classifier: str = ""
    valid_from: datetime
    due_on: date | None = None
    ingested_at: datetime

    valid_until: datetime | None = None
    status: Status = "active"
    confident: bool = True
    confirmed: bool = False
    pinned: bool = False
    tier: Tier = "hot"
    tier_since: datetime
    uses: int = 0
    tier_uses: int = 0
    tier_use_days: int = 0
    last_used_at: datetime | None = None
    done_at: datetime | None = None
    erase_requested: bool = False

    @property
    def current(self) -> bool:
        return self.status == "active" and self.valid_until is None

    @property
    def trusted(self) -> bool:
        """The owner said it, wrote it or confirmed it."""
        return self.origin in ("owner", "note") or self.confirmed

    @property
    def may_stand(self) -> bool:
        """Whether it may enter MEMORY.md and the standing block."""
        return self.current and self.audience == OWNER and self.trusted and (self.confident or self.pinned)


_FIELDS = tuple(MemoryRecord.__dataclass_fields__)
FIXED_FIELDS = _FIELDS[: _FIELDS.index("valid_until")]
STATE_FIELDS = _FIELDS[_FIELDS.index("valid_until") :]


class Evidence(NamedTuple):
    memory_id: str
    message_id: str
    span_start: int
    span_end: int
    echo: bool = False


def new_memory(
    now: datetime, *, agent: str, audience: str, text: str, valid_from: datetime, **fields: Any
) -> MemoryRecord:
    """A first version, in a thread of its own unless one is given."""
    memory_id = make_id("memory", agent, audience, valid_from.timestamp(), fields.get("classifier", ""), text)
    defaults: Row = {"id": memory_id, "thread": memory_id, "ingested_at": now, "tier_since": now}
    return MemoryRecord(agent=agent, audience=audience, text=text, valid_from=valid_from, **defaults | fields)


def next_version(memory: MemoryRecord, now: datetime, **fields: Any) -> MemoryRecord:
    """An edit made now. It keeps the memory's thread, pin and use counts."""
    edited = replace(memory, valid_from=max(now, memory.valid_from), ingested_at=now, valid_until=None, **fields)
    return replace(edited, id=make_id("version", memory.id, now.timestamp(), edited.text), classifier="")


def select_memories(db: Database, condition: str, parameters: Parameters = ()) -> list[MemoryRecord]:
    """Versions that meet an SQL condition, which may end in ORDER BY and LIMIT."""
    return [MemoryRecord(**row) for row in db.rows(f"SELECT * FROM memory_versions WHERE {condition}", parameters)]


def get_memories(db: Database, ids: Collection[str]) -> list[MemoryRecord]:
    if len(ids) == 1:  # the usual case takes half the time without a join and a sort
        return select_memories(db, "id = ?", list(ids))
    return select_memories(db, "id IN (SELECT unnest(?::VARCHAR[])) ORDER BY valid_from, id", [list(ids)])


def get_versions(db: Database, threads: Collection[str]) -> list[MemoryRecord]:
    return select_memories(
        db, "thread IN (SELECT unnest(?::VARCHAR[])) ORDER BY valid_from, ingested_at, id", [list(threads)]
    )


def add_memories(db: Database, memories: Sequence[MemoryRecord], evidence: Sequence[Evidence] = ()) -> None:
    """Store new versions. One that joins a thread takes its place there by when it was said."""
    db.insert("memories", [_columns(memory, FIXED_FIELDS) for memory in memories])
    db.insert("memory_states", [_columns(memory, ("id", *STATE_FIELDS)) for memory in memories])
    announce(db, "memory", [memory.id for memory in memories])
    _insert_evidence(db, evidence)
    reorder_threads(db, {memory.thread for memory in memories if memory.thread != memory.id})


def add_evidence(db: Database, evidence: Sequence[Evidence]) -> None:
    """Add sources or echoes to memories that are already stored."""
    _insert_evidence(db, evidence)
    announce(db, "memory", {link.memory_id for link in evidence})
    announce(db, "message", {link.message_id for link in evidence})


def set_state(db: Database, ids: Collection[str], **state: object) -> None:
    """Set the same state fields on several versions."""
    if not ids:
        return
    assignments = ", ".join(f"{field} = ?" for field in state)
    db.execute(f"UPDATE memory_states SET {assignments} WHERE id IN (SELECT unnest(?))", [*state.values(), list(ids)])
    announce(db, "memory", ids)
    if "status" in state:
        _announce_sources(db, ids)
        reorder_threads(db, {memory.thread for memory in get_memories(db, ids)})


def reorder_threads(db: Database, threads: Collection[str]) -> None:
    """Close each version when the next was said. A withdrawn version closes nothing."""
    if not threads:
        return
    moved = db.rows(
        """
        SELECT id, lead(valid_from) OVER (PARTITION BY thread ORDER BY valid_from, ingested_at, id) AS closes
        FROM memory_versions WHERE thread IN (SELECT unnest(?)) AND status != 'withdrawn'
        QUALIFY closes IS DISTINCT FROM valid_until
        """,
        [list(threads)],
    )
    for row in moved:
        db.execute("UPDATE memory_states SET valid_until = ? WHERE id = ?", [row["closes"], row["id"]])
    ids = [row["id"] for row in moved]
    announce(db, "memory", ids)
    _announce_sources(db, ids, only="index")


def _announce_sources(db: Database, memory_ids: Collection[str], only: Layer | None = None) -> None:
    if memory_ids:
        sql = "SELECT DISTINCT message_id FROM evidence WHERE memory_id IN (SELECT unnest(?)) ORDER BY 1"
        announce(db, "message", db.column(sql, [list(memory_ids)]), only)


def _insert_evidence(db: Database, evidence: Sequence[Evidence]) -> None:
    now = db.home.now()
    db.insert("evidence", [link._asdict() | {"ingested_at": now} for link in evidence])


def _columns(memory: MemoryRecord, fields: Sequence[str]) -> Row:
    return {field: getattr(memory, field) for field in fields}
