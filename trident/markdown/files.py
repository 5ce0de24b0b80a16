"""Which files of a workspace are memory. Nothing else in it is read, served or copied."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from trident.home import Home
from trident.settings.kinds import STANDING_FILE

STATE_FILE = "SESSION-STATE.md"
STATE_BLOCK = "session-state"
PRIORITY_FILES = (STATE_FILE, "HEARTBEAT.md")
LEARNINGS_FOLDER = ".learnings"
ONTOLOGY_FOLDER = "memory/ontology"

_TOP_FILES = {name.lower() for name in (STANDING_FILE, *PRIORITY_FILES)}
_FOLDERS = ("memory", LEARNINGS_FOLDER)
_PRIVATE = re.compile(r"\..*|(soul|user|secrets?|credentials?|passwords?|(api[-_]?)?keys?)\.\w+")


def memory_files(home: Home, agent: str) -> list[Path]:
    """The agent's memory files, in its workspace and in its folder inside the home."""
    folders = dict.fromkeys([home.workspace(agent), home.own_workspace(agent)])
    return [folder / path for folder in folders for path in files_in(folder)]


def files_in(folder: Path, *, top_only: bool = False) -> list[str]:
    """The memory files of a workspace, as sorted relative paths."""
    return sorted(_walk(folder, "", top_only))


def is_memory_file(path: str) -> bool:
    *parents, name = path.lower().split("/")
    if not parents:
        return name in _TOP_FILES
    if parents[0] not in _FOLDERS or any(part.startswith(".") for part in parents[1:]) or _PRIVATE.fullmatch(name):
        return False
    return name.endswith((".md", ".markdown")) or (
        "/".join(parents) == ONTOLOGY_FOLDER and name.endswith(("graph.jsonl", "schema.yaml"))
    )


def _walk(folder: Path, prefix: str, top_only: bool = False) -> Iterator[str]:
    try:
        with os.scandir(folder / prefix) as listing:
            entries = list(listing)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    for entry in entries:
        path = prefix + entry.name
        if entry.is_dir(follow_symlinks=False):
            if not top_only and is_memory_file(f"{path}/any.md"):
                yield from _walk(folder, f"{path}/")
        elif is_memory_file(path) and (
            _leads_to_memory(folder, path) if entry.is_symlink() else entry.is_file(follow_symlinks=False)
        ):
            yield path


def _leads_to_memory(folder: Path, link: str) -> bool:
    if not (folder / link).is_file():
        return False
    root, target = folder.resolve(), (folder / link).resolve()
    return target.is_relative_to(root) and is_memory_file(target.relative_to(root).as_posix())
