"""Reads the store as items: the one definition of what can be found, and with what text."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime

from trident.audience import OWNER
from trident.items import FILLER, Item, ItemType
from trident.store.database import Database, Row
from trident.store.memories import MemoryRecord, get_memories
from trident.store.notes import forgotten_words
from trident.store.retelling import retelling_spans

HIDDEN = "[…]"
TABLES: dict[ItemType, str] = {"message": "messages", "memory": "memories", "note": "notes", "summary": "summaries"}

_ERASED = re.compile(f"{FILLER}+")
_BY_ID = "id IN (SELECT unnest(?::VARCHAR[]))"


def load_items(db: Database, item_type: ItemType, ids: Collection[str]) -> list[Item]:
    """Ids that give no item have nothing to be found by: noise, or retracted, removed or erased text."""
    return _LOADERS[item_type](db, list(ids)) if ids else []


def all_ids(db: Database, item_type: ItemType) -> list[str]:
    return db.column(f"SELECT id FROM {TABLES[item_type]} ORDER BY rowid")


def memory_items(db: Database, memories: Collection[MemoryRecord]) -> list[Item]:
    sources_by_memory = _sources(db, [memory.id for memory in memories])
    shares = defaultdict(list)
    for row in db.rows("SELECT thread, agent FROM shares ORDER BY agent"):
        shares[row["thread"]].append(row["agent"])
    return [memory_item(memory, sources_by_memory.get(memory.id, ()), shares[memory.thread]) for memory in memories]


def memory_item(memory: MemoryRecord, sources: Iterable[str] = (), shared_with: Iterable[str] = ()) -> Item:
    return Item(
        id=memory.id,
        type="memory",
        kind=memory.kind,
        text=memory.text,
        time=memory.valid_from,
        sources=tuple(sources),
        agent=memory.agent,
        audience=memory.audience,
        state="forgotten" if memory.status == "forgotten" else "current",
        outdated_at=memory.valid_until,
        speaker=memory.speaker,
        trusted=memory.trusted,
        tier=memory.tier,
        pinned=memory.pinned,
        importance=memory.importance,
        memory_type=memory.memory_type,
        uses=memory.uses,
        last_used_at=memory.last_used_at,
        shared_with=tuple(shared_with),
    )


def hide_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text without those spans and what an erasure covered, or "" when no word is left."""
    kept, cursor = [], 0
    for start, end in sorted(spans):
        if start >= cursor:
            kept += [text[cursor:start], HIDDEN]
        cursor = max(cursor, end)
    rest = _ERASED.sub(HIDDEN, "".join(kept) + text[cursor:])
    return rest if rest == text or any(map(str.isalnum, rest)) else ""


def _sources(db: Database, memory_ids: list[str]) -> dict[str, list[str]]:
    """In two steps, so that a memory with no source costs no look at the messages."""
    links = db.rows(
        "SELECT memory_id, message_id FROM evidence WHERE NOT echo AND memory_id IN (SELECT unnest(?::VARCHAR[]))",
        [memory_ids],
    )
    cited_by = defaultdict(set)
    for link in links:
        cited_by[link["message_id"]].add(link["memory_id"])
    sources = defaultdict(list)
    sql = f"SELECT id, source_id FROM messages WHERE {_BY_ID} ORDER BY time, position"
    for message in db.rows(sql, [list(cited_by)]) if cited_by else ():
        for memory_id in cited_by[message["id"]]:
            sources[memory_id].append(message["source_id"])
    return sources


def _load_memories(db: Database, ids: list[str]) -> list[Item]:
    return memory_items(db, [memory for memory in get_memories(db, ids) if memory.status != "withdrawn"])


def _load_messages(db: Database, ids: list[str]) -> list[Item]:
    forgotten: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    outdated_at: dict[str, datetime] = {}
    for link in db.rows(
        """
        SELECT message_id, span_start, span_end, status, echo AND span_end = 0 AS corrected,
               CASE WHEN corrected THEN valid_from ELSE valid_until END AS outdated_at
        FROM evidence JOIN memory_versions ON id = memory_id
        WHERE message_id IN (SELECT unnest(?))
          AND (status = 'forgotten' OR (status = 'active' AND outdated_at IS NOT NULL))
        ORDER BY outdated_at DESC
        """,
        [ids],
    ):
        if link["status"] == "forgotten" and not link["corrected"]:
            forgotten[link["message_id"]].append((link["span_start"], link["span_end"]))
        else:
            outdated_at[link["message_id"]] = link["outdated_at"]
    rows = db.arrow(
        f"""
        SELECT id, role, text, time, source_id, agent, audience, visibility, speaker, by_owner, conversation, position
        FROM messages WHERE {_BY_ID} AND visibility != 'retracted' ORDER BY conversation, time, position
        """,
        [ids],
    ).to_pylist()
    return [
        _message_item(row, text, outdated_at.get(row["id"]))
        for row in rows
        if (text := hide_spans(row["text"], forgotten.get(row["id"], ())))
    ]


def _message_item(row: Row, text: str, outdated_at: datetime | None) -> Item:
    return Item(
        id=row["id"],
        type="message",
        kind=row["role"],
        text=text,
        time=row["time"],
        sources=(row["source_id"],),
        agent=row["agent"],
        audience=row["audience"],
        state=row["visibility"],
        outdated_at=outdated_at,
        speaker=row["speaker"],
        trusted=row["by_owner"] or (row["role"] == "assistant" and row["audience"] == OWNER),
        conversation=row["conversation"],
        position=row["position"],
    )


def _load_notes(db: Database, ids: list[str]) -> list[Item]:
    rows = db.rows(
        f"SELECT id, text, time, agent, path AS conversation FROM notes WHERE {_BY_ID} AND valid_until IS NULL",
        [ids],
    )
    forgotten = {agent: forgotten_words(db, agent) for agent in {row["agent"] for row in rows}}
    for row in rows:
        row["text"] = hide_spans(row["text"], retelling_spans(row["text"], forgotten[row["agent"]]))
    return [Item(type="note", kind="note", sources=(), audience=OWNER, **row) for row in rows if row["text"]]


def _load_summaries(db: Database, ids: list[str]) -> list[Item]:
    rows = db.rows(
        f"SELECT id, level AS kind, text, time, agent, audience FROM summaries WHERE {_BY_ID} AND text != ''",
        [ids],
    )
    return [Item(type="summary", sources=(), trusted=row["audience"] == OWNER, **row) for row in rows]


_LOADERS: dict[ItemType, Callable[[Database, list[str]], list[Item]]] = {
    "message": _load_messages,
    "memory": _load_memories,
    "note": _load_notes,
    "summary": _load_summaries,
}
