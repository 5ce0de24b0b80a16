"""Which layers have work waiting. Answering imports no Prefect, so a sync with nothing to do never starts it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from trident.erasure import erase
from trident.errors import TridentError
from trident.home import Home
from trident.index import update
from trident.markdown import notes, render
from trident.runtime.endpoint import worker_is_up
from trident.runtime.overdue import overdue_jobs
from trident.signals import classify
from trident.snapshots import create
from trident.sources import ingest
from trident.store.database import reading
from trident.summaries import build


def source_paths(paths: Sequence[str] | None) -> list[Path]:
    found = [Path(path).expanduser() for path in paths or ()]
    for path in found:
        if not path.is_absolute():
            raise TridentError(f"{path} is a relative path, and a run has no folder to start from. Give all of it.")
    return found


def _sources_changed(home: Home, paths: Sequence[str] | None = None, agent: str | None = None, **_: Any) -> bool:
    found, agent = source_paths(paths), agent or None
    return ingest.has_work(home, found, agent) or notes.has_work(home, ingest.note_folders(home, found, agent))


def _messages_wait(home: Home) -> bool:
    """Also while a failing model is given a rest, so that such a run says what is owed."""
    with reading(home) as db:
        owed = classify.backlog(db)[0]
    return bool(owed) or classify.has_work(home)


def _upkeep_is_missed(home: Home) -> bool:
    """Someone who only ever runs `trident sync` needs upkeep too."""
    return not worker_is_up(home) and any(job.name == "upkeep" for job in overdue_jobs(home))


_CHECKS: dict[str, Callable[..., bool]] = {
    "erasure": erase.has_work,
    "ingest": _sources_changed,
    "classify": _messages_wait,
    "summarise": build.has_work,
    "render": render.has_work,
    "embed": update.has_work,
    "snapshot": create.has_work,
    "upkeep": _upkeep_is_missed,
}


def layer_has_work(home: Home, layer: str, **parameters: Any) -> bool:
    check = _CHECKS[layer]
    try:
        return check(home, **parameters)
    except Exception:
        return True  # the layer's own run reports the fault, and the other layers go on


def sync_has_work(
    home: Home, paths: Sequence[str] | None = None, agent: str | None = None, snapshot_daily: bool = False
) -> bool:
    return (
        layer_has_work(home, "ingest", paths=paths, agent=agent)
        or any(layer_has_work(home, layer) for layer in ("erasure", "classify", "summarise", "render", "embed"))
        or layer_has_work(home, "snapshot", once_a_day=snapshot_daily)
    )
