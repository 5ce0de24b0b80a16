"""Packs what is relevant to a prompt into a block, within a budget."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trident.audience import NOBODY, Caller
from trident.home import Home
from trident.index.terms import terms_of
from trident.items import Item
from trident.recall.block import AS_DATA, Seen, count_tokens, item_line, line_tokens, plain_words, wrap
from trident.recall.search import Hit, Query, neighbours, search

CUT = "[…]"
SPARE_HITS = 10  # some hits turn out to be repeats, or already seen
ITEM_TOKENS = 150  # one long text must not take the whole budget
NEIGHBOUR_TOKENS = 80
FEWEST_TOKENS = 6
SHORT_REPLY_TERMS = 6
SAME_STATEMENT = 0.7  # the share of a sentence's terms that a memory must hold to stand for it

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


class Line(NamedTuple):
    item: Item
    text: str
    score: float


@dataclass(frozen=True)
class Packed:
    text: str = ""
    lines: list[Line] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)


def recall(
    home: Home,
    caller: Caller,
    prompt: str,
    *,
    max_tokens: int | None = None,
    limit: int | None = None,
    tiers: tuple[str, ...] = (),
    deep: bool = False,
    include_forgotten: bool = False,
    seen: Sequence[str] = (),
    context: str = "",
) -> Packed:
    """`seen` holds texts and ids that the model already has. Nothing here counts as a use."""
    if caller.audience == NOBODY:
        return Packed()
    settings = home.settings.recall
    limit = limit or settings.max_items
    query = Query(
        prompt,
        scope="all",
        limit=limit + SPARE_HITS,
        tiers=tiers,
        deep=deep,
        include_forgotten=include_forgotten,
        context=context,
        relevant_only=True,
    )
    results = search(home, caller, query)
    hits = [hit for hit in results.hits if hit.score >= settings.min_score and hit.item.state != "deleted"]
    budget = settings.turn_tokens if max_tokens is None else max_tokens
    block = _Block(home, budget, limit, Seen(seen))
    block.fill(in_turn(hits, dict(settings.shares)), caller)
    return Packed(block.text(), block.lines, results.notices)


def in_turn(hits: Sequence[Hit], shares: Mapping[str, float]) -> list[Hit]:
    """The order of packing: the best hit, the best memory and message, and then the rest by rank.

    Each later place that a memory holds in the ranking goes to the tier that is furthest behind its share.
    """
    firsts = [next((hit for hit in hits if hit.item.type == wanted), None) for wanted in ("memory", "message")]
    best = [hit for hit in hits if hit is hits[0] or any(hit is first for first in firsts)]
    rest = [hit for hit in hits if all(hit is not chosen for chosen in best)]
    taken = Counter(_group(hit.item) for hit in best if hit.item.type == "memory")
    queues: defaultdict[str, deque[Hit]] = defaultdict(deque)
    for hit in rest:
        if hit.item.type == "memory":
            queues[_group(hit.item)].append(hit)

    def next_memory() -> Hit:
        group = max(filter(queues.get, queues), key=lambda name: shares[name] / (2 * taken[name] + 1))
        taken[group] += 1
        return queues[group].popleft()

    return best + [next_memory() if hit.item.type == "memory" else hit for hit in rest]


def _group(memory: Item) -> str:
    return "pinned" if memory.pinned else "cold" if memory.tier == "archive" else memory.tier


class _Block:
    def __init__(self, home: Home, budget: int, limit: int, seen: Seen) -> None:
        self.home, self.limit, self.seen = home, limit, seen
        self.room = budget - count_tokens(wrap("recall", [AS_DATA]))
        self.item_tokens = max(ITEM_TOKENS, budget // 5)
        self.lines: list[Line] = []

    def fill(self, hits: Sequence[Hit], caller: Caller) -> None:
        memories = [hit for hit in hits if hit.item.type == "memory"]
        known = [hit.item for hit in hits if self.seen.holds(hit.item, hit.passage)]
        leaning = [hit.item for hit in hits if hit.item.type == "message" and _leans_on_neighbour(hit.item)]
        around = neighbours(self.home, caller, leaning[: self.limit]) if leaning else {}
        for hit in hits:
            if hit.item in known or any(
                _says(other, other.text, hit.item) for other in known if other.type == "message"
            ):
                continue
            # A memory takes the place of the sentence that it came from: it is shorter, and can be managed.
            for memory in memories:
                if memory.item not in known and _says(hit.item, hit.passage, memory.item):
                    self._add(memory.item, memory.passage, max(hit.score, memory.score), self.item_tokens)
            said = known + [line.item for line in self.lines]
            if self._add(hit.item, _without_repeats(hit.item, hit.passage, said), hit.score, self.item_tokens):
                for neighbour, text in _needed(hit.item, *around.get(hit.item.id, (None, None))):
                    self._add(neighbour, _without_repeats(neighbour, text, said), hit.score, NEIGHBOUR_TOKENS)

    def _add(self, item: Item, text: str, score: float, most_tokens: int) -> bool:
        if not text or len(self.lines) >= self.limit or self._repeats(item, text) or self.seen.holds(item, text):
            return False
        label_cost = line_tokens(item_line(self.home, item, ""))
        # Only the best match is cut to fit the space left, and a memory only where that is the one way to show it.
        allowed = most_tokens if self.lines else min(most_tokens, self.room - label_cost)
        text = text if item.type == "memory" and line_tokens(text) <= self.room - label_cost else _cut(text, allowed)
        cost = line_tokens(item_line(self.home, item, text))
        if allowed < FEWEST_TOKENS or cost > self.room:
            return False
        self.lines.append(Line(item, text, score))
        self.room -= cost
        return True

    def _repeats(self, item: Item, text: str) -> bool:
        words = plain_words(text)
        return any(
            line.item.id == item.id or (plain_words(line.text) == words and _same_voice(line.item, item))
            for line in self.lines
        )

    def text(self) -> str:
        """Memories and notes by rank, then messages in the order in which they were said."""
        kept = [line for line in self.lines if line.item.type != "message"]
        said = [line for line in self.lines if line.item.type == "message"]
        said.sort(key=lambda line: (line.item.time, line.item.conversation, line.item.position))
        lines = [item_line(self.home, line.item, line.text) for line in kept + said]
        return wrap("recall", [AS_DATA, *lines]) if lines else ""


def _same_voice(shown: Item, item: Item) -> bool:
    """The same words from two people are two facts."""
    return shown.speaker == item.speaker or not (shown.speaker and item.speaker) or (shown.trusted and item.trusted)


def _says(message: Item, text: str, memory: Item) -> bool:
    """Whether this text of a message holds the sentence that the memory came from."""
    if message.type != "message" or memory.type != "memory" or message.sources[0] not in memory.sources:
        return False
    terms = set(terms_of(memory.text))
    return 2 * len(terms.intersection(terms_of(text))) >= len(terms)


def _without_repeats(item: Item, text: str, said: Sequence[Item]) -> str:
    """The text less the sentences that are already there: as a memory made from it or, for a summary, in any form."""
    if item.type == "summary":
        others = list(said)
    else:
        others = [other for other in said if item.type == "message" and _says(item, text, other)]
    if not others:
        return text
    statements = [set(terms_of(other.text)) for other in others]
    kept = [
        sentence
        for sentence in _SENTENCE_END.split(text)
        if len(terms := set(terms_of(sentence))) > 1
        and not any(len(terms & stated) >= SAME_STATEMENT * min(len(terms), len(stated)) for stated in statements)
    ]
    return f"{CUT} {' '.join(kept)}" if kept else ""


def _asks(message: Item) -> bool:
    return any(mark in message.text[-200:] for mark in "?？")


def _leans_on_neighbour(message: Item) -> bool:
    return message.kind in ("user", "assistant") and (_asks(message) or _is_short(message))


def _is_short(message: Item) -> bool:
    return len(terms_of(message.text[:500])) <= SHORT_REPLY_TERMS


def _needed(message: Item, before: Item | None, after: Item | None) -> Iterator[tuple[Item, str]]:
    """A question needs its answer, and a short reply needs the question."""
    if after and _asks(message):
        yield after, after.text[: 10 * NEIGHBOUR_TOKENS]
    if before and _is_short(message) and _asks(before):
        ending = _SENTENCE_END.split(before.text[-4 * NEIGHBOUR_TOKENS :].strip())
        yield (
            before,
            before.text
            if len(ending) <= 2 and len(before.text) <= 4 * NEIGHBOUR_TOKENS
            else " ".join([CUT, *ending[-2:]]),
        )


def _cut(text: str, most_tokens: int) -> str:
    kept = text[: 8 * max(most_tokens, 0)]
    while kept and line_tokens(kept if kept == text else f"{kept} {CUT}") > most_tokens:
        kept = kept[: len(kept) * 9 // 10]
    if kept == text:
        return text
    # Half of a number or a name would mislead.
    return f"{kept.rpartition(' ')[0] if ' ' in kept[-30:] else kept} {CUT}"
