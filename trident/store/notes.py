"""Agents write the same facts into their own notes. Such a line is hidden for as long as its memory is forgotten."""

import re
from collections.abc import Iterable

from trident.audience import OWNER
from trident.store.changes import announce
from trident.store.database import Database

REPEATED_SHARE = 0.75  # of a memory's words, in one line

Words = frozenset[str]

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # Chinese and Japanese count by character
_ADDED_DATE = re.compile(r"\(\d{4}-\d\d-\d\d\)")
_LINE = re.compile(r".+")


def forgotten_words(db: Database, agent: str) -> list[Words]:
    sql = "SELECT text FROM memory_versions WHERE status = 'forgotten' AND agent = ? AND audience = ?"
    return [_words(text) for text in db.column(sql, [agent, OWNER])]


def repeating_lines(text: str, memories: list[Words]) -> list[tuple[int, int]]:
    """The spans of the lines that repeat one of the memories."""
    lines = [(line.span(), _words(line[0])) for line in _LINE.finditer(text)] if memories else []
    return [
        span for span, said in lines if any(len(words & said) >= REPEATED_SHARE * len(words) > 0 for words in memories)
    ]


def announce_notes_repeating(db: Database, agent: str, texts: Iterable[str]) -> None:
    memories = [_words(text) for text in texts]
    notes = db.rows("SELECT id, text FROM notes WHERE agent = ? AND valid_until IS NULL", [agent])
    announce(db, "note", [note["id"] for note in notes if repeating_lines(note["text"], memories)])


def _words(text: str) -> Words:
    return frozenset(_WORD.findall(_ADDED_DATE.sub("", text).casefold()))
