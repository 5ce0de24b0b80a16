"""Checks a batch against the stage's schemas before it is stored."""

from trident.entities.records import graph_rows
from trident.signals.change.commit import described
from trident.signals.change.ledger import Ledger


def validate(ledger: Ledger) -> None:
    if not ledger.outcome.added:
        return
    from trident.schemas.checking import checked_rows
    from trident.schemas.entities import ENTITIES, RELATIONS
    from trident.schemas.memories import EVIDENCE, MEMORIES

    entities, relations = graph_rows(described(ledger))
    memories = [{name: getattr(memory, name) for name in MEMORIES.columns} for memory in ledger.new_versions()]
    evidence = [link._asdict() for link in ledger.outcome.evidence]
    for schema, rows in ((MEMORIES, memories), (EVIDENCE, evidence), (ENTITIES, entities), (RELATIONS, relations)):
        if rows:
            checked_rows(schema, rows)
