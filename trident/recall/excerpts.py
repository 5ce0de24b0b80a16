"""Which part of a message is worth showing, and which turns it cannot be understood without."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from trident.index.terms import each_term, terms_of
from trident.items import Item

CUT = "[…]"
SHORT_REPLY_TERMS = 6
QUESTION_CHARS = 300
SAME_STATEMENT = 0.7  # the share of terms from which a sentence and a memory say the same

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


def says(message: Item, text: str, memory: Item) -> bool:
    """Whether this text of a message holds the sentence that the memory came from."""
    if message.type != "message" or memory.type != "memory" or message.sources[0] not in memory.sources:
        return False
    if message.outdated_at and memory.time > message.time:  # an edit keeps its sources, and says something else
        return False
    terms = set(terms_of(memory.text))
    return 2 * len(terms.intersection(terms_of(text))) >= len(terms)


def without_repeats(item: Item, text: str, said: Sequence[Item]) -> str:
    """The text less the sentences that are already there as memories."""
    others = [other for other in said if says(item, text, other)]
    statements = [terms for other in others if (terms := set(terms_of(other.text)))]
    sentences = [sentence for sentence in _SENTENCE_END.split(text) if sentence]
    kept = [sentence for sentence in sentences if not _is_among(sentence, statements)] if statements else sentences
    if len(kept) == len(sentences):
        return text
    rest = " ".join(kept)
    return f"{CUT} {rest}" if len(terms_of(rest)) > 1 else ""


def leans_on_neighbour(item: Item) -> bool:
    return item.type == "message" and item.kind in ("user", "assistant") and (_asks(item) or _is_short(item))


def needed_turns(message: Item, before: Item | None, after: Item | None) -> Iterator[tuple[Item, str]]:
    """A question needs its answer, and a short reply needs the question."""
    if after and _asks(message):
        yield after, after.text
    if before and _is_short(message) and _asks(before):
        ending = before.text[-QUESTION_CHARS:]
        yield before, ending if ending == before.text else f"{CUT} {ending.split(maxsplit=1)[-1]}"


def _is_among(sentence: str, statements: Sequence[set[str]]) -> bool:
    terms = set(terms_of(sentence))
    return any(len(terms & stated) >= SAME_STATEMENT * min(len(terms), len(stated)) for stated in statements)


def _asks(message: Item) -> bool:
    return any(mark in message.text[-QUESTION_CHARS:] for mark in "?？")


def _is_short(message: Item) -> bool:
    return len(list(islice(each_term(message.text[:QUESTION_CHARS]), SHORT_REPLY_TERMS + 1))) <= SHORT_REPLY_TERMS
