"""The plugin alone under Node, with its default patience, against a server that never answers."""

import json
import socket
import subprocess
from pathlib import Path

import pytest

from trident.connect.openclaw import TARGET, build_plugin
from trident.server.address import save_address
from trident.server.tokens import issue_token

pytestmark = pytest.mark.e2e

MAIN = {"runId": "1", "agentId": "main", "sessionKey": "agent:main:main"}
TELEGRAM = MAIN | {"channel": "telegram", "senderId": "111"}


@pytest.mark.parametrize(
    ("ctx", "is_owner", "keeps_memory_file"),
    [
        (MAIN, False, True),
        (TELEGRAM, True, True),
        (TELEGRAM, False, False),
        (TELEGRAM | {"sessionKey": "agent:main:telegram:group:-5"}, True, False),
        (MAIN | {"channel": "telegram"}, False, False),
    ],
)
def test_a_server_that_hangs_costs_a_turn_one_allowance_and_leaks_nothing(home, ctx, is_owner, keeps_memory_file):
    issue_token(home, TARGET, "trusted")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        save_address(home, f"http://127.0.0.1:{silent.getsockname()[1]}")
        turn = json.dumps({"ctx": ctx, "senderIsOwner": is_owner})
        command = ["node", Path(__file__).with_name("one_turn.mjs"), build_plugin(home) / "index.js", home.path, turn]
        result = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout)
    assert result["added"] is None and sum(result["waits"]) < 1000
    assert result["log"][-1] == "trident: this turn goes on without recall: its server did not answer in time"
    assert result["files"] == ["SOUL.md"] + ["MEMORY.md"] * keeps_memory_file
