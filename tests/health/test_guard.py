import json
import sys
import textwrap

import pytest

from tests.support.snapshots import current_texts, found
from tests.support.transcripts import stored
from trident.snapshots.history import list_snapshots

LATER = "The backup disk is called Osprey."
PRELUDE = """
import pathlib, shutil, sys
from trident import Memory
from trident.store.database import transaction
memory = Memory()
home = memory.home
"""


@pytest.fixture
def guard(cli):
    def run(script, status, wait=0):
        upgrade = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
        return json.loads(cli("guard", "--json", "--wait", wait, "--", *upgrade, status=status).stdout)

    return run


def names(checks):
    return [check["name"] for check in checks]


def test_an_upgrade_that_writes_and_then_corrupts_the_store_loses_nothing(healthy, guard, transcript, tmp_path):
    chat, flag = transcript("We decided to move the shop to Braga."), tmp_path / "undone"
    healthy.settings_file.write_text(f"[sources]\npaths = ['{chat}']\n[guard]\nrollback_command = 'touch {flag}'")
    before = current_texts(healthy)
    outcome = guard(
        f"""
        memory.remember({LATER!r})
        memory.forget(memory.search("staging port", scope="memories")[0].id)
        memory.ingest({str(chat)!r})
        print("upgraded")
        home.database.write_bytes(b"rubbish" * 5000)
        """,
        status=1,
    )
    assert (names(outcome["newly_failed"]), outcome["rolled_back"], outcome["still_failing"]) == (["store"], True, [])
    assert flag.exists()
    assert current_texts(healthy) >= {text for text in before if "8443" not in text} | {LATER}
    assert LATER in found(healthy, "Osprey")
    assert not any("8443" in text for text in found(healthy, "staging port"))
    assert len(stored(healthy)) == 4


@pytest.mark.slow
def test_lost_rows_are_noticed_behind_new_rows_and_a_later_snapshot(healthy, guard, transcript):
    chat, before = transcript("Good morning.", "Nice day, is it not?"), stored(healthy)
    outcome = guard(
        f"""
        with transaction(home) as db:
            db.execute("DELETE FROM messages WHERE position = 2")
        memory.ingest({str(chat)!r})
        from trident.snapshots.create import create_snapshot
        create_snapshot(home)
        """,
        status=1,
    )
    assert "lost-rows" in names(outcome["newly_failed"])
    assert sorted(stored(healthy)) == sorted([*before, "Good morning.", "Nice day, is it not?"])


@pytest.mark.slow
def test_a_deleted_workspace_comes_back_with_the_users_own_text(healthy, guard):
    standing = healthy.workspace("main") / "MEMORY.md"
    standing.write_text(f"# My own notes\n\n{standing.read_text()}")
    assert guard("shutil.rmtree(home.workspace('main'))", status=1)["rolled_back"]
    assert "# My own notes" in standing.read_text()
    assert "British English" in standing.read_text()


@pytest.mark.slow
def test_broken_code_is_noticed_and_its_newer_store_is_rolled_back(healthy, guard, tmp_path, monkeypatch):
    installed = tmp_path / "site" / "trident"
    monkeypatch.setenv("PYTHONPATH", str(installed.parent))
    healthy.settings_file.write_text(f"[guard]\nrollback_command = 'rm -r {installed}'")
    outcome = guard(
        f"""
        memory.remember({LATER!r})
        with transaction(home) as db:
            db.execute("INSERT INTO migrations VALUES (99)")
        package = pathlib.Path({str(installed)!r})
        package.mkdir(parents=True)
        (package / "__init__.py").write_text("raise ImportError('a bad release')")
        """,
        status=1,
    )
    assert (names(outcome["newly_failed"]), outcome["rolled_back"]) == (["trident"], True)
    assert LATER in current_texts(healthy)


@pytest.mark.slow
def test_a_check_that_is_not_of_the_data_is_named_and_leaves_memory_alone(healthy, guard):
    outcome = guard(
        """
        prompt = home.workspace("main") / "memory/layer0/AGENT-PROMPT.md"
        prompt.write_text("Keep everything.")
        """,
        status=2,
    )
    assert (names(outcome["still_failing"]), outcome["rolled_back"]) == (["prompt"], False)
    assert guard("sys.exit(7)", status=1)["newly_failed"] == []  # it failed before, so it is not new


@pytest.mark.slow
def test_a_sound_upgrade_is_left_as_it_is(healthy, guard):
    outcome = guard(f"memory.remember({LATER!r})", status=0)
    assert (outcome["newly_failed"], outcome["rolled_back"]) == ([], False)
    assert [snapshot.name for snapshot in list_snapshots(healthy)] == ["pre-update", ""]


def test_without_a_snapshot_the_command_is_not_run(healthy, cli, tmp_path):
    assert "no command" in cli("guard", "--", "no-such-upgrade", status=2).stderr
    healthy.database.write_bytes(b"rubbish" * 5000)
    assert "snapshot restore" in cli("guard", "--", "touch", tmp_path / "ran", status=2).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_an_emptied_home_is_not_taken_for_a_healthy_one(healthy, guard):
    outcome = guard("shutil.rmtree(home.path)", status=2)
    assert (names(outcome["still_failing"]), outcome["rolled_back"]) == (["store", "trial-restore"], False)
