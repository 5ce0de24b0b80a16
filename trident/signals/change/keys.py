"""Finds the few memories that a statement could repeat or replace, without reading the rest."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from zlib import crc32

import pyarrow as pa

from trident.settings.kinds import LOG_KIND
from trident.signals.change.claims import claims_of
from trident.signals.change.endings import tied_terms
from trident.signals.change.lexicon import FAMILY
from trident.signals.change.revisions import revised_terms
from trident.signals.change.slots import slots_of
from trident.signals.change.wording import VALUES, Said, Wording
from trident.store.database import Database
from trident.store.memories import MemoryRecord

KEYED = 0  # every version that has its keys has this one
PAIRED_TERMS = 5
SHORT_TERMS = 3
# A key that many memories share says little, so its newest few are enough. This bounds the work for a statement.
PER_KEY = 12
CANDIDATES = 8


def keys_of(memory: MemoryRecord) -> frozenset[int]:
    """Statements that share most of their words, their opening or a relation share a key."""
    said = Said(memory.text, memory.kind)
    wording = said.wording
    frame = _frame(wording)
    terms = sorted({*frame, *wording.rejected, *wording.terms}, key=_hash)
    labels = [
        f"all {sorted(wording.terms) or memory.text.casefold()}",
        f"frame {sorted(frame)}",
        *(f"opens {claim}" for claim in _claim_openings(memory)),
        *(f"opens {[term]}" for term in revised_terms(said)),
        *(f"slot {slot.name}" for slot in slots_of(memory.text)),
        *(f"pair {pair}" for pair in combinations(terms[:PAIRED_TERMS], 2)),
        *(f"term {term}" for term in (wording.terms if len(wording.terms) <= SHORT_TERMS else ())),
        *(f"term {term}" for term in wording.rejected | tied_terms(said)),
    ]
    return frozenset(_hash(f"{memory.agent} {memory.audience} {label}") or 1 for label in labels)


def _claim_openings(memory: MemoryRecord) -> Iterator[list[str]]:
    for claim in claims_of(memory.text):
        frame = _frame(Said(claim.core, memory.kind).wording)
        yield from (frame[:length] for length in (1, 2, 3) if frame)


def _frame(wording: Wording) -> list[str]:
    return [FAMILY.get(word.term, word.term) for word in wording.content if word.shape not in VALUES]


class Shelf:
    """Memory ids by key, oldest first."""

    def __init__(self) -> None:
        self._ids: defaultdict[int, list[str]] = defaultdict(list)

    @classmethod
    def stored(cls, db: Database, keys: Collection[int]) -> "Shelf":
        shelf = cls()
        with db.registered("wanted", pa.table({"key": pa.array(keys, pa.uint32())})):
            rows = db.arrow(
                f"SELECT key, list_reverse(max_by(memory_id, memory_keys.rowid, {PER_KEY})) AS ids "
                "FROM memory_keys SEMI JOIN wanted USING (key) GROUP BY key"
            )
        shelf._ids.update(zip(rows["key"].to_pylist(), rows["ids"].to_pylist(), strict=True))
        return shelf

    def add(self, memory_id: str, keys: Iterable[int]) -> None:
        for key in keys:
            self._ids[key].append(memory_id)

    def nearest(self, keys: Iterable[int]) -> list[str]:
        """A rare key counts for more than a common one."""
        scores: Counter[str] = Counter()
        for key in keys:
            ids = self._ids.get(key, [])[-PER_KEY:]
            for place, memory_id in enumerate(ids):
                scores[memory_id] += 100_000 // len(ids) + place
        return sorted(scores, key=lambda memory_id: (-scores[memory_id], memory_id))[:CANDIDATES]


def store_keys(db: Database, keys_by_id: dict[str, frozenset[int]]) -> None:
    ids = [memory_id for memory_id, keys in keys_by_id.items() for _ in range(len(keys) + 1)]
    keys = [key for keys in keys_by_id.values() for key in (KEYED, *sorted(keys))]
    now = pa.repeat(pa.scalar(db.home.now()), len(ids))
    db.insert("memory_keys", pa.table({"memory_id": ids, "key": pa.array(keys, pa.uint32()), "ingested_at": now}))


def unkeyed_ids(db: Database, limit: int) -> list[str]:
    """Versions that were written by other means than consolidation, such as an edit."""
    return db.column(
        f"SELECT id FROM memories ANTI JOIN (SELECT memory_id AS id FROM memory_keys WHERE key = {KEYED}) USING (id) "
        "WHERE kind != ? ORDER BY memories.rowid LIMIT ?",
        [LOG_KIND, limit],
    )


def _hash(label: str) -> int:
    return crc32(label.encode(errors="replace"))
