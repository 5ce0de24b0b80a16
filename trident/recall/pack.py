"""Packs what is relevant to a prompt into a block, within a budget."""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trident.audience import NOBODY, Caller
from trident.home import Home
from trident.items import Item
from trident.recall.block import AS_DATA, Seen, count_tokens, item_line, line_tokens, plain_words, wrap
from trident.recall.chatter import is_chatter
from trident.recall.excerpts import CUT, leans_on_neighbour, needed_turns, says, without_repeats
from trident.recall.search import Hit, Query, neighbours, search

SPARE_HITS = 10  # some hits turn out to be repeats, or already seen
ITEM_TOKENS = 150  # one long text must not take the whole budget
NEIGHBOUR_TOKENS = 100
NEIGHBOUR_CHARS = 10 * NEIGHBOUR_TOKENS  # more than fits, so that the cut shows
FEWEST_TOKENS = 6
NO_ROOM = "Something relevant is stored, but the budget is too small for it. Allow more tokens."
# No summaries: they repeat their messages, and cannot say which of their sentences are outdated.
RECALLED_BESIDE_MEMORIES = ("user", "assistant", "tool", "note")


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
        kinds=(*home.settings.kinds, *RECALLED_BESIDE_MEMORIES),
        tiers=tiers,
        deep=deep,
        include_forgotten=include_forgotten,
        context=context,
        relevant_only=True,
    )
    results = search(home, caller, query)
    hits = [hit for hit in results.hits if hit.score >= settings.min_score and _is_worth_injecting(hit.item)]
    budget = settings.turn_tokens if max_tokens is None else max_tokens
    block = _Block(home, budget, limit, Seen(seen))
    block.fill(in_turn(hits, dict(settings.shares)), caller)
    return Packed(block.text(), block.lines, results.notices + [NO_ROOM] * (block.lacks_room and not block.lines))


def _is_worth_injecting(item: Item) -> bool:
    """An assistant's "Noted." ranks well by its neighbours, and says nothing."""
    return item.state != "deleted" and not (item.kind == "assistant" and is_chatter(item.text))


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
        self.lacks_room = False
        self._by_words: defaultdict[str, list[Item]] = defaultdict(list)

    def fill(self, hits: Sequence[Hit], caller: Caller) -> None:
        known = [hit.item for hit in hits if self.seen.holds(hit.item, hit.passage)]
        known += [hit.item for hit in hits if any(says(message, message.text, hit.item) for message in known)]
        fresh = [hit for hit in hits if hit.item not in known]
        leaning = [hit.item for hit in fresh if leans_on_neighbour(hit.item)]
        around = neighbours(self.home, caller, leaning[: self.limit])
        for hit in fresh:
            # A memory takes the place of the sentence that it came from: it is shorter, and can be managed.
            for memory in fresh:
                if says(hit.item, hit.passage, memory.item):
                    self._add(memory.item, memory.passage, max(hit.score, memory.score), self.item_tokens)
            said = known + [line.item for line in self.lines]
            if self._add(hit.item, without_repeats(hit.item, hit.passage, said), hit.score, self.item_tokens):
                for turn, text in needed_turns(hit.item, *around.get(hit.item.id, (None, None))):
                    self._add(turn, without_repeats(turn, text[:NEIGHBOUR_CHARS], said), hit.score, NEIGHBOUR_TOKENS)

    def _add(self, item: Item, text: str, score: float, most_tokens: int) -> bool:
        if not text or len(self.lines) >= self.limit or self._has(item, text):
            return False
        fits = self.room >= FEWEST_TOKENS and self._fit(item, text, score, most_tokens)
        self.lacks_room |= not fits
        return fits

    def _fit(self, item: Item, text: str, score: float, most_tokens: int) -> bool:
        room = self.room - line_tokens(item_line(self.home, item, ""))
        # Only the best match is cut to fit the room that is left. A memory is otherwise whole or absent.
        allowed = most_tokens if item.type != "memory" else line_tokens(text)
        allowed = allowed if self.lines else min(allowed, room)
        if not self.lines and allowed < min(FEWEST_TOKENS, line_tokens(text)):
            return False
        shown = _cut(text, allowed)
        if (cost := line_tokens(item_line(self.home, item, shown))) > self.room:
            return False
        self.lines.append(Line(item, shown, score))
        self._by_words[plain_words(text)].append(item)
        self.room -= cost
        return True

    def _has(self, item: Item, text: str) -> bool:
        return (
            any(line.item.id == item.id or says(line.item, line.text, item) for line in self.lines)
            or any(_same_voice(shown, item) for shown in self._by_words[plain_words(text)])
            or self.seen.holds(item, text)
        )

    def text(self) -> str:
        """Memories and notes by rank, then messages in the order in which they were said."""
        kept = [line for line in self.lines if line.item.type != "message"]
        said = [line for line in self.lines if line.item.type == "message"]
        said.sort(key=lambda line: (line.item.time, line.item.conversation, line.item.position))
        lines = [item_line(self.home, line.item, line.text) for line in kept + said]
        return wrap("recall", [AS_DATA, *lines]) if lines else ""


def _same_voice(shown: Item, item: Item) -> bool:
    """The same words from two people are two facts, and an outdated saying must not hide a current one."""
    if shown.outdated_at and not item.outdated_at:
        return False
    return shown.speaker == item.speaker or not (shown.speaker and item.speaker) or (shown.trusted and item.trusted)


def _cut(text: str, most_tokens: int) -> str:
    kept = text[: 4 * most_tokens]
    while kept and line_tokens(kept if kept == text else f"{kept} {CUT}") > most_tokens:
        kept = kept[: len(kept) * 9 // 10]
    if kept == text:
        return text
    # Half of a number or a name would mislead.
    return f"{kept.rpartition(' ')[0] if ' ' in kept[-30:] else kept} {CUT}"
