"""Connects Claude Code for its user: the tools over MCP, and hooks for recall and capture."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from trident.audience import MAIN_AGENT
from trident.connect import claude_hook
from trident.connect.record import (
    TRIDENT,
    Record,
    changes_to,
    drop_record,
    keep_copy,
    load_record,
    require_record,
    save_record,
    settings_tree,
)
from trident.errors import TridentError
from trident.files import save_atomic
from trident.home import Home
from trident.server.tokens import issue_token, load_tokens, revoke_token
from trident.settings.editing import save_setting
from trident.stages import Report

TARGET = claude_hook.TOKEN_NAME
SERVER = "trident"
HOOK_SECONDS = 10  # the hook gives up by itself long before

Json = dict[str, Any]


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().resolve()


def plan_lines(agent: str) -> list[str]:
    folder = config_folder()
    return [
        f"In {_servers_file(folder)}, add the MCP server `{SERVER}`, which serves agent {agent}'s memory as its owner.",
        f"In {folder / 'settings.json'}, add hooks on {', '.join(claude_hook.EVENTS)}, for recall and capture.",
        f"In trident.toml, add {folder / 'projects'} to sources.paths, so that syncs read Claude Code's transcripts."
        if agent == MAIN_AGENT
        else "Past transcripts are not read. `trident sync PATH --agent NAME` reads them.",
    ]


def connect(home: Home, agent: str) -> Report:
    folder = config_folder()
    servers_file, settings_file = _servers_file(folder), folder / "settings.json"
    servers, settings = _read(servers_file), _read(settings_file)
    copy = keep_copy(home, TARGET, servers_file).parent
    keep_copy(home, TARGET, settings_file)
    paths = [str(path) for path in home.settings.sources.paths]
    # A sync files them under the default agent, which would be a second copy of another agent's.
    if agent == MAIN_AGENT:
        paths = list(dict.fromkeys([*paths, str(folder / "projects")]))
        (folder / "projects").mkdir(parents=True, exist_ok=True)
    elif (earlier := load_record(home, TARGET)) and earlier.settings:
        paths = [path for path in paths if path != str(folder / "projects")]
    changes = changes_to(settings_tree(home), [(["sources", "paths"], paths, "")])
    save_record(home, TARGET, Record([], changes, str(folder)))
    issue_token(home, TARGET, "trusted")
    for change in changes:
        save_setting(home.settings_file, change.key, change.after)
    program, *arguments = TRIDENT
    server = {"type": "stdio", "command": program, "args": [*arguments, "mcp", "--agent", agent]}
    servers.setdefault("mcpServers", {})[SERVER] = server | {"env": {"TRIDENT_HOME": str(home.path)}}
    command = shlex.join([sys.executable, "-P", "-m", claude_hook.__name__, str(home.path), agent])
    _remove_hooks(settings)
    for event in claude_hook.EVENTS:
        hook = {"type": "command", "command": command, "timeout": HOOK_SECONDS}
        settings.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [hook]})
    _write(servers_file, servers)
    _write(settings_file, settings)
    return Report(
        notices=[
            "Connected. Start Claude Code again to use it. `trident sync` reads the past conversations now.",
            *([f"Its files from before are in {copy}."] if copy.exists() else []),
            "`trident disconnect claude-code` undoes the changes.",
        ]
    )


def disconnect(home: Home) -> Report:
    record = require_record(home, TARGET)
    folder = Path(record.folder)
    servers, settings = _read(_servers_file(folder)), _read(folder / "settings.json")
    if servers.get("mcpServers", {}).pop(SERVER, None):
        _write(_servers_file(folder), {key: value for key, value in servers.items() if value or key != "mcpServers"})
    if _remove_hooks(settings):
        _write(folder / "settings.json", settings)
    if record.settings:
        paths = [str(path) for path in home.settings.sources.paths if path != folder / "projects"]
        save_setting(home.settings_file, ("sources", "paths"), paths or None)
    if TARGET in load_tokens(home):
        revoke_token(home, TARGET)
    shutil.rmtree(home.path / claude_hook.SESSIONS, ignore_errors=True)
    drop_record(home, TARGET)
    return Report(notices=[f"Claude Code is disconnected. Trident's memory stays in {home.path}."])


def _servers_file(folder: Path) -> Path:
    """It lies beside the usual folder, and inside one that CLAUDE_CONFIG_DIR names."""
    is_usual = folder == Path("~/.claude").expanduser().resolve() and not os.environ.get("CLAUDE_CONFIG_DIR")
    return (Path.home() if is_usual else folder) / ".claude.json"


def _remove_hooks(settings: Json) -> bool:
    """Returns whether there were any. The user's own hooks stay."""
    hooks, found = settings.get("hooks", {}), False
    for event, groups in list(hooks.items()):
        for group in list(groups):
            kept = [hook for hook in group.get("hooks", ()) if claude_hook.__name__ not in str(hook.get("command"))]
            if len(kept) < len(group.get("hooks", ())):
                group["hooks"], found = kept, True
                if not kept:
                    groups.remove(group)
                if not groups:
                    del hooks[event]
    if found and not hooks:
        del settings["hooks"]
    return found


def _read(path: Path) -> Json:
    try:
        content = json.loads(path.read_bytes().strip() or b"{}") if path.exists() else {}
    except ValueError as error:
        raise TridentError(f"{path} is not JSON ({error}). Correct it, and run this again.") from None
    if isinstance(content, dict) and all(isinstance(content.get(key, {}), dict) for key in ("hooks", "mcpServers")):
        return content
    raise TridentError(f"{path} is not laid out as Claude Code's settings are. `claude doctor` says what is wrong.")


def _write(path: Path, content: Json) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    save_atomic(path, text.encode(errors="backslashreplace"))  # which is also JSON's way to write half an emoji
