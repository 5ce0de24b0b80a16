"""Sentences that the classifier passed over, but that may put a memory out of date. Missing one leaves a stale fact."""

import re
from collections.abc import Iterator, Sequence

from trident.signals.builtin import Proposal
from trident.signals.builtin.sentences import is_question, sentence_spans
from trident.signals.change.endings import ENDING_VERB
from trident.signals.change.slots import slots_of

MAX_MESSAGE_CHARS = 1000
MAX_SENTENCE_CHARS = 200
IMPORTANCE = 0.5

_CUE = re.compile(
    r"\b(?:(?:is|are|'s|am|'m|I|we) now|now[.!]?$|now \w+s\b|no longer|any ?more|moved|switched|changed|pushed"
    r"|postponed|extended|rescheduled|took over|stopped|hate|owns|works? (?:at|for)|lives? in|instead|wrong"
    r"|(?:up|down) to|went (?:up|down)|raised|lowered|cut|bumped|slipped|increased|reduced|upgraded|renamed|called off"
    rf"|(?:{ENDING_VERB}|m off)\b)",
    re.IGNORECASE | re.MULTILINE,
)


def possible_updates(text: str, kept: Sequence[Proposal]) -> Iterator[Proposal]:
    """One that names a relation outright, such as "Tom owns billing now", is confident, and is kept in any case."""
    if len(text) > MAX_MESSAGE_CHARS or not _CUE.search(text):
        return
    for start, end in sentence_spans(text):
        sentence = text[start:end]
        if len(sentence) > MAX_SENTENCE_CHARS or is_question(sentence) or not _CUE.search(sentence):
            continue
        if not any(start < proposal.end and proposal.start < end for proposal in kept):
            is_clear = (
                len(sentence.split()) <= 7
                and sentence[0].isupper()
                and any(not slot.guessed for slot in slots_of(sentence))
            )
            yield Proposal(sentence, "fact", start, end, IMPORTANCE, is_clear, "")
