import json
from dataclasses import replace

import pytest

from tests.support.snapshots import (
    contents,
    current_texts,
    found,
    places_holding,
    remember,
    replace_with_empty_store,
    take_in,
)
from tests.support.stored import current_memories, keep
from trident.errors import NotFoundError, TridentError
from trident.index import update
from trident.lifecycle import manage
from trident.lifecycle.writes import acknowledged
from trident.markdown.render import render
from trident.snapshots import cache, history, journal
from trident.snapshots import restore as restoring
from trident.snapshots.create import create_snapshot
from trident.snapshots.diff import diff
from trident.snapshots.restore import restore, trial_restore
from trident.store import database, migrations


def forget(home, memory):
    with acknowledged(home) as db:
        manage.forget(db, memory)


def test_a_restore_goes_back_and_can_be_undone(home, clock, transcript, cli):
    take_in(home, transcript("We decided to use PostgreSQL for billing."))
    tea, hidden, city = (remember(home, text) for text in ("I like tea", "I own a kayak", "I live in Porto"))
    forget(home, hidden)
    render(home)
    standing = home.workspace("main") / "MEMORY.md"
    standing.write_text("My own line.\n" + standing.read_text())
    take_in(home)
    create_snapshot(home, "March")
    then = contents(home)

    clock.advance(days=1)
    forget(home, tea)
    remember(home, "I play the oboe")
    with acknowledged(home) as db:
        manage.edit(db, city, "I live in Braga", "owner")
    render(home)
    standing.write_text(standing.read_text().replace("My own line.", "My newer line."))
    changes = json.loads(cli("snapshot", "diff", "march", "--json").stdout)
    assert [[entry["text"] for entry in changes[kind]] for kind in ("added", "changed", "forgotten")] == [
        ["I play the oboe"],
        ["I live in Braga"],
        ["I like tea"],
    ]

    restore(home, "2026-03-10")
    assert contents(home) == then
    assert "I play the oboe" not in found(home, "oboe") and "I own a kayak" not in found(home, "kayak")
    assert "I like tea" in found(home, "tea")
    text = standing.read_text()
    assert "My newer line." in text and "I like tea" in text and "oboe" not in text
    [beside] = standing.parent.glob("MEMORY.md.snapshot-*")
    assert "My own line." in beside.read_text()
    assert diff(home).describe().endswith("0 added, 0 changed, 0 forgotten.")

    [saved] = [entry for entry in json.loads(cli("snapshot", "list", "--json").stdout) if entry["before_restore"]]
    restore(home, saved["id"][:6])
    assert {"I play the oboe", "I live in Braga"} <= current_texts(home)


def overwrite_data(home):
    size = home.database.stat().st_size
    with home.database.open("r+b") as file:
        file.seek(16384)
        file.write(b"\xff" * (size - 16384))


def delete(home):
    home.database.unlink()
    with pytest.raises(TridentError, match="is gone"):
        remember(home, "I am not stored in an empty database")


@pytest.mark.parametrize("damage", [overwrite_data, delete, replace_with_empty_store])
def test_no_acknowledged_write_is_lost_with_the_database(home, damage):
    tea = remember(home, "I like tea")
    create_snapshot(home)
    with journal.journal_path(home).open("ab") as file:
        file.write(b'\n{"memories": [{"torn')
    oboe = remember(home, "I play the oboe")
    forget(home, tea)
    with acknowledged(home) as db:
        manage.share(db, oboe, "coach")
        manage.set_pinned(db, oboe, True)
    before = contents(home)
    damage(home)

    assert restore(home).counts["replayed_writes"] == 2
    assert all(contents(home)[table] == before[table] for table in ("memories", "memory_states", "shares"))
    assert found(home, "oboe or tea") == ["I play the oboe"]


def test_a_forget_outlives_a_repair_that_reads_its_transcript_again(home, transcript):
    remember(home, "I like tea")
    create_snapshot(home)
    chat = transcript("Remember that my daughter is allergic to peanuts.")
    take_in(home, chat)
    forget(home, next(memory for text, memory in current_memories(home).items() if "peanuts" in text))
    home.database.unlink()
    restore(home)
    take_in(home, chat)
    assert current_texts(home) == {"I like tea"}
    assert not any("peanuts" in text for text in found(home, "allergic to peanuts"))


def test_the_journal_alone_brings_back_writes_before_any_snapshot(home):
    with pytest.raises(NotFoundError, match="no snapshot yet"):
        restore(home)
    remember(home, "I like tea")
    home.database.write_bytes(b"not a database")
    restore(home)
    assert current_texts(home) == {"I like tea"}
    assert [path.read_bytes() for path in home.path.glob("damaged/*/memory.duckdb")] == [b"not a database"]


def test_a_killed_repair_is_finished_by_running_it_again(home, monkeypatch):
    remember(home, "I like tea")
    create_snapshot(home)
    remember(home, "I play the oboe")
    home.database.unlink()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(restoring, "_derive_layers", lambda home: 1 / 0)
        restore(home)
    restore(home)
    assert current_texts(home) == {"I like tea", "I play the oboe"}


def test_a_killed_rollback_still_rolls_back_when_it_is_run_again(home, monkeypatch):
    remember(home, "I like tea")
    create_snapshot(home, "before")
    remember(home, "I play the oboe")
    create_snapshot(home)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(restoring, "_derive_layers", lambda home: 1 / 0)
        restore(home, "before")
    restore(home, "before")
    assert current_texts(home) == {"I like tea"}


def test_a_damaged_snapshot_is_refused_and_the_next_one_mends_it(home):
    remember(home, "I like tea")
    create_snapshot(home)
    listing = cache.read_listing(home, history.latest(home).checksum)
    stored = cache.path_of(home, listing["tables/memories/2026-03-10.000000.parquet"])
    stored.chmod(0o600)
    stored.write_bytes(stored.read_bytes()[:-1])
    with pytest.raises(cache.DamagedSnapshotError, match="checksum"):
        restore(home)
    assert current_texts(home) == {"I like tea"}
    create_snapshot(home)
    assert trial_restore(home).counts["memories"] == 1


def test_an_older_format_is_migrated_and_a_newer_one_refused(home, tmp_path, monkeypatch):
    remember(home, "I like tea")
    create_snapshot(home)
    snapshot = history.latest(home)
    newer = replace(snapshot, id="ffffffff", format=snapshot.format + 1)
    history.save(home, {newer: history.lock_of(home, snapshot)})
    with pytest.raises(TridentError, match="Upgrade Trident"):
        restore(home, "ffff")

    (tmp_path / "step").mkdir()
    (tmp_path / "step" / "1.sql").write_text("CREATE TABLE lengths AS SELECT length(text) AS n FROM memories")
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, tmp_path / "step"])
    for module in (database, migrations):
        monkeypatch.setattr(module, "FORMAT_VERSION", snapshot.format + 1)
    monkeypatch.setattr(migrations.migrate, "__defaults__", (snapshot.format + 1,))
    home.database.unlink()
    restore(home)
    assert contents(home)["lengths"] == [{"n": 10}]


def test_a_restore_compares_only_what_differs_and_leaves_the_index_as_a_rebuild_would(home, transcript, monkeypatch):
    untouched = transcript("The heron census is on Friday", "Bring the long lens", name="birds")
    chat = transcript("Remember that my daughter is allergic to peanuts.", "Remember that I work at Acme.", "Thanks")
    take_in(home, untouched, chat)
    shared = remember(home, "I like tea")
    create_snapshot(home, "before")
    forget(home, next(memory for text, memory in current_memories(home).items() if "peanuts" in text))
    with acknowledged(home) as db:
        manage.share(db, shared, "coach")
    earlier = {"session": "chat", "time": "2026-03-10T08:00:00Z", "text": "Good morning"}
    take_in(home, transcript(earlier, "Remember that I now work at Birch.", name="later"))

    compared, load = set(), update.load_batch
    with monkeypatch.context() as patch:
        patch.setattr(update, "load_batch", lambda db, ids: compared.update(*ids.values()) or load(db, ids))
        restore(home, "before")
    birds = {row["id"] for row in contents(home)["messages"] if row["session"] == "birds"}
    assert len(birds) == 2 and compared.isdisjoint(birds)
    held = update.indexed_ids(home)
    assert not +update.rebuild_index(home).counts
    assert update.indexed_ids(home) == held


def test_going_back_to_before_an_agents_first_memory_clears_its_markdown(home):
    remember(home, "I like tea")
    create_snapshot(home, "before")
    keep(home, "I work at Brantoxa", agent="the.coach")
    render(home)
    assert places_holding(home.workspace("the.coach"), "Brantoxa")
    restore(home, "before")
    assert places_holding(home.workspace("the.coach"), "Brantoxa") == []
