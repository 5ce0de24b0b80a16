"""Relates one memory, written by hand or by a tool, to what is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from trident.home import Home
from trident.ids import make_id
from trident.signals.change.commit import commit
from trident.signals.change.known import load_known
from trident.signals.change.ledger import Ledger
from trident.signals.statements import Source, Statement
from trident.signals.timing import resolve_dates
from trident.store.database import Database
from trident.store.memories import Evidence, MemoryRecord, get_memories


@dataclass(frozen=True, slots=True)
class Relation:
    """With neither set, the memory is new."""

    repeats: str | None = None  # a version
    replaces: str | None = None  # a thread


@dataclass(frozen=True, slots=True)
class PlannedWrite:
    relation: Relation
    _ledger: Ledger
    _held_by: str

    def write(self, db: Database) -> MemoryRecord:
        """Returns the version that holds the statement: the new one, or the one that it repeats."""
        commit(db, self._ledger)
        [memory] = get_memories(db, [self._held_by])
        return memory


def plan_write(home: Home, memory: MemoryRecord, evidence: Sequence[Evidence] = ()) -> PlannedWrite:
    """It may embed, so call it outside a visit to the store."""
    due_on = memory.due_on or resolve_dates(memory.text, memory.kind, memory.valid_from, home.zone).due_on
    sources = tuple(Source(link.message_id, link.span_start, link.span_end) for link in evidence)
    statement = Statement(replace(memory, due_on=due_on), sources)
    ledger = Ledger(load_known(home, [statement]))
    match = ledger.match(statement)
    if not match.repeated and memory.id in ledger.known.versions:  # stored, forgotten and stored again in one instant
        fresh_id = make_id("again", memory.id)
        return plan_write(home, replace(memory, id=fresh_id, thread=fresh_id), evidence)
    held = ledger.settle(statement, match)
    relation = Relation(held.id if match.repeated else None, held.thread if match.rivals else None)
    return PlannedWrite(relation, ledger, held.id)
