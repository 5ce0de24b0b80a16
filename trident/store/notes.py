"""Agents write the same facts into their own notes. Such a line is hidden for as long as its memory is forgotten."""

import re
from collections.abc import Iterable

from trident.audience import OWNER
from trident.store.changes import announce
from trident.store.database import Database
from trident.store.retelling import Words, memory_words, retells

_LINE = re.compile(r".+")


def forgotten_words(db: Database, agent: str) -> list[Words]:
    sql = "SELECT text FROM memory_versions WHERE status = 'forgotten' AND agent = ? AND audience = ?"
    return [memory_words(text) for text in db.column(sql, [agent, OWNER])]


def repeating_lines(text: str, memories: list[Words]) -> list[tuple[int, int]]:
    """The spans of the lines that repeat one of the memories."""
    return [line.span() for line in _LINE.finditer(text) if retells(line[0], memories)] if memories else []


def announce_notes_repeating(db: Database, agent: str, texts: Iterable[str]) -> None:
    memories = [memory_words(text) for text in texts]
    notes = db.rows("SELECT id, text FROM notes WHERE agent = ? AND valid_until IS NULL", [agent])
    announce(db, "note", [note["id"] for note in notes if repeating_lines(note["text"], memories)])
