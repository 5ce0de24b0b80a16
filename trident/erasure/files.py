"""Erases from plain files: markdown, notices, logs, the journal, and whatever else lies in the home."""

import re
import shutil
from collections.abc import Container, Iterable, Iterator
from glob import escape
from pathlib import Path

from trident.erasure.tombstones import TEXT_SUFFIXES, Tombstones, tombstones_path
from trident.files import save_atomic
from trident.home import Home
from trident.ids import ID_CHARS
from trident.items import FILLER
from trident.markdown.blocks import find_blocks, outside_blocks
from trident.markdown.files import memory_files
from trident.recall.block import SHORT_ID_CHARS
from trident.snapshots import journal
from trident.snapshots.documents import BESIDE, decoded, encoded
from trident.snapshots.loading import DAMAGED_FOLDER, DRAFT_FOLDER
from trident.store.database import LOCK

# Copies that cannot be edited, and that nothing depends on.
_DISPOSABLE = (DRAFT_FOLDER, "context")
_MEMORY_TEXT = ("text", "topic", "source", "speaker")
_SHORT_ID = re.compile(rf"\b([0-9a-f]{{{SHORT_ID_CHARS}}})(?:[0-9a-f]{{{ID_CHARS - SHORT_ID_CHARS}}})?\b")


def text_files(home: Home, agents: Iterable[str]) -> list[Path]:
    """Every text file in the home, and the memory files of the workspaces that Trident writes to."""
    elsewhere = {home.snapshots, home.index, journal.journal_path(home), tombstones_path(home)}
    elsewhere.add(home.path / DAMAGED_FOLDER)
    found = {path for entry in home.path.iterdir() if entry not in elsewhere for path in _text_under(home, entry)}
    for agent in agents:
        for path in memory_files(home, agent):
            found |= {path, *path.parent.glob(f"{escape(path.name)}{BESIDE}*")}
    return sorted(found)


def erase_from_files(home: Home, agents: Iterable[str], tombstones: Tombstones) -> list[str]:
    """Returns what could not be written."""
    for name in _DISPOSABLE:
        shutil.rmtree(home.path / name, ignore_errors=True)
    (home.path / "health.json").unlink(missing_ok=True)  # it may name a file that is named after a topic
    _erase_from_journal(home, tombstones)
    problems = []
    for path in text_files(home, agents):
        try:
            _erase_from_file(home, path, tombstones)
        except OSError as error:
            problems.append(f"Cannot erase from {path}: {error.strerror}. Take the text out of it yourself.")
    rename_backups(home, tombstones)
    return problems


def without_erased(text: str, tombstones: Tombstones) -> str:
    """An entry carries its memory's id, so it goes whole, however it was escaped or shortened."""
    short_ids = {erased[:SHORT_ID_CHARS] for erased in tombstones.ids}
    lines = (line for line in text.splitlines(keepends=True) if not _is_erased_entry(line, short_ids))
    return tombstones.scrub("".join(lines))


def says_something(markdown: str) -> bool:
    """A bucket's name and heading alone can give away what its only entry said."""
    return bool(outside_blocks(markdown).strip()) or any("\n- " in f"\n{block.body}" for block in find_blocks(markdown))


def free_path(folder: str, name: str, taken: Container[str]) -> str:
    """Two names of one length are the same once they are covered."""
    while f"{folder}/{name}" in taken:
        name = FILLER + name
    return f"{folder}/{name}"


def rename_backups(home: Home, tombstones: Tombstones) -> None:
    rename_under(home.backups, tombstones)


def rename_under(folder: Path, tombstones: Tombstones) -> None:
    for path in sorted(folder.rglob("*"), reverse=True):  # a folder comes after what is in it
        if (name := tombstones.scrub_name(path.name)) != path.name:
            path.rename(free_path(path.parent.as_posix(), name, {each.as_posix() for each in path.parent.iterdir()}))


def _is_erased_entry(line: str, short_ids: set[str]) -> bool:
    return line.startswith(("- ", "{")) and not short_ids.isdisjoint(_SHORT_ID.findall(line))


def _text_under(home: Home, entry: Path) -> Iterator[Path]:
    for path in entry.rglob("*") if entry.is_dir() else [entry]:
        is_text = not TEXT_SUFFIXES.isdisjoint(path.suffixes) or path.is_relative_to(home.logs)
        if is_text and path.is_file() and not path.is_symlink():
            yield path


def _erase_from_file(home: Home, path: Path, tombstones: Tombstones) -> None:
    text = decoded(path.read_bytes())
    if (kept := without_erased(text, tombstones)) == text:
        return
    if path.is_relative_to(home.logs):
        path.write_bytes(encoded(kept))  # in place, since a running process appends to this very file
    elif path.is_relative_to(home.backups) and not says_something(kept):
        path.unlink()
    else:
        save_atomic(path, encoded(kept))


def _erase_from_journal(home: Home, tombstones: Tombstones) -> None:
    with home.lock(LOCK):
        entries = list(journal.entries(home))
        for entry in entries:
            if entry.get("memories"):
                entry["memories"] = [
                    memory | {field: tombstones.scrub(memory[field]) for field in _MEMORY_TEXT}
                    for memory in entry["memories"]
                    if memory["id"] not in tombstones.ids
                ]
        journal.rewrite(home, entries)
        for leftover in home.path.glob(f".{journal.journal_path(home).name}.*"):
            leftover.unlink()
