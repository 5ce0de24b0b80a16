"""Takes a snapshot when something changed."""

import secrets
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from trident.errors import TridentError
from trident.home import Home
from trident.snapshots import cache, freshness, history, repository
from trident.snapshots.export import Export, export
from trident.snapshots.history import Snapshot
from trident.stages import Report
from trident.store.migrations import FORMAT_VERSION

BEFORE_LOSS = "before-loss"


def has_work(home: Home, once_a_day: bool = False) -> bool:
    return not (once_a_day and freshness.taken_today(home)) and freshness.has_changed(home)


def create_snapshot(home: Home, name: str | None = None, *, once_a_day: bool = False) -> Report:
    """A named snapshot is taken even if nothing changed: it costs no space then, and is never pruned."""
    name = (name or "").strip()
    if name.casefold() in history.LATEST_WORDS:
        raise TridentError(f"{name!r} always means the newest snapshot, so none was taken. Choose another name.")
    report = Report()
    report.counts["snapshots"] = 0
    if once_a_day and not name and freshness.taken_today(home):
        return report
    with home.lock(repository.LOCK):
        previous = history.last_taken(home)
        snapshot, exported = draft_snapshot(home, name)
        if previous and has_shrunk(previous, snapshot.messages, snapshot.memories):
            report.problems.append(_keep_from_pruning(home, previous))
            if not snapshot.messages and not snapshot.memories:
                return report
        if previous and previous.checksum == snapshot.checksum and not snapshot.name:
            store_files(home, exported)
            freshness.save_stamp(home, replace(exported.stamp, taken_at=previous.time.isoformat()))
        else:
            commit(home, snapshot, exported)
            report.counts["snapshots"] = 1
            report.notices.append(f"Took snapshot {snapshot.id}.")
        unfinished_restore(home).unlink(missing_ok=True)
    return report


def has_shrunk(snapshot: Snapshot, messages: int, memories: int) -> bool:
    """Both tables only grow, and an erasure rewrites the snapshots too. So fewer rows mean a lost database."""
    return messages < snapshot.messages or memories < snapshot.memories


def unfinished_restore(home: Home) -> Path:
    """Says what a killed restore was doing, until it is run again or the user carries on without it."""
    return home.path / "restore.json"


def draft_snapshot(home: Home, name: str = "") -> tuple[Snapshot, Export]:
    """Export the present state. Nothing is recorded until `commit`."""
    repository.prepare(home)
    snapshot_id = secrets.token_hex(4)  # machines that share a remote must not pick the same one
    exported = export(home, home.snapshots / repository.OUTPUT, snapshot_id)
    snapshot = Snapshot(
        id=snapshot_id,
        time=home.now(),
        number=1 + max((earlier.number for earlier in history.list_snapshots(home)), default=0),
        name=name,
        format=FORMAT_VERSION,
        messages=exported.rows["messages"],
        memories=exported.rows["memories"],
        checksum=cache.listing_checksum(exported.listing),
    )
    return snapshot, exported


def commit(home: Home, snapshot: Snapshot, exported: Export) -> None:
    lock = store_files(home, exported)
    history.save(home, {snapshot: lock}, last=None if snapshot.before_restore else snapshot)
    if not snapshot.before_restore:
        freshness.save_stamp(home, replace(exported.stamp, taken_at=snapshot.time.isoformat()))


def store_files(home: Home, exported: Export) -> bytes:
    """Have DVC take in the export, unless it holds all of it already. Returns dvc.lock."""
    lock_file = home.snapshots / "dvc.lock"
    checksum = cache.listing_checksum(exported.listing)

    def is_stored() -> bool:
        recorded = lock_file.exists() and checksum in lock_file.read_text(encoding="utf-8")
        return recorded and cache.holds(home, [checksum, *exported.listing.values()])

    if not is_stored():
        validate_listing(exported.listing)
        lock_file.unlink(missing_ok=True)  # a killed DVC may have left half of one
        repository.dvc(home, "commit", "--force", "--no-relink", repository.STAGE)
        if not is_stored():
            raise cache.DamagedSnapshotError(
                f"DVC stored other files than were exported. Delete {repository.local_folder(home)}, and try again."
            )
    return lock_file.read_bytes()


def validate_listing(listing: cache.Listing) -> None:
    from trident.schemas.checking import checked
    from trident.schemas.snapshots import FILES

    checked(FILES, pa.table({"relpath": list(listing), "md5": list(listing.values())}))


def _keep_from_pruning(home: Home, snapshot: Snapshot) -> str:
    if not snapshot.name:
        named = replace(snapshot, name=BEFORE_LOSS)
        history.save(home, {named: history.lock_of(home, snapshot)}, last=named)
    return (
        f"The store has fewer messages or memories than snapshot {snapshot.id}, so the database may have been lost. "
        f"`trident snapshot restore {snapshot.id} --keep-later-writes` brings them back."
    )
