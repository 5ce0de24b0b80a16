"""What a connection changed, kept in `connections/` in the home so that `disconnect` can undo it."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trident.errors import TridentError
from trident.files import save_atomic
from trident.home import Home

TRIDENT = [sys.executable, "-P", "-m", "trident"]  # -P: a folder named trident must not be imported


@dataclass(frozen=True)
class Change:
    """One value in a tree of settings. None stands for one that is not set."""

    key: list[str]
    before: Any
    after: Any
    why: str = ""

    def __str__(self) -> str:
        return f"{'.'.join(self.key)} = {json.dumps(self.after, ensure_ascii=False)}: {self.why}"


@dataclass
class Record:
    host: list[Change] = field(default_factory=list)  # in the agent's own configuration
    settings: list[Change] = field(default_factory=list)  # in trident.toml
    folder: str = ""  # where the agent keeps its state


def value_at(tree: Any, key: list[str]) -> Any:
    for name in key:
        tree = tree.get(name) if isinstance(tree, dict) else None
    return tree


def settings_tree(home: Home) -> dict[str, Any]:
    """The parts of trident.toml that a connection changes."""
    return home.settings.model_dump(mode="json", include={"owner", "sources", "workspaces"})


def changes_to(tree: Any, wanted: list[tuple[list[str], Any, str]]) -> list[Change]:
    return [Change(key, value_at(tree, key), value, why) for key, value, why in wanted if value_at(tree, key) != value]


def reversed_changes(tree: Any, changes: list[Change]) -> list[Change]:
    """A value that the user has changed since is left as it is."""
    return [Change(each.key, each.after, each.before) for each in changes if value_at(tree, each.key) == each.after]


def connections_folder(home: Home) -> Path:
    return home.path / "connections"


def is_connected(home: Home) -> bool:
    """To any agent."""
    return any(connections_folder(home).glob("*.json"))


def load_record(home: Home, target: str) -> Record | None:
    path = _path(home, target)
    if not path.exists():
        return None
    stored = json.loads(path.read_bytes())
    host, settings = ([Change(**change) for change in stored[part]] for part in ("host", "settings"))
    return Record(host, settings, stored["folder"])


def require_record(home: Home, target: str) -> Record:
    if record := load_record(home, target):
        return record
    raise TridentError(f"{home.path} is not connected to {target}, so there is nothing to undo.")


def save_record(home: Home, target: str, record: Record) -> None:
    """Connecting again keeps the values from before the first time."""
    earlier = load_record(home, target) or Record()
    stored = {
        "host": _merged(earlier.host, record.host),
        "settings": _merged(earlier.settings, record.settings),
        "folder": record.folder,
    }
    save_atomic(_path(home, target), json.dumps(stored, indent=2).encode())


def drop_record(home: Home, target: str) -> None:
    _path(home, target).unlink()


def keep_copy(home: Home, target: str, file: Path) -> Path:
    """The file as it was before the first connection."""
    copy = connections_folder(home) / f"{target}-before" / file.name
    if file.exists() and not (load_record(home, target) and copy.exists()):
        save_atomic(copy, file.read_bytes())
    return copy


def _merged(earlier: list[Change], later: list[Change]) -> list[dict[str, Any]]:
    merged: dict[tuple[str, ...], dict[str, Any]] = {}
    for change in earlier + later:
        merged.setdefault(tuple(change.key), {"key": change.key, "before": change.before})["after"] = change.after
    return list(merged.values())


def _path(home: Home, target: str) -> Path:
    return connections_folder(home) / f"{target}.json"
