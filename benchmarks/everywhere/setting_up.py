"""The commands that connect an agent or start a server. They see a scratch folder as the user's own."""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from benchmarks import corpus
from benchmarks.everywhere.steps import Timed, attempt, command
from benchmarks.timing import TRIDENT, serving, variables_for
from trident.home import Home

OPENCLAW_PATH = f"{corpus.CACHE.parent / 'openclaw/bin'}{os.pathsep}{os.environ['PATH']}"  # where `make e2e` puts it
MCP_GREETING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "timer", "version": "1"}},
}


def time_setting_up(home: Home) -> Timed:
    user = home.path.with_name("user")
    user.mkdir()
    variables = {"HOME": str(user), "HF_HUB_CACHE": HF_HUB_CACHE}
    variables |= {"XDG_CONFIG_HOME": str(user / ".config"), "CLAUDE_CONFIG_DIR": str(user / ".claude")}
    names = ["token show", "token issue timer", "token list", "token revoke timer", "service install"]
    names += ["connect claude-code", "disconnect claude-code"]
    if shutil.which("openclaw", path=OPENCLAW_PATH):
        variables |= {"PATH": OPENCLAW_PATH, "OPENCLAW_STATE_DIR": str(_new_openclaw(user))}
        names += ["connect openclaw --owner telegram:4711", "disconnect openclaw"]
    yield from (command(home, name, variables=variables) for name in names)
    yield "trident mcp, to its first answer", attempt(lambda: _to_first_line(home, "mcp", json.dumps(MCP_GREETING)))
    start = time.perf_counter()
    with serving(home):
        yield "trident serve, until it is ready", 1000 * (time.perf_counter() - start)
        yield command(home, "page")


def time_up(home: Home) -> Timed:
    yield "trident up, until it is ready", attempt(lambda: _to_first_line(home, "up"))


def _to_first_line(home: Home, name: str, sent: str = "") -> float:
    start, pipe = time.perf_counter(), subprocess.PIPE
    environment = os.environ | variables_for(home)
    with subprocess.Popen([*TRIDENT, name], env=environment, stdin=pipe, stdout=pipe, text=True) as process:
        assert process.stdin
        assert process.stdout
        print(sent, file=process.stdin, flush=True)
        line, spent = process.stdout.readline(), time.perf_counter() - start
        process.terminate()
        process.communicate()
    if not line:
        raise RuntimeError(f"`trident {name}` ended before it was ready.")
    return 1000 * spent


def _new_openclaw(user: Path) -> Path:
    """It checks for no update, and its port is one on which no gateway listens."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        gateway = {"mode": "local", "bind": "loopback", "port": unused.getsockname()[1]}
    config = {"update": {"checkOnStart": False}, "models": {"catalogRefresh": {"enabled": False}}, "gateway": gateway}
    state = user / ".openclaw"
    state.mkdir()
    (state / "openclaw.json").write_text(json.dumps(config | {"telemetry": {"enabled": False}}))
    return state
