import gzip
import shutil

import pytest

from tests.support.snapshots import places_holding, take_in
from tests.support.stored import keep
from trident.erasure.erase import erase
from trident.erasure.plan import plan_erasure
from trident.snapshots.create import create_snapshot
from trident.snapshots.restore import restore


@pytest.fixture
def doctor(home):
    """A memory in a home that was restored after damage, with a hand edit that no sync had taken in."""
    memory = keep(home, "My doctor is Quorvath Zelnik", "decision", topic="zelnik")
    keep(home, "I like tea")
    take_in(home)
    create_snapshot(home)
    standing = home.workspace("main") / "MEMORY.md"
    standing.write_text(standing.read_text().replace("I like tea", "I like oolong"))
    home.database.write_bytes(b"not a database, but it names Quorvath Zelnik")
    restore(home)
    return memory


@pytest.mark.parametrize("by_id", [False, True])
def test_hand_edits_in_the_damaged_folder_outlive_an_erasure(home, doctor, by_id):
    [database] = home.path.glob("damaged/*/memory.duckdb")
    [copy] = home.path.glob("damaged/**/MEMORY.md.gz")
    plan = plan_erasure(home, memory_id=doctor.id) if by_id else plan_erasure(home, matching="Zelnik")
    assert plan.out_of_reach == []
    assert str(copy) in plan.files
    report = erase(home, plan)

    assert not report.problems
    assert places_holding(home.path / "damaged", "Zelnik") == []
    assert b"I like oolong" in gzip.decompress(copy.read_bytes())
    assert not database.exists()
    assert f"{database} goes whole" in plan.describe()
    assert any(f"{database} goes whole" in notice for notice in report.notices)


def test_a_copy_that_cannot_be_searched_goes_whole(home):
    keep(home, "My doctor is Zelnik")
    folder = home.path / "damaged" / "20260310-120000"
    folder.mkdir(parents=True)
    (folder / "wide.md.gz").write_bytes(gzip.compress("Zelnik".encode("utf-16")))
    (folder / "cut.md.gz").write_bytes(gzip.compress(b"Zelnik")[:-6])
    plan = plan_erasure(home, matching="Zelnik")
    assert len(plan.deleted_files) == 2
    erase(home, plan)
    assert not folder.parent.exists()


def test_a_note_whose_folder_is_gone_is_not_out_of_reach(configure, tmp_path):
    (tmp_path / "old" / "memory").mkdir(parents=True)
    (tmp_path / "old" / "memory" / "zelnik.md").write_text("My doctor is Zelnik.\n")
    take_in(configure(f"workspace = '{tmp_path / 'old'}'"))
    home = configure("")
    assert len(plan_erasure(home, matching="Zelnik").out_of_reach) == 2
    shutil.rmtree(tmp_path / "old")
    assert plan_erasure(home, matching="Zelnik").out_of_reach == []
