"""What a released version stored opens whole. That version is taken from git, and really run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
RELEASES = {"0.1.0": "e75ac88"}
QUESTION = "why did we pick Postgres?"
ERASED = "The safe's combination is zebra-quartz-4471."


@pytest.fixture(params=RELEASES)
def released(request, tmp_path):
    folder = tmp_path / "released"
    folder.mkdir()
    archive = subprocess.run(["git", "archive", RELEASES[request.param]], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)

    def run(*arguments):
        command = [sys.executable, "-m", "trident", *map(str, arguments), "--json"]
        done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(folder)}, cwd=folder, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run


def test_a_released_home_opens_whole_takes_writes_and_restores(released, cli, transcript):
    def now(*arguments):
        return json.loads(cli(*arguments, "--json").stdout)

    def shown(run):
        found = [(hit["id"], hit["text"], hit["sources"]) for hit in run("search", QUESTION, "--limit", 3)]
        return found, run("list"), run("list", "--forgotten"), run("stats")["messages"]

    secret = transcript(ERASED, name="secret")
    released("sync", ROOT / "data" / "sample", secret)
    first, second, *_ = released("list")
    released("pin", first["id"])
    released("forget", second["id"])
    released("forget", "--hard", "--confirm", "--matching", ERASED)
    before, snapshot = shown(released), released("snapshot", "list")[0]["id"]
    assert before[0] and before[1] and before[2]

    assert shown(now) == before
    added = now("remember", "The greenhouse thermostat is set to 17 degrees.")
    now("unpin", first["id"])
    now("sync", transcript(ERASED, "The orchard gate is painted green.", name="later"))
    assert now("search", "greenhouse temperature")[0]["id"] == added["id"]
    assert now("search", "orchard gate", "--scope", "messages")[0]["sources"] == ["later-1"]
    assert now("search", "zebra", "--mode", "regex") == []
    cli("doctor")

    now("snapshot", "restore", snapshot)
    assert shown(now) == before
