"""Brings the store, the markdown and the index back to a snapshot."""

from collections import Counter
from dataclasses import replace
from typing import Any

import duckdb
import orjson

from trident.erasure.erase import adopt_tombstones, finish_erasure, owe_erasure, owed_stage
from trident.erasure.rewriting import predating
from trident.errors import DamagedStoreError, NotFoundError
from trident.files import save_atomic
from trident.home import FLOWS_LOCK, Home
from trident.markdown.render import render
from trident.settings import SETTINGS_FILE
from trident.snapshots import cache, documents, history, journal, reindexing, repository, tables
from trident.snapshots.create import commit, draft_snapshot, has_shrunk, unfinished_restore
from trident.snapshots.export import forget_exports
from trident.snapshots.history import Snapshot
from trident.snapshots.loading import DAMAGED_FOLDER, draft_home, load_tables, open_snapshot, replay, swap_in
from trident.sources.masking import mask
from trident.stages import Report
from trident.store.database import LOCK, Database, reading, transaction
from trident.store.integrity import incomplete_tables, read_every_value


def restore(
    home: Home, revision: str | None = None, *, keep_later_writes: bool = False, distrust_store: bool = False
) -> Report:
    """Nothing is touched until every checksum has passed. A lost database always keeps the later writes.

    With `distrust_store`, the database is set aside as a damaged one is, even if it can be read.
    """
    report = Report()
    with home.lock(FLOWS_LOCK), home.lock("markdown"), home.lock(repository.LOCK):
        readable = not distrust_store and _is_readable(home)
        lost = not readable or (not _is_rolling_back(home) and _has_lost_rows(home))
        target, resumed_keeping = _choose(home, revision, lost)
        keep = keep_later_writes or resumed_keeping or lost
        with draft_home(home) as draft:
            files = _load(home, target, draft)
            mark = target.id if target else None
            if not lost and not unfinished_restore(home).exists():  # else files newer than the store are no edits
                render(home)  # hand edits must be in the tables to be saved
            if not readable:
                _set_aside(home, files, report)
            elif (present := _save_present(home, target, report)) and not keep:
                mark = present
            save_atomic(unfinished_restore(home), orjson.dumps({"snapshot": target and target.id, "keep": keep}))
            _owe_erasures(home, target)
            forget_exports(home)
            _swap(home, draft, mark, report, lost=lost)
        home = _restore_files(home, target, files, report) if target else home
        report.add(_derive_layers(home))
        _record_result(home, target, report)
        unfinished_restore(home).unlink()
        return report.add(finish_erasure(home))


def trial_restore(home: Home) -> Report:
    """Restore the latest snapshot aside, and throw it away. Raises what a real restore would."""
    with home.lock(repository.LOCK), draft_home(home) as draft:
        snapshot = history.find_snapshot(home, None)
        _load(home, snapshot, draft)
        with transaction(draft) as db:
            replay(db, journal.writes_since(home, snapshot.id))
            return Report(counts=_counts(db))


def _is_readable(home: Home) -> bool:
    if not home.database.exists():
        return False
    try:
        with reading(home) as db:
            read_every_value(db)
            return not incomplete_tables(db)
    except (DamagedStoreError, duckdb.Error):
        return False


def _has_lost_rows(home: Home) -> bool:
    """An empty or older database in the place of the real one looks healthy."""
    latest = history.last_taken(home)
    with reading(home) as db:
        return bool(
            journal.count_lost(db, latest.id if latest else None) or (latest and has_shrunk(latest, **_counts(db)))
        )


def _is_rolling_back(home: Home) -> bool:
    """A killed restore may have swapped the older store in already, which is no loss."""
    killed = killed_restore(home)
    target = next((each for each in history.list_snapshots(home) if each.id == killed.get("snapshot")), None)
    with reading(home) as db:
        return bool(target and not killed["keep"] and not has_shrunk(target, **_counts(db)))


def killed_restore(home: Home) -> dict[str, Any]:
    """Its `snapshot`, and whether it was to `keep` the later writes. Empty if none was killed."""
    marker = unfinished_restore(home)
    return orjson.loads(marker.read_bytes()) if marker.exists() else {}


def _choose(home: Home, revision: str | None, lost: bool) -> tuple[Snapshot | None, bool]:
    """The snapshot, and whether a killed restore of it was keeping the later writes."""
    killed = killed_restore(home)
    try:
        target = history.find_snapshot(home, revision or killed.get("snapshot"))
    except NotFoundError:
        if revision or not (lost or killed) or not (home.database.exists() or journal.journal_path(home).exists()):
            raise
        return None, True  # the journal and the transcripts are all there is
    return target, killed.get("snapshot") == target.id and killed["keep"]


def _load(home: Home, snapshot: Snapshot | None, draft: Home) -> dict[str, bytes]:
    """Fill the draft with the tables, and return the other files."""
    listing = open_snapshot(home, snapshot) if snapshot else {}
    load_tables(home, listing, draft)
    return {path: cache.read(home, checksum) for path, checksum in listing.items() if not tables.table_of(path)}


def _save_present(home: Home, target: Snapshot | None, report: Report) -> str:
    """Returns the journal's mark for this moment."""
    present, exported = draft_snapshot(home)
    if not target or present.checksum != target.checksum:
        commit(home, replace(present, before_restore=True), exported)
        report.notices.append(f"To undo this, run `trident snapshot restore {present.id}`.")
    return present.id


def _set_aside(home: Home, files: dict[str, bytes], report: Report) -> None:
    """A damaged database cannot be exported, so it is kept as it is, with the markdown that is about to change."""
    folder = home.path / DAMAGED_FOLDER / f"{home.now():%Y%m%d-%H%M%S}"
    for name, path in documents.documents(home, documents.agents_in(files)).items():
        if name.startswith(documents.MARKDOWN):
            save_atomic(folder / name, documents.packed(mask(documents.decoded(path.read_bytes()))))
    if folder.exists():
        report.notices.append(f"The markdown as it was, with any edit that no sync had taken in, is in {folder}.")
    with home.lock(LOCK):
        for path in home.path.glob(f"{home.database.name}*"):
            folder.mkdir(parents=True, exist_ok=True)
            path.replace(folder / path.name)
            report.notices.append(f"The damaged {path.name} was moved to {folder}.")


def _owe_erasures(home: Home, target: Snapshot | None) -> None:
    adopt_tombstones(home)
    if owed_stage(home) in ("hide", "purge") or target in predating(home):
        owe_erasure(home, "hide")


def _swap(home: Home, draft: Home, mark: str | None, report: Report, *, lost: bool) -> None:
    """Writes after the journal's mark are replayed, so one made during the restore is never lost."""
    held = reindexing.prepare_index(home)
    with transaction(draft) as db:
        reindexing.announce_to_other_layers(db)
    with home.lock(LOCK):
        with transaction(draft) as db:
            report.counts["replayed_writes"] = replay(db, journal.writes_since(home, mark))
            report.counts.update(_counts(db))
            reindexing.announce_to_index(db, None if lost else home, held)
        swap_in(home, draft)


def _restore_files(home: Home, snapshot: Snapshot, files: dict[str, bytes], report: Report) -> Home:
    """Returns the home with its settings, which a new machine has only now."""
    had_settings = home.settings_file.exists()
    beside = []
    if SETTINGS_FILE in files:
        beside.append(documents.restore_settings(home, files[SETTINGS_FILE], snapshot.id))
        if not had_settings:
            home = Home.open(home.path, home.now)
            report.notices.append(f"Keys and tokens are not in snapshots. Add them to {home.settings_file} again.")
    for name, content in files.items():
        try:
            if name.startswith(documents.MARKDOWN):
                beside.append(documents.restore_markdown(home, name, content, snapshot.id))
        except OSError as error:
            report.problems.append(
                f"Cannot write {error.filename}: {error.strerror}. Check the workspace setting, and restore again."
            )
    report.notices += [f"Your file differs, so the snapshot's was put beside it: {path}" for path in beside if path]
    return home


def _derive_layers(home: Home) -> Report:
    from trident.index.update import update_index

    derived = render(home, everything=True).add(update_index(home))
    return Report(problems=derived.problems, notices=derived.notices)


def _record_result(home: Home, target: Snapshot | None, report: Report) -> None:
    """The latest snapshot must describe the store, or a later repair would undo this restore."""
    commit(home, *draft_snapshot(home))
    report.notices.insert(0, f"Restored snapshot {target.id}." if target else "Started again from the journal alone.")


def _counts(db: Database) -> Counter[str]:
    return Counter({table: db.value(f"SELECT count(*) FROM {table}") for table in ("messages", "memories")})
