"""Links a forgotten memory to the messages that repeat it, whichever came first. The link is what hides them."""

from collections.abc import Iterator, Sequence

from trident.lifecycle.forgotten import WORDS_HELD, Forgotten, any_of
from trident.signals.forget_requests import REQUEST_CUE, request_spans
from trident.store.database import Database, Parameters, Row
from trident.store.memories import Evidence, MemoryRecord, add_evidence
from trident.store.retelling import (
    RETOLD_SHARE,
    content_words,
    every_sentence,
    fewest_shared,
    memory_words,
    retells,
    words_in_order,
)


def link_retellings(db: Database, memories: Sequence[MemoryRecord]) -> None:
    """Of memories that are being forgotten, in all stored messages."""
    for memory in memories:
        words = memory_words(memory.text)
        may_retell = f"""
            agent = $agent AND audience = $audience AND CASE role
                WHEN 'user' THEN regexp_matches(text, $cue, 'i') AND {WORDS_HELD} > 0
                WHEN 'tool' THEN {WORDS_HELD} >= {max(RETOLD_SHARE * len(words), 1)}
                ELSE {WORDS_HELD} >= {fewest_shared(words)} END
        """
        bound = {"agent": memory.agent, "audience": memory.audience, "words": any_of(words), "cue": REQUEST_CUE.pattern}
        _link(db, Forgotten(db, [memory]), may_retell, bound)


def link_arrivals(db: Database, condition: str) -> None:
    """Of all forgotten memories, in the new messages that meet an SQL condition."""
    if forgotten := Forgotten.stored(db):
        _link(db, forgotten, condition)


def _link(db: Database, forgotten: Forgotten, condition: str, parameters: Parameters = ()) -> None:
    messages = db.arrow(
        f"SELECT id, agent, audience, role, time, text FROM messages WHERE {condition} ORDER BY time, position",
        parameters,
    )
    echoes = [
        echo for batch in messages.to_batches() for message in batch.to_pylist() for echo in _echoes(forgotten, message)
    ]
    if echoes:
        with db.registered("found", [echo._asdict() for echo in echoes]):
            missing = db.rows(
                """
                FROM found WHERE NOT EXISTS (
                    FROM evidence WHERE evidence.memory_id = found.memory_id AND evidence.message_id = found.message_id
                        AND evidence.span_start <= found.span_start AND evidence.span_end >= found.span_end)
                ORDER BY ALL
                """
            )
        add_evidence(db, [Evidence(**row) for row in missing])


def _echoes(forgotten: Forgotten, message: Row) -> Iterator[Evidence]:
    """A person's own words are a statement and no echo, unless they ask to have it forgotten."""
    text, is_asked = message["text"], message["role"] == "user"
    if is_asked and not REQUEST_CUE.search(text):
        return
    whole = content_words(text)
    memories = forgotten.sharing(whole, message["agent"], message["audience"])
    if message["role"] == "tool":  # among its many short lines, two words of a memory meet by chance
        memories = [(memory, words) for memory, words in memories if len(words & whole) >= RETOLD_SHARE * len(words)]
    if not memories:
        return
    for start, end in request_spans(text) if is_asked else every_sentence(text):
        said = words_in_order(text[start:end])
        for memory, words in memories:
            repeats = retells(said, words) or (is_asked and said and words.issuperset(said))
            if repeats and forgotten.hides(memory, message["time"]):
                yield Evidence(memory.id, message["id"], start, end, echo=True)
