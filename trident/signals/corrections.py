"""Finds the reply that a correction puts right, so that recall does not offer it as current."""

from collections.abc import Sequence

from trident.signals.builtin.sentences import sentence_spans
from trident.signals.change.comparison import outdates
from trident.signals.change.wording import Said
from trident.signals.statements import Message
from trident.store.memories import Evidence, MemoryRecord

MAX_SENTENCES = 40
SHORT_REPLY_SENTENCES = 3


def corrected_replies(said: MemoryRecord, memory_id: str, replies: Sequence[Message]) -> list[Evidence]:
    """An echo with an empty span for each of the replies that the owner's statement contradicts."""
    correction = Said(said.text, said.kind)
    if said.origin != "owner" or not (said.kind == "correction" or correction.wording.rejected):
        return []
    return [Evidence(memory_id, reply.id, 0, 0, echo=True) for reply in replies if _contradicts(correction, reply.text)]


def _contradicts(correction: Said, reply: str) -> bool:
    sentences = [Said(reply[start:end], "fact") for start, end in sentence_spans(reply)][-MAX_SENTENCES:]
    right = correction.wording
    for sentence in sentences:
        terms = sentence.wording.terms
        if right.terms <= terms and right.negated == sentence.wording.negated:
            continue  # it says the same, or names both sides
        shared = len(right.terms & terms)
        holds_rejected = bool(right.rejected) and right.rejected <= terms and (shared > 0 or len(right.terms) == 1)
        is_all_about_it = len(sentences) <= SHORT_REPLY_SENTENCES and shared > 0 and 2 * shared >= len(right.terms)
        if holds_rejected or (is_all_about_it and correction.kind == "correction") or outdates(sentence, correction):
            return True
    return False
