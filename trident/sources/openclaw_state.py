"""Where OpenClaw keeps its state, and its agents' workspaces."""

import os
from pathlib import Path
from typing import Any

from trident.audience import MAIN_AGENT
from trident.errors import TridentError


def state_dir() -> Path | None:
    """None if OpenClaw has no state folder here."""
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = f".openclaw-{profile}" if profile.lower() not in ("", "default") else ".openclaw"
    usual = Path(os.environ.get("OPENCLAW_HOME") or "~") / name
    folder = Path(os.environ.get("OPENCLAW_STATE_DIR", "").strip() or usual).expanduser()
    return folder.resolve() if folder.is_dir() else None


def is_state_dir(folder: Path) -> bool:
    return any(any(folder.glob(f"agents/*/{inside}")) for inside in ("sessions", "agent"))


def config_file(state: Path) -> Path:
    chosen = os.environ.get("OPENCLAW_CONFIG_PATH") if state == state_dir() else None
    return Path(chosen or state / "openclaw.json").expanduser()


def read_config(state: Path) -> dict[str, Any]:
    path = config_file(state)
    if not path.is_file():
        return {}
    import json5

    try:
        return dict(json5.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise TridentError(f"{path} is not in UTF-8. Save it as UTF-8.") from None
    except (ValueError, TypeError, OSError):
        raise TridentError(f"Cannot read {path} as JSON5. `openclaw doctor` says what is wrong with it.") from None


def agent_workspaces(state: Path) -> dict[str, Path]:
    """Each agent's workspace by OpenClaw's rules, whether or not the folder exists yet."""
    agents = read_config(state).get("agents") or {}
    entries = agents.get("entries") or {entry["id"]: entry for entry in agents.get("list") or ()}
    first = next((name for name, entry in entries.items() if entry.get("default")), None)
    first = first or (MAIN_AGENT if MAIN_AGENT in entries else next(iter(entries), MAIN_AGENT))
    shared = (agents.get("defaults") or {}).get("workspace")
    workspaces = {}
    for name in dict.fromkeys([first, *entries, *sorted(folder.name for folder in state.glob("agents/*/"))]):
        if name == first:
            usual = shared or os.environ.get("OPENCLAW_WORKSPACE_DIR") or "workspace"
        else:
            usual = Path(shared) / name if shared else f"workspace-{name}"
        chosen = Path(entries.get(name, {}).get("workspace") or usual).expanduser()
        workspaces[name.lower()] = (state / chosen).resolve()
    return workspaces


def configured(*keys: str) -> dict[str, Any]:
    """A section of the configuration, such as ("gateway", "tls"). Empty if it, or OpenClaw, is not there."""
    section = read_config(state) if (state := state_dir()) else {}
    for key in keys:
        section = section.get(key) or {}
    return section
