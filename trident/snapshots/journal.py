"""Acknowledged writes, kept outside DuckDB so that a restore can replay them.

Each line holds the whole present state of some memories, or marks the moment of a snapshot.
The store lock guards the file.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from trident.files import save_atomic
from trident.home import Home
from trident.store.database import JOURNAL_FILE, LOCK, Database, Row, quoted

Entry = dict[str, Any]


def journal_path(home: Home) -> Path:
    return home.path / JOURNAL_FILE


def record(db: Database) -> None:
    """Note the memories that this transaction changed. Call it last, just before the commit."""
    if ids := db.changed.get("memory"):
        memories = _rows(db, "memory_versions", "id", ids)
        shares = _rows(db, "shares", "thread", {memory["thread"] for memory in memories} | ids)
        evidence = _rows(db, "evidence", "memory_id", ids)
        _append(db.home, orjson.dumps({"memories": memories, "evidence": evidence, "shares": shares}))


def mark(db: Database, snapshot_id: str) -> None:
    """Note that this snapshot holds every write so far."""
    _append(db.home, orjson.dumps({"snapshot": snapshot_id}))


def entries(home: Home) -> Iterator[Entry]:
    if journal_path(home).exists():
        with journal_path(home).open("rb") as file:
            for line in file:
                with suppress(orjson.JSONDecodeError):  # torn by a crash, so never acknowledged
                    yield orjson.loads(line)


def writes_since(home: Home, snapshot_id: str | None) -> list[Entry]:
    """The writes after the snapshot's mark, or all of them when the journal has no such mark."""
    writes: list[Entry] = []
    for entry in entries(home):
        if "snapshot" not in entry:
            writes.append(entry)
        elif entry["snapshot"] == snapshot_id:
            writes.clear()
    return writes


def count_lost(db: Database, snapshot_id: str | None) -> int:
    """How many of the memories written since that snapshot the store lacks."""
    written = list({memory["id"] for write in writes_since(db.home, snapshot_id) for memory in write["memories"]})
    stored = db.value("SELECT count(*) FROM memories WHERE id IN (SELECT unnest(?::VARCHAR[]))", [written])
    return len(written) - int(stored)


def rewrite(home: Home, kept: Iterable[Entry]) -> None:
    with home.lock(LOCK):
        save_atomic(journal_path(home), b"".join(b"\n" + orjson.dumps(entry) for entry in kept))


def _rows(db: Database, table: str, column: str, values: set[str]) -> list[Row]:
    """DuckDB pushes literals down into the scan, and that is a third faster than a bound list."""
    return db.rows(f"SELECT * FROM {table} WHERE {column} IN ({', '.join(map(quoted, sorted(values)))})")


def _append(home: Home, line: bytes) -> None:
    with journal_path(home).open("ab") as file:
        file.write(b"\n" + line)  # the break comes first, so that a torn line cannot swallow the next
        file.flush()
        os.fsync(file.fileno())
