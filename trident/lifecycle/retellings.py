"""Finds where the assistant, or a compaction summary, repeated a memory long after it was said."""

from trident.erasure.echoes import sentences
from trident.store.database import Database
from trident.store.memories import Evidence, MemoryRecord
from trident.store.retelling import fewest_shared, memory_words, retells


def retellings_of(db: Database, memory: MemoryRecord) -> list[Evidence]:
    """Sentences that retell the memory, and are not yet linked to it."""
    words = memory_words(memory.text)
    later = db.rows(
        f"""
        SELECT id, text FROM messages
        WHERE role IN ('assistant', 'summary') AND agent = $agent AND audience = $audience AND time >= $since
          AND len(list_filter($words::VARCHAR[], lambda word: contains(lower(text), word))) >= {fewest_shared(words)}
          AND id NOT IN (SELECT message_id FROM evidence WHERE memory_id = $id)
        ORDER BY time, position
        """,
        {
            "agent": memory.agent,
            "audience": memory.audience,
            "since": memory.valid_from,
            "words": sorted(words),
            "id": memory.id,
        },
    )
    echoes = []
    for message in later:
        end = 0
        for sentence in sentences(message["text"]):
            start = message["text"].index(sentence, end)
            end = start + len(sentence)
            if retells(sentence, [words]):
                echoes.append(Evidence(memory.id, message["id"], start, end, echo=True))
    return echoes
