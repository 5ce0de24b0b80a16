"""Erases from DuckDB: first the rows, then the bytes that deleted rows leave in the file."""

import shutil
from contextlib import suppress

import pyarrow as pa

from trident.audience import MAIN_AGENT, Caller
from trident.erasure.rows import ErasedRows, erased_rows
from trident.erasure.tombstones import Tombstones
from trident.home import Home
from trident.markdown.location import agents
from trident.operations.context import context_id
from trident.routines.mentions import drop_mentions
from trident.snapshots import tables
from trident.snapshots.loading import draft_home, swap_in
from trident.store.audit import Event, record_events
from trident.store.changes import announce
from trident.store.database import LOCK, WRITABLE, Database, quoted, reading, transaction
from trident.store.items import TABLES
from trident.summaries.records import drop_summaries_of

_ITEM_TYPES = {table: item_type for item_type, table in TABLES.items()}


def erase_from_store(home: Home, tombstones: Tombstones) -> None:
    """Apply the tombstones in one transaction."""
    clean = _clean_partitions(home, tombstones)
    with transaction(home) as db:
        everyone = agents(db)
        for partition in tables.partitions(db):
            if partition not in clean:
                rows = tables.read_partition(db, partition, "*, rowid")
                _apply(db, partition.table, rows, erased_rows(partition.table, rows, tombstones))
        drop_summaries_of(db, sorted(db.changed["message"]))
        _drop_quotations(db, everyone, tombstones)
        db.execute("DELETE FROM model_answers; DELETE FROM note_files")
        if erased := sum(map(len, db.changed.values())):  # none, when a killed erasure is run again
            record_events(db, [Event(MAIN_AGENT, "erased", "", f"{erased} items")])


def compact(home: Home) -> None:
    """No vacuum or checkpoint overwrites deleted text. Only a copy into a new file is free of it."""
    with draft_home(home) as draft, home.lock(LOCK):
        with reading(home) as db:
            db.execute(f"ATTACH {quoted(draft.database)} AS fresh ({WRITABLE})")
            try:
                db.execute("COPY FROM DATABASE store TO fresh")
            finally:
                db.execute("DETACH fresh")
        swap_in(home, draft)
        shutil.rmtree(home.path / "spill", ignore_errors=True)


def _drop_quotations(db: Database, everyone: list[str], tombstones: Tombstones) -> None:
    """A line that was cut short or escaped no longer matches its phrase, and a context may paraphrase."""
    quoted_ids = [*db.changed["message"], *db.changed["memory"].intersection(tombstones.stale_until)]
    for agent in everyone:
        with suppress(OSError):  # the pass over the files reports one that cannot be written
            drop_mentions(db.home, agent, [*quoted_ids, context_id(Caller(agent))])


def _clean_partitions(home: Home, tombstones: Tombstones) -> set[tables.Partition]:
    """Reading all the text takes long, so it is done in short visits and writers can go on."""
    with reading(home) as db:
        partitions = tables.partitions(db)
    clean: set[tables.Partition] = set()
    for visit in tables.in_visits(partitions):
        with reading(home) as db:
            read = tables.read_unchanged(db, visit)
        clean |= {partition for partition, rows in read.items() if not erased_rows(partition.table, rows, tombstones)}
    return clean


def _apply(db: Database, table: str, rows: pa.Table, erased: ErasedRows) -> None:
    rowids = rows["rowid"].to_pylist()
    if erased.removed:
        db.execute(f"DELETE FROM {table} WHERE rowid IN (SELECT unnest(?))", [[rowids[at] for at in erased.removed]])
    changed = sorted({at for values in erased.covered.values() for at in values})
    if changed:
        assignments = ", ".join(f'"{name}" = covered."{name}"' for name in erased.covered)
        covered = erased._replace(removed=[]).applied_to(rows).take(changed).select(["rowid", *erased.covered])
        with db.registered("covered", covered.rename_columns({"rowid": "place"})):
            db.execute(f"UPDATE {table} SET {assignments} FROM covered WHERE {table}.rowid = covered.place")
    touched = rows.take(pa.array([*erased.removed, *changed], pa.int64()))
    if table in _ITEM_TYPES:
        announce(db, _ITEM_TYPES[table], touched["id"].to_pylist())
    elif table == "evidence":
        announce(db, "memory", set(touched["memory_id"].to_pylist()))
        announce(db, "message", set(touched["message_id"].to_pylist()))
