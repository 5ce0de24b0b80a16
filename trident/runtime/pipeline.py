"""What `sync` and `backfill` do around their flows: refuse bad input first, and say where things stand after."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from trident.errors import TridentError
from trident.home import Home
from trident.markdown.location import agents, bucket_folder
from trident.runtime.backlog import layer_has_work, sync_has_work
from trident.runtime.launch import run_flow, taking_turn
from trident.runtime.period import read_period
from trident.signals.classify import backlog
from trident.sources.openclaw_state import state_dir
from trident.stages import Report
from trident.store.database import reading

ALWAYS_COUNTED = ("new_messages", "kept", "skipped", "pending")


def sync(home: Home, paths: Sequence[Path] = (), agent: str | None = None) -> Report:
    sources = _sources(home, paths)
    report = Report()
    with taking_turn(home):  # first, since the run before may leave nothing to do
        if sync_has_work(home, sources, agent):
            report = run_flow(home, "sync", paths=sources, agent=agent)
    return _with_standing_counts(home, report)


def backfill(home: Home, paths: Sequence[Path], since: str | None, until: str | None, **parameters: Any) -> Report:
    read_period(home, since, until)
    report = run_flow(home, "backfill", paths=_sources(home, paths), since=since, until=until, **parameters)
    return _with_standing_counts(home, report)


def bucket_folders(home: Home) -> list[Path]:
    with reading(home) as db:
        folders = {bucket_folder(home, agent, db) for agent in agents(db)}
    return sorted(folder for folder in folders if (folder / "memory").exists() or (folder / "MEMORY.md").exists())


def _sources(home: Home, paths: Sequence[Path]) -> list[str] | None:
    for path in paths:
        if not path.expanduser().exists():
            raise TridentError(f"There is no file or folder at {path}.")
    with reading(home) as db:  # a damaged or newer store is refused here, before Prefect starts
        holds_something = db.value("SELECT EXISTS (FROM messages) OR EXISTS (FROM memories) OR EXISTS (FROM notes)")
    if not (paths or holds_something or state_dir() or home.settings.sources.paths or layer_has_work(home, "ingest")):
        raise TridentError(
            "Found nothing to read: there is no OpenClaw state folder, and no path was given. "
            "Run `trident sync PATH`, set OPENCLAW_STATE_DIR, or list `paths` under [sources] in trident.toml."
        )
    return [str(path.expanduser().resolve()) for path in paths] or None


def _with_standing_counts(home: Home, report: Report) -> Report:
    with reading(home) as db:
        report.counts["pending"] = backlog(db)[0]
    report.counts.update(dict.fromkeys(ALWAYS_COUNTED, 0))
    return report
