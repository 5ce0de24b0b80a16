"""The database, which is the truth."""

from datetime import timedelta

import duckdb
import pyarrow as pa

from trident.erasure import erase
from trident.erasure.tombstones import load_tombstones
from trident.errors import TridentError
from trident.health.checks.definition import NotApplicable, check, fail_on, when
from trident.home import FLOWS_LOCK, Home
from trident.runtime.locks import is_held
from trident.snapshots import cache, history, journal, repository, tables
from trident.snapshots.create import unfinished_restore
from trident.snapshots.history import Snapshot
from trident.snapshots.loading import open_snapshot
from trident.store.database import reading
from trident.store.integrity import incomplete_tables, read_every_value

RESTORE = "Run `trident snapshot restore --keep-later-writes`, and then `trident sync`."
CLOCK_SLACK = timedelta(minutes=10)

_BROKEN_LINKS = {
    "Memories with no state": "memories ANTI JOIN memory_states USING (id)",
    "States with no memory": "memory_states ANTI JOIN memories USING (id)",
    "Evidence for no memory": "evidence ANTI JOIN memories ON id = memory_id",
    "Classified memories with no source": (
        "(FROM current_memories WHERE classifier != '') ANTI JOIN evidence ON id = memory_id"
    ),
    "Statements with two current versions": "(SELECT thread FROM current_memories GROUP BY ALL HAVING count(*) > 1)",
}


@check(RESTORE, of_data=True)
def store(home: Home) -> str:
    if not home.database.exists():
        if repository.exists(home) or journal.journal_path(home).exists():
            raise TridentError(f"{home.database} is gone.")
        raise NotApplicable("Nothing is stored yet.")
    with reading(home) as db:
        read_every_value(db)
        if incomplete := incomplete_tables(db):
            raise TridentError(f"Tables are missing or incomplete: {', '.join(incomplete)}.")
        messages, memories = (db.value(f"SELECT count(*) FROM {table}") for table in ("messages", "current_memories"))
    return f"Every value can be read. Messages: {messages:,}. Memories: {memories:,}."


@check(RESTORE, needs="store", of_data=True)
def links(home: Home) -> str:
    with reading(home) as db:
        counts = {fault: db.value(f"SELECT count(*) FROM {rows}") for fault, rows in _BROKEN_LINKS.items()}
    fail_on([f"{fault}: {count:,}." for fault, count in counts.items() if count])
    return "Memories, their versions and their sources fit together."


@check("Run the restore again, or `trident sync` for an erasure.")
def interruptions(home: Home) -> str:
    load_tombstones(home)
    if is_held(home, FLOWS_LOCK):
        raise NotApplicable("A run is under way.")
    if unfinished_restore(home).exists():
        raise TridentError("A restore was interrupted.")
    if erase.has_work(home):
        raise TridentError("An erasure is unfinished, so erased text is still on the disk.")
    return "No restore or erasure is half done."


@check(RESTORE, needs="store", of_data=True)
def acknowledged_writes(home: Home) -> str:
    last = history.last_taken(home)
    with reading(home) as db:
        if lost := journal.count_lost(db, last.id if last else None):
            raise TridentError(f"Acknowledged writes that the store has lost: {lost:,}.")
    return "The store has every write since the last snapshot."


@check(RESTORE, needs="store", of_data=True)
def lost_rows(home: Home) -> str:
    return compare_with(home, history.last_taken(home))


def compare_with(home: Home, snapshot: Snapshot | None) -> str:
    """Messages and memories are only ever added, and an erasure changes them in the snapshots too."""
    if snapshot is None:
        raise NotApplicable("There is no snapshot to compare with.")
    with home.lock(repository.LOCK):
        if erase.has_work(home):
            raise NotApplicable("An erasure is under way.")
        snapshot = history.find_snapshot(home, snapshot.id)  # an erasure may have rewritten it
        try:
            lost = {table: _count_lost(home, snapshot, table) for table in ("messages", "memories")}
        except cache.DamagedSnapshotError:
            raise NotApplicable(f"Snapshot {snapshot.id} is damaged.") from None
    fail_on([f"Lost or altered since snapshot {snapshot.id}: {n:,} of its {table}." for table, n in lost.items() if n])
    return f"The store has every message and memory of snapshot {snapshot.id}."


def _count_lost(home: Home, snapshot: Snapshot, table: str) -> int:
    files = [checksum for path, checksum in open_snapshot(home, snapshot).items() if tables.table_of(path) == table]
    if not files:
        return 0
    hashed = "id, hash(text) AS text"
    with duckdb.connect() as aside:
        parts = (tables.from_parquet(cache.read(home, checksum), ["id", "text"]) for checksum in files)
        before = pa.concat_tables(aside.from_arrow(rows).project(hashed).to_arrow_table() for rows in parts)
    with reading(home) as db, db.registered("earlier", before):
        return int(db.value(f"SELECT count(*) FROM earlier ANTI JOIN (SELECT {hashed} FROM {table}) USING (id, text)"))


@check("Set the machine's clock. Versions, deadlines and schedules follow it.", needs="store")
def clock(home: Home) -> str:
    with reading(home) as db:
        last = db.value(
            "SELECT max(ingested_at) FROM (SELECT ingested_at FROM messages UNION SELECT ingested_at FROM memories)"
        )
    if last and last > home.now() + CLOCK_SLACK:
        raise TridentError(f"It is {when(home, home.now())}, but the store was written at {when(home, last)}.")
    return f"It is {when(home, home.now())} in {home.settings.timezone}."
