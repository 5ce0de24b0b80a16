"""After a fault and a rerun, a home is as if nothing had happened."""

import json
import random
import shutil
import subprocess
import sys
import time

import pytest

from tests.proof import jobs
from tests.proof.namespaces import isolated_command, run
from tests.proof.state import state_of
from trident.home import Home

slow = pytest.mark.slow
TRIALS = [sys.executable, "-m", "tests.proof.trials"]
ON_A_SMALL_DISK = 'mount -t tmpfs -o size=96m tmpfs "$1"; shift; exec "$@"'
BY_THE_CLOCK = ("ingested_at", "tier_since", "audit-log.md")
POLL_SECONDS = 0.01


def struck(output):
    return json.loads(output.splitlines()[-1])["struck"]


@pytest.mark.parametrize(
    ("fault", "times", "chosen"),
    [
        ("kill", 5, ["--jobs", "hard-forget", "sync-with-edits"]),
        pytest.param("kill", 200, [], marks=slow),
        pytest.param("damaged-index", 24, [], marks=slow),
        pytest.param("damaged-database", 12, [], marks=slow),
        pytest.param("model", 8, [], marks=slow),
    ],
)
def test_a_rerun_after_a_fault_gives_the_undisturbed_state(tmp_path, fault, times, chosen):
    assert struck(run([*TRIALS, tmp_path, fault, "--faults", times, *chosen])) == times


@slow
def test_a_full_disk_is_named_and_costs_nothing(tmp_path):
    command = isolated_command("--mount", ON_A_SMALL_DISK, tmp_path, *TRIALS, tmp_path, "full-disk", "--faults", 33)
    assert struck(run(command)) == 33


def signature(home):
    watched = [home.database, home.path / "erasure.unfinished", home.index, home.snapshots, home.path / "draft"]
    found = []
    for path in watched:
        try:
            found.append(path.stat().st_mtime_ns)
        except FileNotFoundError:
            found.append(None)
    return found


def kill_at_change(process, home, changes):
    """Kill it once the home has been seen to change so many times."""
    last = signature(home)
    while changes:
        assert process.poll() is None, "it ended before it could be killed"
        time.sleep(POLL_SECONDS)
        present = signature(home)
        changes, last = changes - (present != last), present
    process.kill()


@pytest.mark.parametrize(
    ("job", "arguments"),
    [
        ("sync", ["sync", "chats"]),
        pytest.param("sync", ["backfill", "chats"], marks=slow),
        pytest.param("rebuild", ["rebuild"], marks=slow),
        pytest.param("restore", ["snapshot", "restore", "first"], marks=slow),
    ],
)
def test_a_killed_command_is_finished_by_running_it_again(shared_prefect, home, cli, tmp_path, job, arguments):
    jobs.make_usual_home(home := Home.open())
    jobs.add_transcripts(home)
    shutil.copytree(home.path, tmp_path / "undisturbed")
    undisturbed = Home.open(tmp_path / "undisturbed")
    jobs.JOBS[job].run(undisturbed)

    with subprocess.Popen([sys.executable, "-m", "trident", *arguments], cwd=tmp_path) as process:
        kill_at_change(process, home, random.Random(" ".join(arguments)).randint(1, 4))
    cli(*arguments, cwd=tmp_path)
    assert state_of(home, BY_THE_CLOCK) == state_of(undisturbed, BY_THE_CLOCK)
