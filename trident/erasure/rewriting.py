"""Erases from snapshots. Each keeps its id and its date, and points at clean copies of its files."""

import shutil
from collections import Counter
from dataclasses import replace

import yaml

from trident.erasure.files import free_path, says_something, without_erased
from trident.erasure.rows import erased_rows
from trident.erasure.tombstones import TOMBSTONES_FILE, Tombstones, parse_tombstones, tombstones_path
from trident.home import Home
from trident.snapshots import cache, documents, history, repository, tables
from trident.snapshots.export import MANIFEST, make_manifest
from trident.snapshots.history import Snapshot
from trident.snapshots.loading import open_snapshot
from trident.snapshots.retention import collect_garbage
from trident.stages import Report


def tombstones_in_snapshots(home: Home) -> list[Tombstones]:
    checksums = {_tombstones_checksum(home, snapshot) for snapshot in history.list_snapshots(home)}
    return [parse_tombstones(cache.read(home, found)) for found in checksums if found and cache.holds(home, [found])]


def predating(home: Home) -> list[Snapshot]:
    """The snapshots that some erasure has not been applied to."""
    present = cache.checksum_of(tombstones_path(home).read_bytes()) if tombstones_path(home).exists() else None
    return [s for s in history.list_snapshots(home) if present and _tombstones_checksum(home, s) != present]


def erase_from_snapshots(home: Home, snapshots: list[Snapshot], tombstones: Tombstones) -> Report:
    report = Report()
    if not repository.exists(home):
        return report
    repository.prepare(home)
    rewriter = _Rewriter(home, tombstones)
    latest = history.last_taken(home)
    locks: dict[Snapshot, bytes] = {}
    for snapshot in snapshots:
        try:
            rewritten, lock = rewriter.snapshot(snapshot)
            locks[rewritten] = lock
        except cache.DamagedSnapshotError:
            history.delete(home, [snapshot])  # mending it from a remote would bring the text back unnoticed
            report.notices.append(f"Snapshot {snapshot.id} was damaged, so it was deleted.")
    history.save(home, locks, last=next((new for new in locks if latest and new.id == latest.id), None))
    collect_garbage(home)
    report.counts["rewritten_snapshots"] = len(locks)
    return report


def discard_export(home: Home) -> None:
    """The working copy, and DVC's notes of its file names. The next snapshot exports everything again."""
    for folder in (repository.local_folder(home), home.snapshots / repository.OUTPUT, home.snapshots / ".dvc" / "tmp"):
        if folder.exists():
            shutil.rmtree(folder)


def _tombstones_checksum(home: Home, snapshot: Snapshot) -> str | None:
    try:
        return cache.read_listing(home, snapshot.checksum).get(TOMBSTONES_FILE)
    except cache.DamagedSnapshotError:
        return None


class _Rewriter:
    """Snapshots share most of their files, and each is read once."""

    def __init__(self, home: Home, tombstones: Tombstones) -> None:
        self._home = home
        self._tombstones = tombstones
        self._done: dict[tuple[str, str], tuple[str | None, int]] = {}

    def snapshot(self, snapshot: Snapshot) -> tuple[Snapshot, bytes]:
        home = self._home
        listing: cache.Listing = {}
        rows: Counter[str] = Counter()
        for path, checksum in open_snapshot(home, snapshot).items():
            if (path, checksum) not in self._done:
                self._done[path, checksum] = self._file(path, checksum)
            clean, count = self._done[path, checksum]
            if clean:
                listing[self._name(path, listing)] = clean
                rows[tables.table_of(path) or ""] += count
        listing[MANIFEST] = cache.write(home, make_manifest(snapshot.format, rows))
        listing[TOMBSTONES_FILE] = cache.write(home, tombstones_path(home).read_bytes())
        rewritten = replace(
            snapshot,
            name=self._tombstones.scrub(snapshot.name),
            messages=rows["messages"],
            memories=rows["memories"],
            checksum=cache.write_listing(home, listing),
        )
        lock = yaml.safe_load(history.lock_of(home, snapshot))
        size = sum(cache.path_of(home, checksum).stat().st_size for checksum in listing.values())
        lock["stages"][repository.STAGE]["outs"][0].update(md5=rewritten.checksum, size=size, nfiles=len(listing))
        return rewritten, yaml.safe_dump(lock, sort_keys=False).encode()

    def _file(self, path: str, checksum: str) -> tuple[str | None, int]:
        """The checksum of its clean copy, or None if nothing is left of it, and its number of rows."""
        if table := tables.table_of(path):
            rows = tables.from_parquet(cache.read(self._home, checksum))
            if erased := erased_rows(table, rows, self._tombstones):
                rows = erased.applied_to(rows)
                checksum = cache.write(self._home, tables.to_parquet(rows))
            return checksum, len(rows)
        if path.startswith(documents.MARKDOWN):
            text = documents.unpacked(cache.read(self._home, checksum))
            if (kept := without_erased(text, self._tombstones)) != text:
                return cache.write(self._home, documents.packed(kept)) if says_something(kept) else None, 0
        return checksum, 0

    def _name(self, path: str, taken: cache.Listing) -> str:
        if not path.startswith(documents.MARKDOWN):
            return path
        *root, relative = path.removesuffix(documents.COMPRESSED).split("/", 3)
        *folders, name = map(self._tombstones.scrub_name, relative.split("/"))
        return free_path("/".join([*root, *folders]), name + documents.COMPRESSED, taken)
