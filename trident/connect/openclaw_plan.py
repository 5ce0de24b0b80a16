"""What connecting OpenClaw would change. Nothing is changed here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trident.connect import openclaw_config
from trident.connect.openclaw_config import Config
from trident.connect.record import TRIDENT, Change, changes_to, settings_tree, value_at
from trident.errors import TridentError
from trident.home import Home
from trident.sources.openclaw_state import agent_workspaces, read_config, state_dir

PLUGIN = "trident"
ENTRY = ["plugins", "entries", PLUGIN]

Wanted = tuple[list[str], Any, str]


@dataclass(frozen=True)
class Plan:
    state: Path
    host: list[Change]
    settings: list[Change]
    shared_agents: list[str]  # others talk to them, so their buckets stay in the home
    lacks_owner: bool  # there are channels, and no sender is known to be the owner
    listed_senders: list[str]

    def lines(self) -> list[str]:
        lines = [f"Install the plugin in {self.state}, and read the conversations and workspaces there."]
        lines += [f"In OpenClaw's configuration, {change}" for change in self.host]
        lines += [f"In trident.toml, {change}" for change in self.settings]
        return lines + [
            f"Others can talk to agent {agent}, so its markdown stays in Trident's home."
            for agent in self.shared_agents
        ]


def plan_connection(home: Home, owners: Sequence[str] = ()) -> Plan:
    state = state_dir()
    if not state:
        raise TridentError("Found no OpenClaw state folder. Run `openclaw onboard`, or set OPENCLAW_STATE_DIR.")
    config, workspaces = read_config(state), agent_workspaces(state)
    owner_ids = list(dict.fromkeys([*home.settings.owner.ids, *openclaw_config.named_owners(config), *owners]))
    shared = openclaw_config.agents_open_to_others(config, owner_ids, default_agent=next(iter(workspaces)))
    wanted = [*_plugin(home, state), *_tool_policies(config), *_separate_sessions(config, owner_ids)]
    wanted += _switched_on(config)
    if shared or not openclaw_config.only_owner_can_write(config, owner_ids):
        why = "after a reset, it puts the latest daily notes into any chat. Recall takes its place."
        wanted.append((["agents", "defaults", "startupContext", "enabled"], False, why))
    settings = changes_to(settings_tree(home), list(_own_settings(home, owner_ids, workspaces)))
    lacks_owner = not owner_ids and any(openclaw_config.accounts(config))
    senders = openclaw_config.listed_senders(config)
    return Plan(state, changes_to(config, wanted), settings, sorted(shared), lacks_owner, senders)


def _plugin(home: Home, state: Path) -> Iterator[Wanted]:
    yield [*ENTRY, "enabled"], True, "loads the plugin."
    yield [*ENTRY, "hooks", "allowConversationAccess"], True, "lets it read turns and add recall."
    yield [*ENTRY, "config", "home"], str(home.path), "where the memory is."
    yield [*ENTRY, "config", "stateDir"], str(state), "where the transcripts are."
    yield [*ENTRY, "config", "command"], [*TRIDENT, "serve", "--while-connected"], "starts the server."
    yield ["plugins", "slots", "memory"], PLUGIN, "takes the memory slot."
    yield (
        ["plugins", "entries", "memory-core", "enabled"],
        False,
        "Trident answers memory_search and memory_get. Dreaming and the `intent` tool go with memory-core.",
    )


def _switched_on(config: Config) -> Iterator[Wanted]:
    switches = {
        "plugins.enabled": "no plugin loads without it.",
        "hooks.internal.enabled": "one of these hooks keeps MEMORY.md and USER.md from other people.",
        f"plugins.entries.{PLUGIN}.hooks.allowPromptInjection": "recall needs it.",
    }
    for name, why in switches.items():
        if value_at(config, name.split(".")) is False:
            yield name.split("."), True, why


def _tool_policies(config: Config) -> Iterator[Wanted]:
    """A limited profile hides the tools of plugins. An explicit `allow` list is the user's own choice."""
    agents = value_at(config, ["agents", "entries"]) or {}
    for key in [["tools"], *(["agents", "entries", name, "tools"] for name in agents)]:
        tools = value_at(config, key) or {}
        also = tools.get("alsoAllow") or []
        if (tools.get("profile") in ("coding", "messaging") or also) and not tools.get("allow") and PLUGIN not in also:
            yield [*key, "alsoAllow"], [*also, PLUGIN], "shows Trident's tools under this profile."


def _separate_sessions(config: Config, owner_ids: Sequence[str]) -> Iterator[Wanted]:
    session = config.get("session") or {}
    if session.get("dmScope", "main") == "main" and not openclaw_config.only_owner_can_write(config, owner_ids):
        yield (
            ["session", "dmScope"],
            "per-channel-peer",
            "gives each private chat its own session, yours too. In a shared one, others would see your history.",
        )
    if session.get("groupScope") == "main":
        yield ["session", "groupScope"], "per-group", "keeps your history out of groups."
    if session.get("scope") == "global":
        yield ["session", "scope"], "per-sender", "keeps your history out of other people's chats."


def _own_settings(home: Home, owner_ids: list[str], workspaces: dict[str, Path]) -> Iterator[Wanted]:
    yield ["owner", "ids"], owner_ids, "these senders see all of the memory."
    agents_in = Counter(workspaces.values())
    for agent, folder in workspaces.items():
        # Two agents in one workspace would read each other's MEMORY.md.
        if home.workspace(agent) == home.own_workspace(agent) and agents_in[folder] == 1:
            yield ["workspaces", agent], str(folder), "the agent's workspace."
