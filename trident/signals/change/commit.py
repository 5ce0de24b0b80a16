"""Writes what a ledger decided."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache

from trident.entities.records import Described, store_entities
from trident.ids import make_id
from trident.items import Tier
from trident.lifecycle.tiers import record_uses, starting_tier
from trident.signals.change.keys import store_keys
from trident.signals.change.ledger import Ledger, Outcome
from trident.store.audit import Event, record_events
from trident.store.changes import announce
from trident.store.database import Database
from trident.store.memories import (
    Evidence,
    MemoryRecord,
    add_evidence,
    add_memories,
    get_memories,
    reorder_threads,
    set_state,
)

_AMONG = "IN (SELECT unnest(?::VARCHAR[]))"
_SAID_AT = "least(time, messages.ingested_at)"  # as `Message.said_at`


def commit(db: Database, ledger: Ledger) -> None:
    outcome = ledger.outcome
    tier_of: Callable[[str, float], Tier] = cache(lambda kind, importance: starting_tier(db, kind, importance))
    memories = [
        replace(memory, tier=tier_of(kind, memory.importance))
        if (kind := outcome.added[memory.id].conversation_kind)
        else memory
        for memory in ledger.new_versions()
    ]
    _rearrange(db, outcome)
    if memories:
        add_memories(db, memories, [link for link in outcome.evidence if link.memory_id in outcome.added])
        store_keys(db, outcome.keys)
        store_entities(db, described(ledger))
    _add_missing_evidence(db, [link for link in outcome.evidence if link.memory_id not in outcome.added])
    _copy_evidence(db, [(whole, rest) for rest, whole in outcome.rests.items()])
    closed = {memory.id for memory in memories if memory.valid_until}
    outdated = {link.message_id for link in outcome.evidence if link.memory_id in closed or link.span_end == 0}
    announce(db, "message", outdated, only="index")
    _hand_over(db, outcome.heirs)
    set_state(db, sorted(outcome.vouched), confirmed=True, confident=True)
    moved = {*outcome.backdated, *outcome.replaced, *outcome.heirs.values()}
    threads = {ledger.known.versions[memory_id].thread for memory_id in moved}
    reorder_threads(db, threads)
    _revive(db, outcome.replaced)
    _spread_pins(db, threads)
    if outcome.restated:
        record_uses(db, sorted(outcome.restated), restated=True)
    record_events(db, [*(_routing(db, memory) for memory in memories), *outcome.events])


def described(ledger: Ledger) -> list[Described]:
    versions = ledger.known.versions
    return [(versions[each], statement.entities, statement.links) for each, statement in ledger.outcome.added.items()]


def withdraw(db: Database, ids: Collection[str]) -> None:
    """For good: without evidence, it does not come back when its message does."""
    if ids:
        set_state(db, ids, status="withdrawn")
        db.execute(f"DELETE FROM evidence WHERE memory_id {_AMONG}", [list(ids)])


def _add_missing_evidence(db: Database, evidence: list[Evidence]) -> None:
    if evidence:
        with db.registered("links", [link._asdict() for link in evidence]):
            missing = db.rows(f"FROM links EXCEPT SELECT {', '.join(Evidence._fields)} FROM evidence ORDER BY ALL")
        add_evidence(db, [Evidence(**row) for row in missing])


def _rearrange(db: Database, outcome: Outcome) -> None:
    stored = [{"id": each, "time": time} for each, time in outcome.backdated.items() if each not in outcome.added]
    if stored:
        with db.registered("said", stored):
            db.execute("UPDATE memories SET valid_from = time FROM said WHERE memories.id = said.id")
        announce(db, "memory", outcome.backdated.keys())
    for thread, joined in outcome.merged:
        announce(db, "memory", db.column("SELECT id FROM memories WHERE thread = ?", [thread]))
        db.execute("UPDATE memories SET thread = ? WHERE thread = ?", [joined, thread])


def _copy_evidence(db: Database, pairs: list[tuple[str, str]]) -> None:
    """From the first version of each pair to the second, for messages that the second does not cite yet."""
    if not pairs:
        return
    with db.registered("pairs", [{"memory_id": giver, "taker": taker} for giver, taker in pairs]):
        db.execute(
            """
            INSERT INTO evidence
            SELECT DISTINCT taker, message_id, span_start, span_end, echo, $now
            FROM evidence JOIN pairs USING (memory_id)
            WHERE NOT EXISTS (FROM evidence AS own WHERE own.memory_id = taker AND own.message_id = evidence.message_id)
            ORDER BY ALL
            """,
            {"now": db.home.now()},
        )


def _hand_over(db: Database, heirs: dict[str, str]) -> None:
    """The heir takes over the other sources and the echoes, and whatever happened while the model was reading."""
    if not heirs:
        return
    _copy_evidence(db, list(heirs.items()))
    earlier = get_memories(db, heirs)
    set_state(db, [heirs[memory.id] for memory in earlier if memory.pinned], pinned=True)
    set_state(db, [heirs[memory.id] for memory in earlier if memory.status == "forgotten"], status="forgotten")
    announce(db, "memory", list(heirs.values()))
    withdraw(db, [memory.id for memory in earlier])


def _revive(db: Database, replaced: Collection[str]) -> None:
    """A version that was said again after its replacement holds once more, from that time."""
    if not replaced:
        return
    again = db.rows(
        f"""
        SELECT memory_id, min({_SAID_AT}) AS time, list(message_id) AS messages
        FROM evidence JOIN memory_states ON memory_states.id = memory_id JOIN messages ON messages.id = message_id
        WHERE memory_id {_AMONG} AND NOT echo AND visibility = 'current' AND {_SAID_AT} > valid_until
        GROUP BY memory_id ORDER BY memory_id
        """,
        [sorted(replaced)],
    )
    for row in again:
        [memory] = get_memories(db, [row["memory_id"]])
        version_id = make_id("again", memory.id, row["time"].timestamp())
        add_memories(
            db, [replace(memory, id=version_id, valid_from=row["time"], valid_until=None, ingested_at=db.home.now())]
        )
        db.execute(
            f"UPDATE evidence SET memory_id = ? WHERE memory_id = ? AND message_id {_AMONG}",
            [version_id, memory.id, row["messages"]],
        )
        announce(db, "message", row["messages"], only="index")


def _spread_pins(db: Database, threads: Collection[str]) -> None:
    """A pin belongs to the whole thread."""
    if threads:
        unpinned = db.column(
            f"SELECT id FROM memory_versions WHERE NOT pinned AND status = 'active' AND thread IN "
            f"(SELECT thread FROM memory_versions WHERE pinned AND status != 'withdrawn' AND thread {_AMONG})",
            [sorted(threads)],
        )
        set_state(db, unpinned, pinned=True)


def _routing(db: Database, memory: MemoryRecord) -> Event:
    """A topic's file is named by its folder, since the topic is the user's text."""
    kind = db.home.settings.kinds.get(memory.kind)
    buckets = [path.partition("{")[0] for path in kind.buckets] if kind and memory.confident else []
    detail = f"{memory.kind} by {memory.classifier or memory.origin}, for {', '.join(buckets) or 'the daily log'}"
    return Event(memory.agent, "kept", memory.id, detail)
