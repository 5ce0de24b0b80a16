"""Trident works as users install it: outside the checkout, and without the development tools."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.proof.namespaces import ROOT, run
from tests.support.prefect_server import eventually
from trident.server.address import server_url
from trident.server.tokens import owner_token

pytestmark = pytest.mark.slow

UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"
OPENCLAW_PATH = f"{ROOT / '.cache/openclaw/bin'}{os.pathsep}{os.environ['PATH']}"  # where `make e2e` puts it
PINNED, NEWEST = ["--constraint", ROOT / "constraints.txt"], ["--upgrade"]
CASES = [("wheel", "3.11", PINNED), ("git", "3.13", NEWEST), ("git", "3.11", NEWEST), ("wheel", "3.13", NEWEST)]


def interpreter(version):
    from_pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    found = [*from_pyenv, shutil.which(f"python{version}")][0]
    return found or pytest.skip(f"Python {version} is not installed")


@pytest.fixture(autouse=True)
def with_bytecode(monkeypatch):
    """Or every process would compile the libraries again."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture(scope="module", params=CASES, ids=lambda case: f"{case[0]}-{case[1]}")
def trident(request, tmp_path_factory):
    """The command, installed from the last commit."""
    (source, version, versions), folder = request.param, tmp_path_factory.mktemp("install")
    run([UV, "venv", "--python", interpreter(version), folder / "venv"])
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(["git", "clone", ROOT, folder / "source"])
        run([UV, "build", "--out-dir", folder], cwd=folder / "source")  # by way of the source distribution
        shutil.rmtree(folder / "source")
        [package] = folder.glob("*.whl")
    run([UV, "pip", "install", "--python", folder / "venv", *versions, package], cwd=folder)
    yield folder / "venv/bin/trident"
    shutil.rmtree(folder)


def test_sync_search_and_up(trident, configure, tmp_path):
    home = configure("[server]\nport = 0\n[prefect]\nport = 0\n")
    sample = shutil.copytree(ROOT / "data/sample", tmp_path / "Zoë's sample")
    run([trident, "sync", sample], cwd=tmp_path)
    hits = json.loads(run([trident, "search", "staging", "--json"], cwd=tmp_path))
    assert "staging" in hits[0]["text"].lower()

    with subprocess.Popen([trident, "up"], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as up:
        try:
            assert "Trident is up" in up.stdout.readline()
            token = {"Authorization": f"Bearer {owner_token(home)}"}
            with httpx.Client(base_url=eventually(lambda: server_url(home)), timeout=120, trust_env=False) as http:
                assert http.post("/tools/memory_search", json={"query": "staging"}, headers=token).json()["result"]
                link = json.loads(run([trident, "page", "--json"], cwd=tmp_path))["url"]
                assert "<html" in http.get(link, follow_redirects=True).text
        finally:
            up.send_signal(signal.SIGTERM)
    assert up.returncode == 0


@pytest.mark.skipif(not shutil.which("openclaw", path=OPENCLAW_PATH), reason="`make e2e` installs OpenClaw")
def test_connect_openclaw(trident, tmp_path):
    state = tmp_path / "openclaw"
    state.mkdir()
    quiet = {"update": {"checkOnStart": False}, "models": {"catalogRefresh": {"enabled": False}}}
    workspace = {"agents": {"defaults": {"workspace": str(state / "workspace")}}}
    gateway = {"gateway": {"mode": "local", "bind": "loopback", "port": unused_port()}}
    (state / "openclaw.json").write_text(json.dumps(quiet | workspace | gateway))
    environment = os.environ | {"PATH": OPENCLAW_PATH, "OPENCLAW_STATE_DIR": str(state)}
    run([trident, "connect", "openclaw", "--yes", "--owner", "telegram:4711"], cwd=tmp_path, env=environment)
    assert "trident" in json.dumps(json.loads((state / "openclaw.json").read_text())["plugins"])


def unused_port():
    """So that OpenClaw's command does not reach a gateway that the developer is running."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
