import json
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import pytest

from benchmarks.snapshots import space
from tests.support.snapshots import contents, current_texts, found, remember, take_in
from trident.errors import TridentError
from trident.home import Home
from trident.snapshots import cache, history, journal
from trident.snapshots.backup import back_up
from trident.snapshots.create import create_snapshot
from trident.snapshots.remotes import pull, push
from trident.snapshots.restore import trial_restore
from trident.snapshots.retention import prune


@pytest.fixture
def remotes(tmp_path):
    return str(tmp_path / "pointers.git"), str(tmp_path / "data")


def test_a_deleted_home_comes_back_from_a_remote(configure, clock, transcript, remotes, cli):
    git, dvc = remotes
    home = configure(f"timezone = 'Asia/Tokyo'\n[snapshots]\ngit_remote = '{git}'\ndvc_remote = '{dvc}'\n")
    (home.workspace("main") / "memory").mkdir(parents=True)
    (home.workspace("main") / "memory" / "café notes.md").write_text("# Garden\nThe tomatoes need water.\n")
    take_in(home, transcript("We decided to use PostgreSQL for billing.", "No, staging is on port 8443.", "Thanks"))
    remember(home, "I like tea")
    take_in(home)

    def state():
        files = {path: path.read_bytes() for path in home.workspace("main").rglob("*") if path.is_file()}
        return contents(home), files, [found(home, text) for text in ("staging port", "database", "tomatoes")]

    before = state()
    assert back_up(home).counts["pushed_snapshots"] == 1
    shutil.rmtree(home.path)

    report = json.loads(cli("snapshot", "pull", "--git-remote", git, "--dvc-remote", dvc, "--json").stdout)
    home = Home.open(clock=clock)
    assert report["pulled_snapshots"] == 1
    assert home.settings.timezone == "Asia/Tokyo"
    assert state() == before


def test_two_machines_share_a_remote_without_losing_anything(home, tmp_path, clock, remotes):
    other = Home.open(tmp_path / "other", clock)
    for machine, text in ((home, "I like tea"), (other, "I play the oboe")):
        remember(machine, text)
        create_snapshot(machine)
        push(machine, *remotes)
    assert len(subprocess.check_output(["git", "ls-remote", remotes[0]]).splitlines()) == 2
    assert pull(home, *remotes).counts["pulled_snapshots"] == 1
    assert current_texts(home) == {"I like tea"}
    assert len(history.list_snapshots(home)) == 2


def test_a_push_carries_the_writes_since_the_last_snapshot(home, tmp_path, clock, remotes):
    remember(home, "I like tea")
    create_snapshot(home)
    remember(home, "I play the oboe")
    assert push(home, *remotes).counts["pushed_snapshots"] == 2
    assert push(home, *remotes).counts["pushed_snapshots"] == 0
    other = Home.open(tmp_path / "other", clock)
    pull(other, *remotes)
    assert current_texts(other) == {"I like tea", "I play the oboe"}


def test_a_damaged_database_does_not_hold_back_the_snapshots(home, remotes):
    remember(home, "I like tea")
    create_snapshot(home)
    home.database.write_bytes(b"not a database" * 1000)
    report = push(home, *remotes)
    assert report.counts["pushed_snapshots"] == 1
    assert "snapshot restore" in report.problems[0]


def test_an_emptied_remote_is_filled_again_and_mends_a_damaged_snapshot(home, remotes):
    remember(home, "I like tea")
    create_snapshot(home)
    push(home, *remotes)
    for remote in remotes:
        shutil.rmtree(remote)
    assert push(home, *remotes).counts["pushed_snapshots"] == 1
    listing = cache.read_listing(home, history.latest(home).checksum)
    cache.path_of(home, listing["manifest.json"]).unlink()
    pull(home, *remotes)
    assert trial_restore(home).counts["memories"] == 1


def test_remotes_must_be_named_and_reachable(home, tmp_path, remotes):
    with pytest.raises(TridentError, match="Name both remotes"):
        push(home)
    with pytest.raises(TridentError, match=r"pointers\.git"):
        pull(home, *remotes)


@pytest.mark.parametrize(
    ("code", "problem"), [("print(1)", None), ("exit(3)", "status 3"), ("import time; time.sleep(60)", "stopped")]
)
def test_the_users_command_runs_after_a_backup(configure, code, problem):
    timeout = 0.2 if problem == "stopped" else 60
    home = configure(
        f'[snapshots]\nafter_backup = \'"{sys.executable}" -c "{code}"\'\nafter_backup_timeout_seconds = {timeout}'
    )
    problems = back_up(home).problems
    assert problem in problems[0] if problem else (home.logs / "after-backup.log").read_text().strip() == "1"


def test_pruning_keeps_fourteen_days_eight_weeks_and_the_named(home, clock):
    remember(home, "I like tea")
    create_snapshot(home)
    first = history.latest(home)
    lock = history.lock_of(home, first)
    times = {n: first.time + timedelta(hours=12 * n) for n in range(1, 200)}
    copies = [replace(first, id=f"{n:08x}", time=time, name="keep" * (n == 3)) for n, time in times.items()]
    history.save(home, dict.fromkeys(copies, lock))
    stray = cache.write(home, b"in no snapshot")
    clock.advance(days=100)
    create_snapshot(home, "last")
    remember(home, "I play the oboe")

    prune(home)
    kept = history.list_snapshots(home)
    ages = [(clock().date() - snapshot.time.date()).days for snapshot in kept]
    assert ages == [*range(14), 18, 25, 32, 39, 46, 98]  # the weekly ones are Sundays
    assert not cache.holds(home, [stray])
    assert len(journal.writes_since(home, None)) == 1
    assert trial_restore(home).counts["memories"] == 2


@pytest.mark.slow
def test_thirty_daily_snapshots_take_little_more_space_than_the_last(capsys):
    space()
    assert max(json.loads(capsys.readouterr().out)["ratio"].values()) < 1.5
