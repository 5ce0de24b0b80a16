"""Whether the owner said what an agent stores. If not, it is kept, but never stands as the owner's word."""

import re

from trident.audience import OWNER
from trident.home import Home
from trident.index.terms import terms_of, words_of
from trident.signals.builtin.sentences import sentence_spans
from trident.store.database import Database, reading
from trident.store.items import load_items
from trident.store.memories import Evidence, MemoryRecord

RECENT_ROWS = 2_000  # what the owner said before that is found as a repeat of its memory
MAX_MESSAGE_CHARS = 4_000  # a longer message is mostly pasted text

# An agent writes "The user prefers" for "I prefer".
_REPORTING = frozenset(terms_of("user owner said says wants asked stated"))
_NEGATION = re.compile(r"\b(?:no|not|never|nor|without|stop|avoid|cannot)\b|n['’]t\b|[不没别]", re.IGNORECASE)
_QUOTED = re.compile(r"[\"“”「`>]|\b(?:says?|said|claims?|wrote|if|whether)\b", re.IGNORECASE)


def owner_support(home: Home, memory: MemoryRecord) -> list[Evidence]:
    """The owner's latest sentence that states the memory, if there is one."""
    if memory.audience != OWNER or not _claim(memory.text):
        return []
    with reading(home) as db:
        for message_id, text in _recent_messages(db, memory):
            for start, end in sentence_spans(text):  # without code, quotations and pasted text
                if states(text[start:end], memory.text) and _is_shown(db, message_id, text[start:end]):
                    return [Evidence(memory.id, message_id, start, end)]
    return []


def states(sentence: str, statement: str) -> bool:
    """The sentence holds the statement's terms in order, with the same polarity, and neither asks nor quotes."""
    if sentence.endswith(("?", "？")) or _QUOTED.search(sentence):
        return False
    said = iter(terms_of(sentence))
    same_polarity = len(_NEGATION.findall(sentence)) == len(_NEGATION.findall(statement))
    return same_polarity and all(term in said for term in _claim(statement))


def _claim(text: str) -> list[str]:
    return [term for term in terms_of(text) if term not in _REPORTING]


def _recent_messages(db: Database, memory: MemoryRecord) -> list[tuple[str, str]]:
    """Only those with the start of the statement's longest word, so that few are read."""
    words = [memory.text[start:end] for start, end, terms in words_of(memory.text) if set(terms) - _REPORTING]
    rows = db.rows(
        """
        SELECT id, text FROM messages
        WHERE rowid >= ? AND by_owner AND agent = ? AND audience = ? AND visibility = 'current'
          AND length(text) <= ? AND contains(lower(text), ?)
        ORDER BY time DESC LIMIT 50
        """,
        [
            db.value("SELECT count(*) FROM messages") - RECENT_ROWS,
            memory.agent,
            OWNER,
            MAX_MESSAGE_CHARS,
            max(words, key=len).lower()[:4],
        ],
    )
    return [(row["id"], row["text"]) for row in rows]


def _is_shown(db: Database, message_id: str, sentence: str) -> bool:
    """What was forgotten or has been replaced supports nothing."""
    return any(sentence in item.text and not item.outdated_at for item in load_items(db, "message", [message_id]))
