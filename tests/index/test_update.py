import shutil
import subprocess
import sys
from datetime import timedelta

import pytest

from tests.support.indexed import OWNER, found, hits
from tests.support.stored import keep, say
from trident.index import update, upkeep
from trident.index.state import read_state
from trident.index.table import DamagedIndexError, close_tables, open_table
from trident.index.update import has_work, indexed_ids, maintain_index, rebuild_index, update_index
from trident.recall import corpus
from trident.recall.search import neighbours
from trident.stages import Runner
from trident.store.database import transaction
from trident.store.memories import set_state

TEXTS = ["The ferry leaves at nine.", "Tickets are in the drawer.", "Bring a raincoat.", "The dog stays with Rui."]


def files_of(home):
    return [path for path in home.index.rglob("*") if path.is_file()]


def test_a_second_update_and_a_change_of_state_embed_nothing(home):
    say(home, *TEXTS)
    memory = keep(home, "I get seasick")
    assert has_work(home)
    assert update_index(home).counts["embedded"] == 5
    assert not has_work(home)
    before = {path: path.stat().st_mtime_ns for path in files_of(home)}
    update_index(home)
    assert {path: path.stat().st_mtime_ns for path in files_of(home)} == before
    with transaction(home) as db:
        set_state(db, [memory.id], pinned=True)
    assert +update_index(home).counts == {"indexed": 1}
    [hit] = hits(home, "seasick", scope="memories")
    assert hit.item.pinned


def test_an_acknowledged_write_does_not_wait_for_the_backlog(home):
    say(home, *TEXTS)
    memory = keep(home, "I get seasick")
    update_index(home, only={"memory": [memory.id]})
    assert indexed_ids(home) == {memory.id}
    assert update_index(home).counts["embedded"] == 4


def test_a_slow_update_does_not_undo_a_forget(home):
    [message] = say(home, "The safe opens with 4471")
    memory = keep(home, message["text"], said_in=message)
    seen = []

    class ForgetsMeanwhile(Runner):
        def map(self, compute, batches):
            for batch in batches:
                if batch.texts:
                    with transaction(home) as db:
                        set_state(db, [memory.id], status="forgotten")
                    update_index(home, only=db.changed)
                yield compute(batch)

        def progress(self, stage, done, total):
            seen.extend(hits(home, "safe"))

    update_index(home, ForgetsMeanwhile())
    assert seen == []


def test_batches_order_and_rebuilds_do_not_change_a_score(home, monkeypatch):
    """The earlier turns arrive last, so the later ones have to be renumbered."""
    monkeypatch.setattr(update, "BATCH_ITEMS", 1)
    say(home, *TEXTS[2:], start=home.now() + timedelta(hours=1))
    update_index(home)
    say(home, *TEXTS[:2])
    update_index(home)
    first = hits(home, "when is the boat?")
    around = neighbours(home, OWNER, [hit.item for hit in first])
    assert {hit.item.text: getattr(around[hit.item.id][1], "text", None) for hit in first} == dict(
        zip(TEXTS, [*TEXTS[1:], None], strict=True)
    )
    monkeypatch.undo()
    assert rebuild_index(home).counts["embedded"] == 0
    assert hits(home, "when is the boat?") == first
    shutil.rmtree(home.index)
    assert has_work(home)
    update_index(home)
    assert hits(home, "when is the boat?") == first


def test_a_rebuild_leaves_no_byte_of_what_left_the_store(home):
    rows = say(home, "qzxjvkwpt", *TEXTS) + say(home, "qzxjvkwpt in a log", "another log", role="tool")
    update_index(home)
    assert any(b"qzxjvkwpt" in path.read_bytes() for path in files_of(home))
    with transaction(home) as db:
        db.execute("DELETE FROM messages WHERE id = ?", [rows[0]["id"]])
        db.execute("UPDATE messages SET text = 'a log' WHERE id = ?", [rows[-2]["id"]])
    rebuild_index(home)
    assert not any(b"qzxjvkwpt" in path.read_bytes() for path in files_of(home))
    assert indexed_ids(home) == {row["id"] for row in rows[1:]}


@pytest.mark.parametrize("part", ["data/*", "_indices/*/*", "_versions/*.manifest"])
@pytest.mark.parametrize("harm", ["garble", "delete"])
def test_damage_is_noticed_and_repaired(home, part, harm):
    say(home, *TEXTS)
    update_index(home)
    maintain_index(home)
    for path in home.index.glob(f"*/*/{part}"):
        path.write_bytes(b"?" * path.stat().st_size) if harm == "garble" else path.unlink()
    assert has_work(home)
    assert "damaged" in update_index(home).notices[0]
    assert found(home, "ferry")[0] == TEXTS[0]
    assert not has_work(home)


def test_altered_text_is_noticed_although_it_can_still_be_read(home):
    say(home, "The code is qzxjvkwpt")
    update_index(home)
    for path in home.index.glob("*/*/data/*"):
        path.write_bytes(path.read_bytes().replace(b"qzxjvkwpt", b"qzxjvkwpX"))
    assert found(home, "code") == ["The code is qzxjvkwpt"]


def test_a_search_of_a_damaged_index_names_the_remedy_and_a_write_repairs_it(home):
    say(home, *TEXTS)
    update_index(home)
    shutil.rmtree(next(home.index.glob("*/*/data")))
    close_tables()
    with pytest.raises(DamagedIndexError, match="trident sync"):
        hits(home, "ferry")
    memory = keep(home, "I get seasick")
    update_index(home, only={"memory": [memory.id]})
    assert [hit.item.id for hit in hits(home, "seasick")] == [memory.id]
    assert len(found(home, "ferry")) == 5


def test_a_copied_home_is_checked_and_not_embedded_again(home):
    say(home, *TEXTS)
    update_index(home)
    for path in files_of(home):
        path.touch()
    assert update_index(home).counts["embedded"] == 0
    assert not has_work(home)


def test_many_small_writes_leave_few_files(home, monkeypatch):
    monkeypatch.setattr(upkeep, "KEEP_VERSIONS_FOR", timedelta(milliseconds=1))
    monkeypatch.setattr(update, "MAX_LOOSE_WRITES", 8)
    for n in range(30):
        update_index(home, only={"memory": [keep(home, f"Locker {n} is taken").id]})
    assert len(list(home.index.glob("*/*/data/*"))) <= 12
    assert len(hits(home, "locker", limit=50)) == 30


def test_a_grown_index_gets_a_vector_index_and_still_filters_first(home, monkeypatch):
    monkeypatch.setattr(upkeep, "VECTOR_INDEX_FROM_ROWS", 100)
    monkeypatch.setattr(upkeep, "ROWS_PER_PARTITION", 10)
    monkeypatch.setattr(corpus, "WHOLE_UP_TO_ROWS", 0)
    say(home, *(f"{TEXTS[n % 4]} ({n % 40})" for n in range(200)))
    say(home, "output", role="tool")
    keep(home, "My beagle is overweight")
    assert found(home, "dog", scope="memories") == ["My beagle is overweight"]
    assert open_table(home, read_state(home)).index_stats("vector_idx").num_unindexed_rows == 0
    keep(home, "The violin needs new strings")
    assert found(home, "musical instrument")[0] == "The violin needs new strings"


def test_upkeep_joins_the_segments_that_compactions_add_to_the_vector_index(home, monkeypatch):
    monkeypatch.setattr(upkeep, "VECTOR_INDEX_FROM_ROWS", 100)
    monkeypatch.setattr(upkeep, "ROWS_PER_PARTITION", 100)
    monkeypatch.setattr(update, "MAX_LOOSE_WRITES", 1)
    monkeypatch.setattr(corpus, "WHOLE_UP_TO_ROWS", 0)
    say(home, *(f"{TEXTS[n % 4]} ({n % 40})" for n in range(120)))
    update_index(home)
    for text in ("My beagle is overweight", "Locker 1 is taken", "Locker 2 is taken"):
        update_index(home, only={"memory": [keep(home, text).id]})
    table = open_table(home, read_state(home))
    assert table.index_stats(upkeep.VECTOR_INDEX).num_indices > upkeep.MAX_SEGMENTS
    maintain_index(home)
    assert table.index_stats(upkeep.VECTOR_INDEX).num_indices == 1
    assert found(home, "dog", scope="memories")[0] == "My beagle is overweight"


def test_search_sees_another_process_write_and_loads_no_heavy_library(home):
    say(home, *TEXTS)
    assert len(found(home, "ferry")) == 4
    keep(home, "I get seasick")
    script = """
import sys
from trident.audience import Caller
from trident.home import Home
from trident.recall.search import Query, search
assert search(Home.open(), Caller(), Query("ferry")).hits
assert not {"duckdb", "litellm", "prefect", "pandera"} & set(sys.modules)
from trident.index.update import update_index
update_index(Home.open())
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert hits(home, "seasick")[0].item.text == "I get seasick"
