"""The memories that bear on a batch of statements, read in one visit."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from trident.entities.records import store_entities
from trident.home import Home
from trident.signals.change.keys import Shelf, keys_of, store_keys, unkeyed_ids
from trident.signals.statements import Source, Statement
from trident.store.database import Database, reading, transaction
from trident.store.memories import MemoryRecord, get_memories, select_memories

CATCH_UP_BATCH = 2000


@dataclass
class Known:
    versions: dict[str, MemoryRecord] = field(default_factory=dict)
    keys: dict[str, frozenset[int]] = field(default_factory=dict)  # by statement
    candidates: dict[str, list[str]] = field(default_factory=dict)  # memory ids by statement, likeliest first
    # What earlier readings found in the same messages: spans and memory ids, by message.
    readings: defaultdict[str, list[tuple[Source, str]]] = field(default_factory=lambda: defaultdict(list))
    forgotten_at: dict[str, datetime] = field(default_factory=dict)  # by thread
    shared_threads: set[str] = field(default_factory=set)


def load_known(home: Home, statements: Sequence[Statement], message_ids: Collection[str] = ()) -> Known:
    known = Known(keys={statement.memory.id: keys_of(statement.memory) for statement in statements})
    while True:
        with reading(home) as db:
            if not unkeyed_ids(db, 1):
                _load(db, known, statements, message_ids)
                return known
        catch_up(home)


def catch_up(home: Home) -> None:
    """Give keys and entities to versions that have none, such as edits."""
    while True:
        with reading(home) as db:
            ids = unkeyed_ids(db, CATCH_UP_BATCH)
            memories = get_memories(db, ids) if ids else []
        if not memories:
            return
        keys = {memory.id: keys_of(memory) for memory in memories}
        with transaction(home) as db:
            left = set(unkeyed_ids(db, CATCH_UP_BATCH)) & keys.keys()
            store_keys(db, {memory_id: keys[memory_id] for memory_id in keys if memory_id in left})
            left -= set(db.column("SELECT memory_id FROM entities WHERE memory_id IN (SELECT unnest(?))", [ids]))
            store_entities(db, [(memory, (), ()) for memory in memories if memory.id in left])


def _load(db: Database, known: Known, statements: Sequence[Statement], message_ids: Collection[str]) -> None:
    shelf = Shelf.stored(db, sorted(frozenset().union(*known.keys.values())))
    known.candidates = {statement_id: shelf.nearest(keys) for statement_id, keys in known.keys.items()}
    wanted = {memory_id for ids in known.candidates.values() for memory_id in ids}
    for statement in statements:
        wanted.update(statement.replaces, [statement.memory.id, statement.repeats or ""])
    if message_ids:
        with db.registered("batch", [{"message_id": message_id} for message_id in message_ids]):
            links = db.rows("SELECT * FROM evidence SEMI JOIN batch USING (message_id) WHERE NOT echo ORDER BY ALL")
        for link in links:
            source = Source(link["message_id"], link["span_start"], link["span_end"])
            known.readings[source.message_id].append((source, link["memory_id"]))
            wanted.add(link["memory_id"])
    earliest = min((statement.memory.valid_from for statement in statements), default=db.home.now())
    with db.registered("wanted", [{"id": memory_id} for memory_id in wanted | {""}]):
        versions = select_memories(
            db,
            "thread IN (SELECT thread FROM memories SEMI JOIN wanted USING (id)) "
            "AND (valid_until IS NULL OR valid_until >= ? OR id IN (SELECT id FROM wanted))",
            [earliest],
        )
    known.versions = {version.id: version for version in versions}
    if len({version.thread for version in versions}) > 1:
        known.shared_threads = set(db.column("SELECT thread FROM shares"))
    if any(version.status == "forgotten" for version in versions):
        rows = db.rows(
            "SELECT thread, max(audit.ingested_at) AS time FROM audit JOIN memories ON id = subject "
            "WHERE event IN ('forgotten', 'erasure requested') GROUP BY thread"
        )
        known.forgotten_at = {row["thread"]: row["time"] for row in rows}
