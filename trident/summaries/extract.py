"""Summaries without a model: the sentences that best cover what was said, in their own words."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trident.items import Item
from trident.store.items import HIDDEN

SENTENCE_CHARS = 280
READ_CHARS = 2000  # of each message
KEPT_WEIGHT = 4.0  # a sentence of a message that gave a memory

_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(rf"(?<=[.!?])\s+|(?<=[。！？])|\n|{re.escape(HIDDEN)}")
_TERM = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]{4,}|\d+")
_LIST_MARK = re.compile(r"^\s*(?:[-*+#>]+|\d+[.)])\s+")


class Sentence(NamedTuple):
    speaker: str
    text: str
    weight: float = 1.0

    def __str__(self) -> str:
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


def speaker_of(message: Item) -> str:
    return message.kind if message.kind == "assistant" else " ".join(message.speaker.split()) or message.kind


def message_sentences(message: Item, gave_memory: bool) -> Iterator[Sentence]:
    weight = KEPT_WEIGHT if gave_memory else 1.0
    for text in _sentences(_CODE.sub("\n", message.text[:READ_CHARS])):
        yield Sentence(speaker_of(message), text, weight * _weight(text, message.kind == "assistant"))


def summary_sentences(text: str) -> Iterator[Sentence]:
    """An extract has a sentence on each line, which must stay with its speaker."""
    return (
        Sentence("", line, _weight(line, line.startswith("assistant:"))) for line in text.split("\n") if line.strip()
    )


def _weight(text: str, by_assistant: bool) -> float:
    """What people state is what they will ask about later."""
    return (0.4 if by_assistant else 1.0) * (0.5 if text.endswith(("?", "？")) else 1.0)


def extract(sentences: Sequence[Sentence], limit_chars: int) -> str:
    """Takes the sentence that adds most new terms for its length, again and again, and keeps their order."""
    terms = [frozenset(_TERM.findall(sentence.text.lower())) for sentence in sentences]
    counts = Counter(term for found in terms for term in found)
    # A term that recurs is a subject, and one that is everywhere is filler.
    worth = {term: math.log(1 + count) * math.log(1 + len(terms) / count) for term, count in counts.items()}
    scales = [sentence.weight / math.sqrt(len(sentence.text) + 40) for sentence in sentences]
    scores = {n: scales[n] * sum(map(worth.__getitem__, sorted(found))) for n, found in enumerate(terms)}
    chosen: list[int] = []
    room = limit_chars
    while scores and room > 0:
        best = max(scores, key=scores.__getitem__)
        fresh = scales[best] * sum(map(worth.__getitem__, sorted(terms[best])))
        if fresh < scores[best]:  # scores only fall, so the others need no update yet
            scores[best] = fresh
            continue
        if chosen and not fresh:
            break
        del scores[best]
        chosen.append(best)
        room -= len(str(sentences[best])) + 1
        worth.update(dict.fromkeys(terms[best], 0.0))
    return "\n".join(str(sentences[n]) for n in sorted(chosen))


def _sentences(text: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(text):
        words = " ".join(_LIST_MARK.sub("", sentence).split())
        if any(map(str.isalnum, words)):
            yield words if len(words) <= SENTENCE_CHARS else words[:SENTENCE_CHARS].rsplit(" ", 1)[0] + "…"
