"""The stage that reads what others wrote in a workspace, so that it can be searched."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from trident.audience import MAIN_AGENT
from trident.erasure.tombstones import load_tombstones
from trident.errors import TridentError
from trident.home import Home
from trident.ids import make_id
from trident.markdown import audit_log
from trident.markdown.blocks import outside_blocks
from trident.markdown.disk import MISSING, read_text, signature
from trident.markdown.entries import without_entries
from trident.markdown.files import ONTOLOGY_FOLDER, files_in
from trident.markdown.location import folder_key, folder_of
from trident.signals.prompt import PROMPT_FILE
from trident.sources.exclusion import is_path_excluded
from trident.stages import Report
from trident.store.changes import announce
from trident.store.database import Database, Row, reading, transaction

Folders = Mapping[str, Sequence[Path]]

BATCH_FILES = 200

_WITH_NOTES = "(SELECT DISTINCT agent, folder, path, '' AS signature FROM notes WHERE valid_until IS NULL)"
_SAME_FILE = "(agent, folder, path) IN (SELECT (agent, folder, path) FROM read_files)"


class NoteFile(NamedTuple):
    agent: str
    folder: str
    path: str


def has_work(home: Home, folders: Folders) -> bool:
    return bool(_changed_files(home, folders))


def ingest_notes(home: Home, folders: Folders) -> Report:
    """Read the files that changed in these workspaces, in the configured ones and in those read before."""
    report = Report()
    with home.lock("markdown"):
        changed = list(_changed_files(home, folders).items())
        for start in range(0, len(changed), BATCH_FILES):
            signatures, notes = {}, {}
            for file, seen in changed[start : start + BATCH_FILES]:
                try:
                    notes[file] = [] if seen == MISSING else _read_notes(home, file)
                    signatures[file] = seen
                except TridentError as error:
                    report.problems.append(str(error))
                    report.counts["skipped"] += 1
            if notes:
                with transaction(home) as db:
                    _store(db, signatures, notes, report)
    report.notices += [
        f"{folder / 'memory'} is a link, and links are not followed. To have its notes read, make it a folder."
        for folder in sorted({folder for _, folder in _workspaces(home, folders)})
        if (folder / "memory").is_symlink()
    ]
    report.counts = +report.counts
    return report


def _workspaces(home: Home, folders: Folders) -> set[tuple[str, Path]]:
    given = {(agent, folder.resolve()) for agent, listed in folders.items() for folder in listed}
    return given | {(agent, home.workspace(agent)) for agent in (MAIN_AGENT, *home.settings.workspaces)}


def _changed_files(home: Home, folders: Folders) -> dict[NoteFile, str]:
    """Each file that is new, changed or gone, with its signature."""
    with reading(home) as db:
        known = _signatures(db, _WITH_NOTES)
        known |= _signatures(db, "note_files")
        # A bucket that holds nothing but Trident's block has no notes, however often it is rewritten.
        own = _signatures(db, "buckets WHERE alone")
        agents = db.column("SELECT DISTINCT agent FROM buckets")
    places = {(agent, folder_key(home, agent, folder)) for agent, folder in _workspaces(home, folders)}
    places |= {(file.agent, file.folder) for file in known} | {(agent, "") for agent in agents}
    present: dict[NoteFile, str] = {}
    for agent, key in sorted(places):
        folder = folder_of(home, agent, key)
        paths = [path for path in files_in(folder) if _is_note(path) and not is_path_excluded(home, folder, path)]
        present |= {NoteFile(agent, key, path): signature(f"{folder}/{path}") for path in paths}
    present = {file: seen for file, seen in present.items() if own.get(file) != seen}
    return {file: seen for file, seen in (dict.fromkeys(known, MISSING) | present).items() if known.get(file) != seen}


def _signatures(db: Database, source: str) -> dict[NoteFile, str]:
    rows = db.column(f"SELECT (agent, folder, path, signature) FROM {source}")
    return {NoteFile(agent, folder, path): seen for agent, folder, path, seen in rows}


def _is_note(path: str) -> bool:
    data = path.startswith(ONTOLOGY_FOLDER) and not path.endswith(".md")
    return not data and path not in (PROMPT_FILE, audit_log.PATH)


def _read_notes(home: Home, file: NoteFile) -> list[Row]:
    from trident.markdown.sections import split_sections, time_in_name
    from trident.sources.cleaning import without_blocks
    from trident.sources.masking import mask

    path = folder_of(home, file.agent, file.folder) / file.path
    written = without_entries(outside_blocks(read_text(path)))
    if not written.strip():
        return []
    text = load_tombstones(home).scrub(mask(without_blocks(written)))
    time = time_in_name(file.path, home.zone) or min(datetime.fromtimestamp(path.stat().st_mtime, UTC), home.now())
    return [file._asdict() | {"section": name, "text": part, "time": time} for name, part in split_sections(text)]


def _store(db: Database, signatures: dict[NoteFile, str], notes: dict[NoteFile, list[Row]], report: Report) -> None:
    from trident.schemas.checking import checked_rows
    from trident.schemas.notes import NOTES

    with db.registered("read_files", [file._asdict() | {"signature": seen} for file, seen in signatures.items()]):
        stored = db.rows(f"SELECT id, agent, folder, path, text, valid_until FROM notes WHERE {_SAME_FILE}")
        db.execute(f"DELETE FROM note_files WHERE {_SAME_FILE}")
        db.execute("INSERT INTO note_files BY NAME SELECT * FROM read_files WHERE signature != ?", [MISSING])
    current: defaultdict[NoteFile, dict[str, str]] = defaultdict(dict)
    for row in stored:
        if row["valid_until"] is None:
            current[NoteFile(row["agent"], row["folder"], row["path"])][row["text"]] = row["id"]
    taken = {row["id"] for row in stored}
    new, closed = [], []
    for file, rows in notes.items():
        by_text = {row["text"]: row for row in rows}
        closed += [note_id for text, note_id in current[file].items() if text not in by_text]
        new += [_versioned(db, row, taken) for text, row in by_text.items() if text not in current[file]]
    if new:
        db.insert("notes", checked_rows(NOTES, new))
    if closed:
        db.execute("UPDATE notes SET valid_until = ? WHERE id IN (SELECT unnest(?))", [db.home.now(), closed])
    announce(db, "note", [row["id"] for row in new] + closed)
    report.counts.update(new_notes=len(new), removed_notes=len(closed))


def _versioned(db: Database, row: Row, taken: set[str]) -> Row:
    """Text that comes back after it was removed is a new version."""
    note_id = make_id("note", row["agent"], row["folder"], row["path"], row["text"])
    while note_id in taken:
        note_id = make_id("again", note_id)
    return row | {"id": note_id, "ingested_at": db.home.now()}
