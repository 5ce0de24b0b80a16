import json

import pytest

from trident.connect.openclaw import build_plugin, disconnect
from trident.connect.openclaw_plan import plan_connection
from trident.errors import TridentError
from trident.operations.registry import TOOLS

OWNED = {"commands": {"ownerAllowFrom": ["telegram:111", "*"]}}
PRIVATE = {"dmPolicy": "allowlist", "allowFrom": [111]}


@pytest.fixture
def plan(home, tmp_path, monkeypatch):
    def make(config, owners=()):
        (tmp_path / "openclaw.json").write_text(json.dumps(config))
        monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path))
        return plan_connection(home, owners)

    return make


def values(changes):
    return {".".join(change.key): change.after for change in changes}


@pytest.mark.parametrize(
    ("telegram", "shared", "separates"),
    [
        (PRIVATE, [], False),
        ({}, [], True),
        (PRIVATE | {"allowFrom": [111, 222]}, ["main"], True),
        ({"dmPolicy": "open", "allowFrom": ["*"]}, ["main"], True),
        (PRIVATE | {"groups": {"-5": {}}}, ["main"], False),
        (PRIVATE | {"groups": {"-5": {}}, "groupPolicy": "disabled"}, [], False),
        (PRIVATE | {"accounts": {"shop": {"dmPolicy": "open"}}}, ["main"], True),
    ],
)
def test_channels_open_to_others_keep_buckets_and_sessions_apart(plan, telegram, shared, separates):
    made = plan(OWNED | {"channels": {"telegram": telegram}})
    assert made.shared_agents == shared
    assert ("session.dmScope" in values(made.host)) == separates
    assert ("agents.defaults.startupContext.enabled" in values(made.host)) == bool(shared or separates)
    assert values(made.settings)["owner.ids"] == ["telegram:111"]


def test_an_allowed_sender_is_not_taken_for_the_owner(plan):
    made = plan({"channels": {"telegram": PRIVATE}})
    assert made.lacks_owner and made.listed_senders == ["telegram:111"] and "owner.ids" not in values(made.settings)
    assert not plan({"channels": {"telegram": PRIVATE}}, ["telegram:111"]).lacks_owner


def test_only_agents_with_a_workspace_of_their_own_get_buckets_there(plan, tmp_path):
    entries = {"main": {}, "a": {"workspace": "both"}, "b": {"workspace": "both"}}
    assert values(plan({"agents": {"entries": entries}}).settings) == {"workspaces.main": str(tmp_path / "workspace")}


def test_settings_that_would_silence_the_plugin_are_changed(plan):
    config = {"hooks": {"internal": {"enabled": False}}, "tools": {"profile": "coding", "alsoAllow": ["browser"]}}
    changed = values(plan(config).host)
    assert changed["hooks.internal.enabled"] is True and changed["tools.alsoAllow"] == ["browser", "trident"]


def test_a_dry_run_says_what_goes_with_memory_core_and_changes_nothing(plan, cli, home, tmp_path):
    plan({})
    assert "Dreaming and the `intent` tool" in cli("connect", "openclaw", "--dry-run").stdout
    assert (tmp_path / "openclaw.json").read_text() == "{}" and not home.settings_file.exists()


def test_the_plugin_gets_its_tools_from_their_definitions(home):
    folder = build_plugin(home)
    assert json.loads((folder / "openclaw.plugin.json").read_text())["contracts"]["tools"] == list(TOOLS)
    assert [tool["name"] for tool in json.loads((folder / "tools.json").read_text())] == list(TOOLS)


def test_a_missing_openclaw_or_connection_is_named(home):
    with pytest.raises(TridentError, match="no OpenClaw state folder"):
        plan_connection(home)
    with pytest.raises(TridentError, match="nothing to undo"):
        disconnect(home)
