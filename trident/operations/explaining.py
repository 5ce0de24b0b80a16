"""Gathers an entry's sources, history and ranking."""

from dataclasses import replace

from trident.entities.graph import entities_of
from trident.items import Item
from trident.operations.definition import Call
from trident.operations.finding import entry, find, hit_entry
from trident.operations.lookup import find_item, visible_items
from trident.operations.results import Explanation
from trident.store.database import Database, reading
from trident.store.items import memory_items
from trident.store.memories import get_memories, get_versions

RANKED = 100
LATEST = 20  # sources and events

_DETAILS = ("origin", "classifier", "confident", "confirmed", "may_stand", "memory_type", "topic", "source")
_DETAILS_OF_USE = ("importance", "uses", "last_used_at", "tier_since", "due_on", "done_at", "erase_requested")


def explain_entry(call: Call, given: str, query: str) -> Explanation:
    with reading(call.home) as db:
        item = find_item(db, call.caller, given)
        if item.type == "memory" and call.caller.sees(item.agent, item.audience):
            explanation = _of_memory(db, call, item)
        elif item.type == "message":
            explanation = _of_message(db, call, item)
        else:  # a shared memory's sources and history stay with its own agent
            explanation = Explanation(entry(call, item), {})
    return _ranked(call, explanation, query) if query.strip() else explanation


def _of_memory(db: Database, call: Call, item: Item) -> Explanation:
    [memory] = get_memories(db, [item.id])
    versions = [version for version in get_versions(db, [memory.thread]) if version.status != "withdrawn"]
    sources = db.column("SELECT DISTINCT message_id FROM evidence WHERE memory_id = ? AND NOT echo", [item.id])
    events = db.rows(
        "SELECT ingested_at AS time, event, detail FROM audit WHERE subject IN (SELECT unnest(?)) "
        "ORDER BY ingested_at DESC, rowid DESC LIMIT ?",
        [[version.id for version in versions], LATEST],
    )
    details = {name: getattr(memory, name) for name in (*_DETAILS, *_DETAILS_OF_USE)}
    messages = sorted(visible_items(db, call.caller, "message", sources), key=lambda message: message.time)
    return Explanation(
        entry(call, item),
        details | {"shared_with": list(item.shared_with), "entities": entities_of(db, item.id)},
        sources=[entry(call, message) for message in messages[-LATEST:]],
        versions=[entry(call, version) for version in memory_items(db, versions)],
        events=events[::-1],
    )


def _of_message(db: Database, call: Call, item: Item) -> Explanation:
    [details] = db.rows(
        "SELECT conversation, conversation_kind, tool, classification, ingested_at FROM messages WHERE id = ?",
        [item.id],
    )
    ids = db.column("SELECT DISTINCT memory_id FROM evidence WHERE message_id = ? AND NOT echo", [item.id])
    memories = [memory for memory in visible_items(db, call.caller, "memory", ids) if memory.state == "current"]
    return Explanation(entry(call, item), details, memories=[entry(call, memory) for memory in memories])


def _ranked(call: Call, explanation: Explanation, query: str) -> Explanation:
    subject = explanation.entry
    deep = subject.tier == "archive" or subject.state == "deleted"
    hits = find(call, text=query, scope="all", limit=RANKED, deep=deep, include_forgotten=subject.state == "forgotten")
    for rank, hit in enumerate(hits, 1):
        if hit.item.id == subject.id:
            return replace(explanation, entry=hit_entry(call, hit, explain=True), rank=rank)
    call.report.notices.append(f"It is not among the first {RANKED} hits for that query.")
    return explanation
