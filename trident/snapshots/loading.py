"""Builds a store from a snapshot and the journal, aside from the live one."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, groupby

import orjson
import pyarrow as pa

from trident.home import Home
from trident.snapshots import cache, tables
from trident.snapshots.create import validate_listing
from trident.snapshots.export import MANIFEST, make_manifest
from trident.snapshots.history import Snapshot
from trident.snapshots.journal import Entry
from trident.store.changes import announce
from trident.store.database import Database, Row, new_store
from trident.store.memories import FIXED_FIELDS, STATE_FIELDS, reorder_threads
from trident.store.migrations import FORMAT_VERSION, refuse_newer

DRAFT_FOLDER = "draft"
DAMAGED_FOLDER = "damaged"

_BYTES_AN_INSERT = 16_000_000


@contextmanager
def draft_home(home: Home) -> Iterator[Home]:
    """A scratch home on the same disk. Hold the snapshots lock while using it."""
    draft = replace(home, path=home.path / DRAFT_FOLDER)
    shutil.rmtree(draft.path, ignore_errors=True)
    (draft.path / "locks").mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft.path, ignore_errors=True)


def swap_in(home: Home, draft: Home) -> None:
    """Make the draft the live store. Hold the store lock."""
    home.database.with_suffix(".duckdb.wal").unlink(missing_ok=True)  # DuckDB would replay it into the new file
    draft.database.replace(home.database)


def open_snapshot(home: Home, snapshot: Snapshot) -> cache.Listing:
    refuse_newer(snapshot.format, f"Snapshot {snapshot.id}")
    listing = cache.read_listing(home, snapshot.checksum)
    validate_listing(listing)
    return listing


def load_tables(home: Home, listing: cache.Listing, draft: Home) -> None:
    """Fill the draft in the snapshot's own format, checking every file. Its next visit migrates it."""
    manifest = orjson.loads(
        cache.read(home, listing[MANIFEST]) if listing else make_manifest(FORMAT_VERSION, Counter())
    )
    paths = [path for path in listing if tables.table_of(path)]
    loaded: Counter[str] = Counter()
    with new_store(draft, manifest["format"]) as db:
        known = tables.catalogue(db)
        for table, own in groupby(tables.in_row_order(paths), tables.table_of):
            if table in known:
                for rows in _joined(home, (listing[path] for path in own)):
                    db.insert(table, rows)
                    loaded[table] += len(rows)
    if loaded != Counter(manifest["rows"]):
        raise cache.DamagedSnapshotError("The snapshot's tables do not match its manifest. Pick another snapshot.")


def _joined(home: Home, checksums: Iterable[str]) -> Iterator[pa.Table]:
    """A day's file is small, and an insert for each would take twice as long."""
    parts: list[pa.Table] = []
    size = 0
    for checksum in checksums:
        parts.append(tables.from_parquet(cache.read(home, checksum)))
        size += parts[-1].nbytes
        if size >= _BYTES_AN_INSERT:
            yield pa.concat_tables(parts)
            parts, size = [], 0
    if parts:
        yield pa.concat_tables(parts)


def replay(db: Database, writes: list[Entry]) -> int:
    """Give each journalled memory the last state that was acknowledged for it. Returns how many there were."""
    memories: dict[str, Row] = {}
    evidence: dict[str, list[Row]] = {}
    shares: dict[str, list[Row]] = {}
    for write in writes:
        links, shared = _grouped(write["evidence"], "memory_id"), _grouped(write["shares"], "thread")
        for memory in write["memories"]:
            memories[memory["id"]] = memory
            evidence[memory["id"]] = links[memory["id"]]
            shares[memory["thread"]] = shared[memory["thread"]]
    for table, fields in (("memories", FIXED_FIELDS), ("memory_states", ("id", *STATE_FIELDS))):
        db.execute(f"DELETE FROM {table} WHERE id IN (SELECT unnest(?::VARCHAR[]))", [list(memories)])
        db.insert(table, [_only(memory, fields) for memory in memories.values()])
    db.execute("DELETE FROM shares WHERE thread IN (SELECT unnest(?::VARCHAR[]))", [list(shares)])
    db.insert("shares", list(chain(*shares.values())))
    _add_evidence(db, list(chain(*evidence.values())))
    announce(db, "memory", list(memories))
    reorder_threads(db, list(shares))
    return len(memories)


def _grouped(rows: list[Row], key: str) -> defaultdict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def _add_evidence(db: Database, links: list[Row]) -> None:
    if links:
        with db.registered("journalled", links):
            db.execute(
                "INSERT INTO evidence BY NAME SELECT * FROM journalled "
                "ANTI JOIN evidence USING (memory_id, message_id, span_start, span_end)"
            )


def _only(row: Row, fields: tuple[str, ...]) -> Row:
    return {field: row[field] for field in fields if field in row}
