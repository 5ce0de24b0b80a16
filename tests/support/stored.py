"""Puts messages and memories straight into the store, for tests of the layers that are derived from it."""

from datetime import timedelta

from trident.ids import make_id
from trident.store.changes import announce
from trident.store.database import reading, transaction
from trident.store.memories import Evidence, add_memories, new_memory, select_memories


def memory_of(home, text, kind="preference", **fields):
    usual = {"agent": "main", "audience": "owner", "origin": "owner", "valid_from": home.now()}
    return new_memory(home.now(), text=text, kind=kind, memory_type="factual", **usual | fields)


def keep(home, text, kind="preference", said_in=None, **fields):
    """Store a memory. `said_in` is a message that holds its text."""
    memory = memory_of(home, text, kind, **fields)
    start = said_in["text"].index(text) if said_in else 0
    with transaction(home) as db:
        add_memories(db, [memory], [Evidence(memory.id, said_in["id"], start, start + len(text))] if said_in else [])
    return memory


def keep_all(home, memories):
    with transaction(home) as db:
        add_memories(db, memories)
    return memories


def say(home, *texts, conversation="chat", start=None, role="user", audience="owner", **fields):
    """Store messages, a second apart."""
    start = start or home.now()
    with transaction(home) as db:
        first = db.value("SELECT count(*) FROM messages WHERE conversation = ?", [conversation])
        rows = [
            {
                "id": make_id(conversation, first + n),
                "agent": "main",
                "audience": audience,
                "conversation": conversation,
                "conversation_kind": "main",
                "position": first + n,
                "source_id": f"{conversation}-{first + n}",
                "role": role,
                "speaker": "",
                "by_owner": role == "user" and audience == "owner",
                "time": start + timedelta(seconds=first + n),
                "raw": text,
                "text": text,
                "ingested_at": home.now(),
                "owed_to_model": bool(home.settings.llm.model),
            }
            | fields
            for n, text in enumerate(texts)
        ]
        db.insert("messages", rows)
        announce(db, "message", [row["id"] for row in rows])
    return rows


def current_memories(home):
    with reading(home) as db:
        found = select_memories(db, "status = 'active' AND valid_until IS NULL")
    return {memory.text: memory for memory in found}


def files_under(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in paths}
