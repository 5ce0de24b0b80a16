import gzip
import os
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support.snapshots import places_holding, remember, replace_with_empty_store, take_in
from trident.errors import TridentError
from trident.markdown.render import render
from trident.snapshots import cache, history, tables
from trident.snapshots.create import create_snapshot, has_work
from trident.snapshots.history import list_snapshots
from trident.store.changes import announce
from trident.store.database import reading, transaction


def listing_of(home):
    return cache.read_listing(home, list_snapshots(home)[0].checksum)


def test_a_snapshot_is_taken_only_when_something_changed(home, clock, transcript):
    take_in(home, transcript("I prefer green tea to coffee."))
    assert has_work(home)
    assert create_snapshot(home).counts["snapshots"] == 1
    with transaction(home) as db:
        announce(db, "message", ["only-in-the-queue"], only="index")
    assert not has_work(home)
    assert create_snapshot(home).counts["snapshots"] == 0

    (home.workspace("main") / "HEARTBEAT.md").write_text("Water the plants.\n")
    assert has_work(home)
    assert not has_work(home, once_a_day=True)
    assert create_snapshot(home, once_a_day=True).counts["snapshots"] == 0
    before = listing_of(home)
    clock.advance(days=1)
    take_in(home, transcript("The office is in Porto.", name="later", start=clock() + timedelta(days=9)))
    assert create_snapshot(home, once_a_day=True).counts["snapshots"] == 1
    old_rows = "tables/messages/2026-03-10.000000.parquet"
    assert listing_of(home)[old_rows] == before[old_rows]


def test_private_files_and_secrets_stay_out_and_git_holds_only_pointers(home, configure, tmp_path, monkeypatch):
    workspace = tmp_path / "workspace"
    (workspace / "memory").mkdir(parents=True)
    for name in ("SOUL.md", "USER.md", ".env", "memory/server.key", "memory/diary.md"):
        (workspace / name).write_text("private-marker")
    (workspace / "memory" / "notes.md").write_text("Feed the axolotl.\nexport SERVICE_TOKEN=q8Zr4Lm2Xv9Tb7Kd1Wn5\n")
    (workspace / "memory" / "wide.md").write_text("export TOKEN=q8Zr4Lm2Xv9Tb7Kd1Wn5", encoding="utf-16")
    secrets = "# old key: comment-marker\n[llm]\napi_key = 'key-marker'\n"
    home = configure(f"workspace = '{workspace}'\n{secrets}[sources]\nexclude = ['diary.md']\n")
    # Any of these would break the commit if git read them.
    (tmp_path / "gitconfig").write_text("[commit]\ngpgsign = true\n[core]\nhooksPath = /nowhere\nbare = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    remember(home, "Call me Sam")
    render(home)
    create_snapshot(home)

    for secret in ("private-marker", "comment-marker", "key-marker", "q8Zr4Lm2Xv9Tb7Kd1Wn5"):
        assert not places_holding(home.snapshots, secret)
    assert b"Call me Sam" in gzip.decompress(cache.read(home, listing_of(home)["markdown/main/workspace/MEMORY.md.gz"]))
    assert not any("wide" in path for path in listing_of(home))
    places = places_holding(home.path, "axolotl")
    assert places and "git objects" not in places


def test_the_stage_in_dvc_yaml_makes_the_same_export(home, monkeypatch):
    remember(home, "Call me Sam")
    create_snapshot(home)
    for path in (home.snapshots / "export" / "tables").rglob("*.parquet"):
        path.unlink()
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(home.snapshots / "local" / "dvc"))
    subprocess.run([sys.executable, "-m", "dvc", "repro"], cwd=home.snapshots, check=True)
    assert list_snapshots(home)[0].checksum in (home.snapshots / "dvc.lock").read_text()
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=home.snapshots) == b""


def test_an_emptied_store_does_not_replace_the_last_good_snapshot(home):
    remember(home, "Call me Sam")
    create_snapshot(home)
    replace_with_empty_store(home)
    assert "may have been lost" in create_snapshot(home).problems[0]
    assert [(snapshot.name, snapshot.memories) for snapshot in list_snapshots(home)] == [("before-loss", 1)]


@pytest.fixture
def readings(home):
    """A table that the export has never heard of, with 30 rows a day for 200 days."""
    with transaction(home) as db:
        db.execute(
            "CREATE TABLE readings AS SELECT range AS n, 'x' AS label, "
            "TIMESTAMPTZ '2026-01-01' + to_days((range // 30)::INT) AS ingested_at FROM range(6000)"
        )

    def partitions():
        with reading(home) as db:
            return {part for part in tables.partitions(db) if part.table == "readings"}

    return partitions


def test_partitions_hold_every_row_once_and_old_days_share_a_file(home, readings):
    parts = readings()
    with reading(home) as db:
        numbers = [n for part in parts for n in tables.read_partition(db, part)["n"].to_pylist()]
    assert sorted(numbers) == list(range(6000))
    paths = {part.path for part in parts}
    assert {"tables/readings/2026-03.000000.parquet", "tables/readings/2026-04-01.000000.parquet"} <= paths


def test_an_update_changes_its_own_partition_alone(home, readings):
    before = readings()
    with transaction(home) as db:
        db.execute("UPDATE readings SET label = 'y' WHERE n = 5000")
    assert [part.path for part in readings() - before] == ["tables/readings/2026-06-16.000001.parquet"]


@pytest.mark.parametrize("name", ["latest", " Latest ", "HEAD"])
def test_a_word_for_the_newest_snapshot_is_no_name(home, name):
    remember(home, "I like tea")
    with pytest.raises(TridentError, match="Choose another name"):
        create_snapshot(home, name)
    assert list_snapshots(home) == []


def test_no_name_takes_the_place_of_the_newest_snapshot(home):
    remember(home, "I like tea")
    create_snapshot(home)
    [first] = list_snapshots(home)
    history.save(home, {replace(first, name="latest"): history.lock_of(home, first)})
    remember(home, "I play the oboe")
    create_snapshot(home)
    newest = list_snapshots(home)[0]
    assert [history.find_snapshot(home, revision) for revision in (None, "latest")] == [newest, newest]
