"""Finds what there is to migrate, and where each part will go. It writes nothing."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Literal

from trident.audience import MAIN_AGENT
from trident.errors import TridentError
from trident.home import Home
from trident.markdown.files import files_in
from trident.migrate import lossless_claw, memory_lancedb, workspace
from trident.sources.exclusion import is_excluded, is_path_excluded
from trident.sources.openclaw_state import agent_workspaces, is_state_dir, read_config, state_dir
from trident.store.memories import MemoryRecord

_TABLE_FOLDER = f"{memory_lancedb.TABLE}.lance"


@dataclass(frozen=True)
class Route:
    path: Path
    type: Literal["markdown", "lossless-claw", "memory-lancedb"]
    agent: str
    to: str  # in words, for approval


@dataclass
class Plan:
    routes: list[Route] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    memories: list[MemoryRecord] = field(default_factory=list)
    workspaces: list[tuple[str, Path]] = field(default_factory=list)
    states: list[Path] = field(default_factory=list)


def plan_migration(
    home: Home, paths: Sequence[Path] = (), agent: str = MAIN_AGENT, notes_only: Sequence[str] = ()
) -> Plan:
    """With no path, OpenClaw's state folder and the configured workspace. Files in `notes_only` give no memories."""
    planner = _Planner(home, notes_only)
    usual = [state_dir(), home.workspace(agent) if home.workspace(agent) != home.own_workspace(agent) else None]
    for path in [each.expanduser().resolve() for each in paths] or filter(None, usual):
        known = len(planner.plan.routes) + len(planner.plan.problems)
        planner.add(path, agent)
        if paths and known == len(planner.plan.routes) + len(planner.plan.problems) and path not in planner.seen:
            raise TridentError(f"There is no MEMORY.md, memory folder, lcm.db or memory-lancedb table at {path}.")
        planner.seen.add(path)
    if not planner.plan.routes:
        nothing = "Found nothing to migrate. Name a workspace, an lcm.db or memory-lancedb's folder."
        raise TridentError(" ".join(planner.plan.problems) or nothing)
    return planner.plan


@dataclass
class _Planner:
    home: Home
    notes_only: Sequence[str]
    plan: Plan = field(default_factory=Plan)
    seen: set[Path] = field(default_factory=set)

    def add(self, path: Path, agent: str) -> None:
        path = path.parent if path.name == _TABLE_FOLDER else path
        if path in self.seen or is_excluded(self.home, agent, path.as_posix()):
            return
        try:
            if path.is_file() and path.suffix.lower() == ".md":
                raise TridentError(f"{path} is one file. Name the workspace that holds it.")
            if path.is_file():
                counts = ", ".join(f"{table}: {count:,}" for table, count in lossless_claw.count_rows(path).items())
                self.plan.routes.append(Route(path, "lossless-claw", agent, f"the store, where new ({counts})"))
            elif (path / _TABLE_FOLDER).is_dir():
                memories = memory_lancedb.read_table(self.home, path, agent)
                self._route(
                    Route(path, "memory-lancedb", agent, f"unconfirmed memories ({_tally(memories)})"), memories
                )
            elif path == state_dir() or is_state_dir(path) or (path / "openclaw.json").is_file():
                self._add_state(path, agent)
            elif files := files_in(path):
                self._add_workspace(path, agent, files)
            else:
                return
        except TridentError as error:
            self.plan.problems.append(str(error))
        self.seen.add(path)

    def _add_state(self, state: Path, agent: str) -> None:
        self.seen.add(state)
        self.plan.states.append(state)
        for name, folder in agent_workspaces(state).items():
            self.add(folder, name)
        entries = (read_config(state).get("plugins") or {}).get("entries") or {}
        lcm, table = (((entries.get(name) or {}).get("config") or {}) for name in ("lossless-claw", "memory-lancedb"))
        for place in (
            os.environ.get("LCM_DATABASE_PATH") or lcm.get("dbPath") or lcm.get("databasePath") or "lcm.db",
            table.get("dbPath") or "memory/lancedb",
        ):
            if "://" in place:
                self.plan.problems.append("memory-lancedb's table is remote. Copy it to a folder, and name that.")
            else:
                self.add((state / Path(place).expanduser()).resolve(), agent)

    def _add_workspace(self, folder: Path, agent: str, files: list[str]) -> None:
        self.plan.workspaces.append((agent, folder))
        for path in (path for path in files if path.lower().endswith((".md", ".markdown"))):
            if is_path_excluded(self.home, folder, path):
                continue
            try:
                memories = workspace.memories_in(self.home, agent, folder, path)
            except TridentError as error:
                self.plan.problems.append(str(error))
                continue
            if any(fnmatch(name, pattern) for pattern in self.notes_only for name in (path, Path(path).name)):
                memories = []
            to = f"notes, and memories ({_tally(memories)})" if memories else "notes"
            self._route(Route(folder / path, "markdown", agent, to), memories)

    def _route(self, route: Route, memories: list[MemoryRecord]) -> None:
        self.plan.routes.append(route)
        self.plan.memories += memories


def _tally(memories: list[MemoryRecord]) -> str:
    return (
        ", ".join(f"{kind}: {n:,}" for kind, n in Counter(memory.kind for memory in memories).most_common()) or "none"
    )
