"""The forgotten memories whose retellings are to be hidden."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from trident.settings.kinds import LOG_KIND
from trident.store.database import Database
from trident.store.memories import CURRENT, MemoryRecord, select_memories
from trident.store.retelling import Words, memory_words

# How many of $words, from `any_of`, a row's text may hold. It spares reading the rows that cannot retell them.
WORDS_HELD = "len(list_distinct(regexp_extract_all(lower(text), $words)))"


def any_of(words: Words) -> str:
    """One pattern is eight times faster than a test for each word. The longest go first, since some begin others."""
    return "|".join(sorted(words, key=lambda word: (-len(word), word)))


class Forgotten:
    def __init__(self, db: Database, memories: Iterable[MemoryRecord]) -> None:
        self._db = db
        self._memories: defaultdict[tuple[str, str], list[tuple[MemoryRecord, Words]]] = defaultdict(list)
        self._said_again: dict[str, datetime | None] = {}
        for memory in memories:
            self._memories[memory.agent, memory.audience].append((memory, memory_words(memory.text)))

    @classmethod
    def stored(cls, db: Database, condition: str = "true") -> "Forgotten":
        return cls(db, select_memories(db, f"status = 'forgotten' AND {condition} ORDER BY id"))

    def __bool__(self) -> bool:
        return bool(self._memories)

    def sharing(self, said: Words, agent: str, audience: str) -> list[tuple[MemoryRecord, Words]]:
        """Those that have one of these words, each with its own."""
        return [each for each in self._memories.get((agent, audience), ()) if not each[1].isdisjoint(said)]

    def hides(self, memory: MemoryRecord, time: datetime) -> bool:
        """Once the statement is remembered anew, what retells it belongs to the new memory."""
        if memory.id not in self._said_again:
            self._said_again[memory.id] = self._when_said_again(memory)
        again = self._said_again[memory.id]
        return again is None or time < again

    def _when_said_again(self, memory: MemoryRecord) -> datetime | None:
        words = memory_words(memory.text)
        later = select_memories(
            self._db,
            f"{CURRENT} AND kind != '{LOG_KIND}' AND agent = $agent AND audience = $audience AND valid_from > $since "
            f"AND {WORDS_HELD} >= {len(words)} ORDER BY valid_from",
            {"agent": memory.agent, "audience": memory.audience, "since": memory.valid_from, "words": any_of(words)},
        )
        return next((each.valid_from for each in later if memory_words(each.text) == words), None)
