"""Connects OpenClaw, and undoes that."""

import json
import shutil
from importlib.resources import files
from pathlib import Path

from trident.connect.openclaw_cli import OpenClaw
from trident.connect.openclaw_plan import ENTRY, PLUGIN, Plan
from trident.connect.proof import prove_recall
from trident.connect.record import (
    Change,
    Record,
    connections_folder,
    drop_record,
    keep_copy,
    require_record,
    reversed_changes,
    save_record,
    settings_tree,
    value_at,
)
from trident.home import Home
from trident.markdown.location import expect_others
from trident.markdown.render import render
from trident.operations.registry import tool_list
from trident.runtime.pipeline import sync
from trident.server.tokens import issue_token, load_tokens, revoke_token
from trident.settings.editing import save_setting
from trident.sources.openclaw_state import config_file, read_config
from trident.stages import Report
from trident.store.database import transaction
from trident.turns.session_state import remove_state

TARGET = "openclaw"
NO_OWNER = (
    "No sender is known to be you, so your chats on channels count as a stranger's. "
    "Run `trident connect openclaw --owner telegram:4711` with your own id."
)


def connect(home: Home, plan: Plan) -> Report:
    """Every step can be repeated, and the record comes first, so a failed run can be rerun or undone."""
    openclaw = OpenClaw(plan.state)
    copy = keep_copy(home, TARGET, config_file(plan.state))
    save_record(home, TARGET, Record(plan.host, plan.settings, str(plan.state)))
    with transaction(home) as db:
        for agent in plan.shared_agents:
            expect_others(db, agent)
    home = _with_settings(home, plan.settings)
    issue_token(home, TARGET, "trusted")
    openclaw.run("plugins", "install", str(build_plugin(home)), "--force", "--accept-capabilities")
    openclaw.apply(plan.host)
    report = Report(problems=_loading_problems(openclaw) + [NO_OWNER] * plan.lacks_owner)
    report.add(sync(home)).add(prove_recall(home))
    report.notices += [
        f"OpenClaw's configuration from before is in {copy}. `trident disconnect openclaw` undoes the changes.",
        "If OpenClaw's gateway is running and does not reload by itself, run `openclaw gateway restart`.",
    ]
    return report


def disconnect(home: Home) -> Report:
    """The memory stays, and so do the owner's ids, without which their past words would become a stranger's."""
    record = require_record(home, TARGET)
    state = Path(record.folder)
    openclaw, config = OpenClaw(state), read_config(state)
    undone = reversed_changes(config, [change for change in record.host if change.key[:3] != ENTRY])
    if (state / "extensions" / PLUGIN).exists():
        openclaw.run("plugins", "uninstall", PLUGIN, "--force")
    openclaw.apply([*undone, Change(ENTRY, value_at(config, ENTRY), None)])
    if TARGET in load_tokens(home):
        revoke_token(home, TARGET)
    workspaces = [change for change in record.settings if change.key[0] == "workspaces"]
    workspaces = reversed_changes(settings_tree(home), workspaces)
    for change in workspaces:
        remove_state(home, change.key[1])
    report = render(_with_settings(home, workspaces))
    shutil.rmtree(_plugin_folder(home), ignore_errors=True)
    drop_record(home, TARGET)
    report.notices.append(f"OpenClaw has its own memory again. Trident's stays in {home.path}.")
    return report


def build_plugin(home: Home) -> Path:
    """The plugin's files, with the tools of this very Trident."""
    folder, tools = _plugin_folder(home), tool_list()
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(str(files("trident") / "plugin"), folder, copy_function=shutil.copyfile)
    manifest = folder / "openclaw.plugin.json"
    contracts = {"contracts": {"tools": [tool["name"] for tool in tools]}}
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | contracts, indent=2))
    (folder / "tools.json").write_text(json.dumps(tools, indent=2))
    return folder


def _plugin_folder(home: Home) -> Path:
    return connections_folder(home) / "openclaw-plugin"


def _with_settings(home: Home, changes: list[Change]) -> Home:
    for change in changes:
        save_setting(home.settings_file, change.key, change.after)
    return Home.open(home.path, home.now)


def _loading_problems(openclaw: OpenClaw) -> list[str]:
    """OpenClaw skips a hook that it does not allow, and a turn then shows no sign of it."""
    inspected = json.loads(openclaw.run("plugins", "inspect", PLUGIN, "--runtime", "--json"))
    hooks = {hook["name"] for hook in inspected.get("typedHooks", ())}
    if value_at(inspected, ["plugin", "status"]) == "loaded" and {"before_prompt_build", "agent_end"} <= hooks:
        return []
    return [f"OpenClaw does not load the plugin's hooks. `openclaw plugins inspect {PLUGIN} --runtime` says why."]
