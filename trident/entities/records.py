"""Stores what a memory says about entities."""

from collections.abc import Iterable, Sequence

from trident.entities.extraction import extract
from trident.entities.vocabulary import SPEAKER, Entity, Link
from trident.store.database import Database, Row
from trident.store.memories import MemoryRecord

OWNER_NAME = "Owner"

Described = tuple[MemoryRecord, Sequence[Entity], Sequence[Link]]


def store_entities(db: Database, described: Iterable[Described]) -> None:
    entity_rows, relation_rows = graph_rows(described)
    db.insert("entities", entity_rows)
    db.insert("relations", relation_rows)


def graph_rows(described: Iterable[Described]) -> tuple[list[Row], list[Row]]:
    """A memory that comes with no entities gets those that its text names outright."""
    entity_rows: list[Row] = []
    relation_rows: list[Row] = []
    for memory, given_entities, given_links in described:
        entities, links = (given_entities, given_links) if given_entities else extract(memory.text)
        shared = {"memory_id": memory.id, "ingested_at": memory.ingested_at}
        me = {SPEAKER: _speaker_name(memory)}
        entity_rows += [
            shared | {"name": me.get(name, name), "type": entity_type, "aliases": list(aliases)}
            for name, entity_type, aliases in entities
        ]
        relation_rows += [
            shared | {"subject": me.get(subject, subject), "predicate": predicate, "object": me.get(target, target)}
            for subject, predicate, target in links
        ]
    return entity_rows, relation_rows


def _speaker_name(memory: MemoryRecord) -> str:
    if memory.origin == "assistant":
        return "Assistant"
    if memory.origin == "other" or memory.audience.startswith("sender:"):
        return memory.speaker or memory.audience
    return (memory.origin == "owner" and memory.speaker) or OWNER_NAME
