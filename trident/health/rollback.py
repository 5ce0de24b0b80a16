"""Rolls memory back for the guard, keeping what was written and said since. It runs in a process of its own."""

import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import duckdb

from trident.errors import TridentError
from trident.health.doctor import examine
from trident.home import FLOWS_LOCK, Home
from trident.index.update import rebuild_index
from trident.markdown.notes import ingest_notes
from trident.markdown.render import render
from trident.signals.classify import classify
from trident.snapshots.history import Snapshot, find_snapshot
from trident.snapshots.restore import restore
from trident.sources.ingest import ingest, note_folders
from trident.stages import Report
from trident.store.database import reading

STORE_CHECKS = ("links", "lost-rows", "acknowledged-writes")


def roll_back(home: Home, revision: str) -> Report:
    with home.lock(FLOWS_LOCK):
        named = _files_read_since(home, find_snapshot(home, revision))
        is_damaged = bool(examine(home, STORE_CHECKS, revision).having("failed"))
        report = restore(home, revision, keep_later_writes=True, distrust_store=is_damaged)
        again = ingest(home)
        for agent, files in named.items():
            again.add(ingest(home, files, agent=agent))
        for later in (ingest_notes(home, note_folders(home)), classify(home, builtin_only=True)):
            again.add(later)
        report.problems += again.add(render(home)).add(rebuild_index(home)).problems
    report.notices.append(
        f"Later writes kept: {report.counts['replayed_writes']:,}. "
        f"Messages read again: {again.counts['new_messages']:,}."
    )
    return report


def _files_read_since(home: Home, snapshot: Snapshot) -> dict[str, list[Path]]:
    """By agent. They may have been named on a command line, and then the settings do not know them."""
    files = defaultdict(set)
    with suppress(TridentError, duckdb.Error):
        if home.database.exists():
            with reading(home) as db:
                sources = db.column("SELECT source FROM cursors WHERE ingested_at >= ?", [snapshot.time])
            for name, _, agent in (source.rpartition(" for ") for source in sources):
                files[agent].add(Path(name.partition(", session ")[0]))
    return {agent: found for agent, paths in files.items() if (found := sorted(filter(Path.is_file, paths)))}


if __name__ == "__main__":
    try:
        done = roll_back(Home.open(), sys.argv[1])
    except (TridentError, OSError) as error:
        sys.exit(f"trident: {error}")
    print(*done.notices, *(f"Not done: {problem}" for problem in done.problems), sep="\n")
