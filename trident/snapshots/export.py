"""The stage in dvc.yaml: brings a folder of Parquet and markdown up to date with the store."""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import orjson
import pyarrow as pa

from trident.files import save_atomic
from trident.home import Home
from trident.ids import make_id
from trident.markdown.disk import MISSING, signature
from trident.markdown.location import agents
from trident.snapshots import cache, documents, journal, repository, tables
from trident.snapshots.freshness import Stamp
from trident.snapshots.tables import Partition
from trident.store.database import reading
from trident.store.migrations import FORMAT_VERSION

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Export:
    listing: cache.Listing
    rows: Counter[str]
    stamp: Stamp


class _Folder:
    """The exported files, with a note of what each was made from."""

    def __init__(self, path: Path, notes: Path) -> None:
        self.path = path
        self._notes = notes
        self._made: dict[str, list[str]] = orjson.loads(notes.read_bytes()) if notes.exists() else {}

    def is_current(self, name: str, source: str) -> bool:
        return self._made.get(name, [])[:2] == [source, signature(self.path / name)]

    def write(self, name: str, source: str, content: bytes) -> None:
        if content:
            save_atomic(self.path / name, content)
        else:
            (self.path / name).unlink(missing_ok=True)
        self._made[name] = [source, signature(self.path / name), cache.checksum_of(content)]

    def keep_only(self, names: set[str]) -> cache.Listing:
        for path in list(self.path.rglob("*")):
            if path.is_file() and path.relative_to(self.path).as_posix() not in names:
                path.unlink()
        self._made = {name: self._made[name] for name in sorted(names)}
        save_atomic(self._notes, orjson.dumps(self._made))
        return {name: checksum for name, (_, written, checksum) in self._made.items() if written != MISSING}


def export(home: Home, path: Path, snapshot_id: str | None = None) -> Export:
    """Export one moment of the store, and mark that moment in the journal if a snapshot will hold it."""
    folder = _Folder(path, _notes_file(home))
    partitions, stamp = _export_tables(home, folder, snapshot_id)
    files = documents.documents(home, stamp.agents)
    stamp = stamp.with_documents(files)
    for name, file in files.items():
        if not folder.is_current(name, source := signature(file)):
            folder.write(name, source, documents.exported(home, name, file))
    rows: Counter[str] = Counter()
    for partition in partitions:
        rows[partition.table] += partition.rows
    folder.write(MANIFEST, "", make_manifest(FORMAT_VERSION, rows))
    return Export(folder.keep_only({MANIFEST, *files, *(partition.path for partition in partitions)}), rows, stamp)


def forget_exports(home: Home) -> None:
    """Have the next export read every row. Fingerprints skip the text, which another database may hold differently."""
    _notes_file(home).unlink(missing_ok=True)


def _notes_file(home: Home) -> Path:
    return repository.local_folder(home) / "export.json"


def make_manifest(format_version: int, rows: Counter[str]) -> bytes:
    """The checksums are not repeated here: DVC's listing of the folder has them."""
    return orjson.dumps({"format": format_version, "rows": +rows}, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS)


def _export_tables(home: Home, folder: _Folder, snapshot_id: str | None) -> tuple[list[Partition], Stamp]:
    """A large change is copied in short visits first. The last visit then reads all that is left, at one moment."""
    caught_up = False
    while True:
        with reading(home) as db:
            partitions = tables.partitions(db)
            stale = [partition for partition in partitions if not folder.is_current(*_identity(partition))]
            if caught_up or sum(partition.rows for partition in stale) <= tables.ROWS_A_VISIT:
                contents = {partition: tables.read_partition(db, partition) for partition in stale}
                stamp = Stamp.of_store(home, partitions, agents(db))
                if snapshot_id:
                    journal.mark(db, snapshot_id)
                break
        for visit in tables.in_visits(stale):
            with reading(home) as db:
                contents = tables.read_unchanged(db, visit)
            _write(folder, contents)
        caught_up = True
    _write(folder, contents)
    return partitions, stamp


def _identity(partition: Partition) -> tuple[str, str]:
    return partition.path, make_id(FORMAT_VERSION, partition.fingerprint)


def _write(folder: _Folder, contents: dict[Partition, pa.Table]) -> None:
    for partition, rows in contents.items():
        folder.write(*_identity(partition), tables.to_parquet(rows))


if __name__ == "__main__":
    opened = Home.open()
    with opened.lock(repository.LOCK):
        export(opened, Path(sys.argv[1]))
