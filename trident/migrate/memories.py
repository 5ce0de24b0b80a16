"""Stores statements that come with no message behind them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from trident.audience import OWNER
from trident.erasure.tombstones import load_tombstones
from trident.home import Home
from trident.ids import make_id
from trident.signals.change.commit import commit
from trident.signals.change.known import load_known
from trident.signals.change.ledger import Ledger
from trident.signals.scope import LOCK
from trident.signals.statements import Statement, was_erased
from trident.signals.timing import resolve_dates
from trident.signals.validation import validate
from trident.stages import Report
from trident.store.database import transaction
from trident.store.memories import MemoryRecord, new_memory

BATCH = 500


def imported(home: Home, agent: str, text: str, kind: str, time: datetime, **fields: Any) -> MemoryRecord:
    """Its id follows from its words alone, so a second run finds it, even if it was forgotten or erased since."""
    memory_id = make_id("imported", agent, text)
    fields |= {"memory_type": home.settings.kinds[kind].memory_type, "id": memory_id, "thread": memory_id}
    fields["due_on"] = resolve_dates(text, kind, time, home.zone).due_on
    return new_memory(home.now(), agent=agent, audience=OWNER, text=text, kind=kind, valid_from=time, **fields)


def store_memories(home: Home, memories: Sequence[MemoryRecord]) -> Report:
    report = Report()
    ordered = sorted(memories, key=lambda memory: memory.valid_from)
    for start in range(0, len(ordered), BATCH):
        with home.lock(LOCK):
            tombstones = load_tombstones(home)
            batch = [Statement(each) for each in ordered[start : start + BATCH] if not was_erased(each, tombstones)]
            ledger = Ledger(load_known(home, batch))
            for statement in batch:
                _take(ledger, statement)
            validate(ledger)
            if ledger.outcome.added:
                with transaction(home) as db:
                    commit(db, ledger)
        report.counts["new_memories"] += len(ledger.outcome.added)
    return report


def _take(ledger: Ledger, statement: Statement) -> None:
    if statement.memory.id in ledger.known.versions:
        return
    match = ledger.match(statement)
    # A line is older than its file's date by an unknown time, so it must not replace what is known.
    if not (match.repeated or (match.rivals and statement.memory.origin == "note")):
        ledger.settle(statement, match)
