"""Merges near-duplicates: memories of which one says all that the other does, and a little more."""

from collections.abc import Sequence

from trident.home import Home
from trident.settings.kinds import LOG_KIND
from trident.signals.change.commit import commit
from trident.signals.change.known import load_known
from trident.signals.change.ledger import Ledger
from trident.signals.change.likeness import likeness
from trident.signals.change.voices import same_voice, standing
from trident.signals.change.wording import read_wording
from trident.signals.scope import LOCK
from trident.signals.statements import Statement
from trident.store.database import transaction
from trident.store.memories import MemoryRecord

NEAR_SIMILARITY = 0.85
BATCH = 200  # after a backfill every memory is recent, and `remember` waits for the lock


def merge_near_duplicates(home: Home, recent: Sequence[MemoryRecord]) -> int:
    """The fuller one takes over the other's sources and pin. Returns how many were merged away."""
    merged = 0
    for start in range(0, len(recent), BATCH):
        batch = recent[start : start + BATCH]
        with home.lock(LOCK):
            ledger = Ledger(load_known(home, [Statement(memory) for memory in batch]))
            _merge(ledger, batch)
            if ledger.outcome.merged:
                with transaction(home) as db:
                    commit(db, ledger)
        merged += len(ledger.outcome.merged)
    return merged


def _merge(ledger: Ledger, recent: Sequence[MemoryRecord]) -> None:
    versions = ledger.known.versions
    for memory in recent:
        for other in ledger.known.candidates[memory.id]:
            if other == memory.id or not {other, memory.id} <= versions.keys():
                continue
            for lesser, fuller in ((versions[memory.id], versions[other]), (versions[other], versions[memory.id])):
                if _is_contained(lesser, fuller) and _is_free(ledger, lesser):
                    ledger.absorb(lesser, fuller)
                    break


def _is_free(ledger: Ledger, memory: MemoryRecord) -> bool:
    """One with a history, or that has just taken in another, is kept."""
    return ledger.stands_alone(memory) and memory.id not in ledger.outcome.heirs.values()


def _is_contained(lesser: MemoryRecord, fuller: MemoryRecord) -> bool:
    if not (lesser.current and fuller.current and same_voice(lesser, fuller)):
        return False
    if (lesser.kind, lesser.due_on) != (fuller.kind, fuller.due_on) or lesser.kind in ("trade", LOG_KIND):
        return False
    if standing(fuller) < standing(lesser) or fuller.confident < lesser.confident:
        return False
    if fuller.valid_from < lesser.valid_from:  # saying it later without a qualifier may be meant to widen it
        return False
    less, more = read_wording(lesser.text), read_wording(fuller.text)
    # A further name or number makes it a statement about something else: "Mara's school" is not "school".
    narrows = any(word.shape != "word" and word.term not in less.terms for word in more.content)
    same_mood = (less.negated, less.past, less.unsure) == (more.negated, more.past, more.unsure)
    return (
        less.terms <= more.terms and same_mood and not narrows and likeness(lesser.text, fuller.text) >= NEAR_SIMILARITY
    )
