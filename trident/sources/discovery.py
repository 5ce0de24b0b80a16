"""Finds the transcripts and the workspaces under the paths that the user gave."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from trident.audience import MAIN_AGENT
from trident.errors import TridentError
from trident.home import Home
from trident.sources.exclusion import is_path_excluded
from trident.sources.formats.reader import Session
from trident.sources.openclaw_state import is_state_dir, state_dir
from trident.sources.openclaw_store import stored_transcripts
from trident.sources.records import UnreadableError
from trident.sources.transcripts import READ_ERRORS, Transcript, TranscriptFile, printable

STORE_NAME = "openclaw-agent.sqlite"

_TRANSCRIPT = re.compile(r"\.(?:jsonl|ndjson|json|zip)$|\.jsonl(?:\.(?:reset|deleted)\..*|\.zst)$", re.IGNORECASE)
_COMPANION = re.compile(r"\.trajectory(?:-path)?\.|\.checkpoint\..*jsonl|^sessions\.json$|^\._")
_DATABASES = (".sqlite", ".db")
_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "__MACOSX")
_AGENT_FOLDERS = ("agent", "sessions", "session-sqlite-import-archive")
_WORKSPACE_MARKS = ("memory.md", "session-state.md", "heartbeat.md", "soul.md", ".learnings")


@dataclass
class Found:
    """What one path holds."""

    path: Path
    transcripts: list[Transcript] = field(default_factory=list)
    workspaces: list[Path] = field(default_factory=list)
    states: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    has_excluded: bool = False


def chosen_paths(home: Home, paths: Sequence[Path]) -> list[Path]:
    """With none given, OpenClaw's state folder and the configured paths."""
    if paths:
        chosen = [Path(path).expanduser().resolve() for path in paths]
        if missing := next((path for path in chosen if not path.exists()), None):
            raise TridentError(f"{printable(missing)} does not exist. Name a transcript, or a folder that holds some.")
    else:
        configured = [(home.path / path.expanduser()).resolve() for path in home.settings.sources.paths]
        chosen = [*filter(None, [state_dir()]), *configured]
    return list(dict.fromkeys(chosen))


def discover(home: Home, path: Path, agent: str | None = None, only_key: str | None = None) -> Found:
    """`only_key` leaves out OpenClaw's other sessions. Another host's files have no key to tell them by."""
    found = Found(path, has_excluded=bool(only_key))
    indexes: dict[Path, dict[str, Session]] = {}
    for file in walk(home, found):
        try:
            listed = _transcripts_in(file, agent, indexes, only_key, is_named=file == path)
            found.transcripts += [
                each for each in listed if only_key in (None, each.session.key) or _is_a_hosts(each, path)
            ]
        except FileNotFoundError:
            continue  # archived since it was listed, so it comes under its new name
        except READ_ERRORS as error:
            found.problems.append(unreadable(printable(file), error))
    if found.transcripts and path.is_file():
        found.has_excluded = False
    return found


def hosts_files(home: Home, path: Path, agent: str) -> list[TranscriptFile]:
    """The files at a turn's path, less OpenClaw's, which say whose each turn is. Ingest reports any fault."""
    path = path.expanduser().resolve()
    files: list[Transcript] = []
    indexes: dict[Path, dict[str, Session]] = {}
    for file in walk(home, Found(path)):
        if file.suffix.lower() not in _DATABASES and (file == path or not _agent_of(file.parent)):
            with suppress(*READ_ERRORS):
                files += _transcripts_in(file, agent, indexes, None, is_named=file == path)
    return [file for file in files if isinstance(file, TranscriptFile) and not file.session.key]


def _is_a_hosts(transcript: Transcript, named: Path) -> bool:
    if not isinstance(transcript, TranscriptFile) or transcript.session.key:
        return False
    return transcript.path == named or not _agent_of(transcript.path.parent)


def walk(home: Home, found: Found) -> Iterator[Path]:
    """The files that may be transcripts. Workspaces and state folders are noted on the way."""
    if _is_left_out(home, found, found.path):
        return
    if not found.path.exists():
        found.problems.append(f"{printable(found.path)} does not exist. Correct `sources.paths` in trident.toml.")
    elif not found.path.is_dir() and not _COMPANION.search(found.path.name):
        yield found.path

    def note(error: OSError) -> None:
        found.problems.append(unreadable(str(error.filename), error))

    for top, folders, names in os.walk(found.path, onerror=note) if found.path.is_dir() else ():
        folder = Path(top)
        subfolders, names = _worth_reading(found, folder, folders, names)
        folders[:] = sorted(name for name in subfolders if _is_entered(home, found, folder / name))
        for name in sorted(filter(_is_transcript, names)):
            if not _is_left_out(home, found, folder / name):
                yield folder / name


def _worth_reading(found: Found, folder: Path, folders: list[str], names: list[str]) -> tuple[list[str], list[str]]:
    """OpenClaw keeps credentials, caches and other programs' homes beside its transcripts."""
    if (folder == found.path and folder == state_dir()) or ("agents" in folders and is_state_dir(folder)):
        found.states.append(folder)
        return [name for name in folders if name == "agents"], []
    if folder.parent.name == "agents" and (known := [name for name in folders if name in _AGENT_FOLDERS]):
        return known, []
    if STORE_NAME in names or _agent_of(folder):
        return [], [name for name in names if name == STORE_NAME or (".jsonl" in name and folder.name != "agent")]
    if _is_workspace(folder, [*folders, *names]):
        found.workspaces.append(folder)
        return [name for name in folders if name != "memory"], names
    return folders, names


def _is_transcript(name: str) -> bool:
    return bool(name == STORE_NAME or _TRANSCRIPT.search(name)) and not _COMPANION.search(name)


def unreadable(name: str, error: Exception) -> str:
    reason = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return f"Cannot read {name}: {reason.rstrip('.')}."


def _is_left_out(home: Home, found: Found, path: Path) -> bool:
    left_out = is_path_excluded(home, path)
    found.has_excluded |= left_out
    return left_out


def _is_entered(home: Home, found: Found, folder: Path) -> bool:
    is_hidden = folder.name.startswith(".") and folder.name not in (".openclaw", ".claude", ".codex")
    is_skipped = is_hidden or folder.name in _SKIPPED_FOLDERS or folder == home.path
    return not (is_skipped or _is_left_out(home, found, folder))


def _is_workspace(folder: Path, names: list[str]) -> bool:
    if any(name.lower() in _WORKSPACE_MARKS for name in names):
        return True
    return "memory" in names and any((folder / "memory").rglob("*.md"))


def _agent_of(folder: Path) -> str | None:
    """OpenClaw keeps an agent's transcripts in agents/<agent>/<one of three folders>."""
    is_openclaws = folder.name in _AGENT_FOLDERS and folder.parent.parent.name == "agents"
    return folder.parent.name if is_openclaws else None


def _transcripts_in(
    file: Path,
    chosen_agent: str | None,
    indexes: dict[Path, dict[str, Session]],
    only_key: str | None,
    *,
    is_named: bool,
) -> Sequence[Transcript]:
    agent = _agent_of(file.parent) or chosen_agent or MAIN_AGENT
    if not file.is_file():
        raise UnreadableError("It is not a regular file. Save its text to one, and sync that.")
    if file.suffix.lower() == ".md":
        raise UnreadableError("Notes are read from a workspace. Name the folder that holds MEMORY.md or memory/.")
    if file.suffix.lower() in _DATABASES:
        return stored_transcripts(file, agent, only_key)
    if file.parent not in indexes:
        indexes[file.parent] = _session_index(file.parent / "sessions.json", agent)
    index, stem = indexes[file.parent], file.name.partition(".jsonl")[0]
    is_archive = ".jsonl." in file.name
    # An archive has left the index. Most were `main`, whose channel says whether a turn with no sender is local.
    unlisted = Session(agent=agent, id=stem if is_archive or _agent_of(file.parent) else printable(file))
    session = index.get(stem) or replace(unlisted, channel=index[""].channel if "" in index else "")
    return [TranscriptFile.at(file, replace(session, deleted=".jsonl.deleted." in file.name), is_named=is_named)]


def _session_index(path: Path, agent: str) -> dict[str, Session]:
    """OpenClaw's older list of sessions, by file name. Under "" is the main session."""
    if not path.is_file():
        return {}
    try:
        entries = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise UnreadableError(f"{printable(path)}, which says whose sessions these are, is not valid JSON.") from None
    index: dict[str, Session] = {}
    for key, entry in sorted(entries.items(), reverse=True) if isinstance(entries, dict) else ():
        if isinstance(entry, dict) and (session_id := str(entry.get("sessionId") or "")):
            channel = str(entry.get("lastChannel") or entry.get("channel") or "")
            parent_key = str(entry.get("spawnedBy") or "")
            session = Session(agent=agent, id=session_id, key=key, channel=channel, parent_key=parent_key)
            stem = re.split(r"[/\\]", str(entry.get("sessionFile") or session_id))[-1].removesuffix(".jsonl")
            index |= dict.fromkeys([session_id, stem, *([""] if key == f"agent:{agent}:main" else [])], session)
    return index
