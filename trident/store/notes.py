"""Agents write the same facts into their own notes. Such a sentence is hidden while its memory is forgotten."""

from collections.abc import Iterable

from trident.audience import OWNER
from trident.store.changes import announce
from trident.store.database import Database
from trident.store.retelling import Words, memory_words, retelling_spans


def forgotten_words(db: Database, agent: str) -> list[Words]:
    sql = "SELECT text FROM memory_versions WHERE status = 'forgotten' AND agent = ? AND audience = ?"
    return [memory_words(text) for text in db.column(sql, [agent, OWNER])]


def announce_notes_repeating(db: Database, agent: str, texts: Iterable[str]) -> None:
    memories = [memory_words(text) for text in texts]
    notes = db.rows("SELECT id, text FROM notes WHERE agent = ? AND valid_until IS NULL", [agent])
    announce(db, "note", [note["id"] for note in notes if retelling_spans(note["text"], memories)])
