import shutil

import pytest

from tests.support.stored import current_memories, keep, keep_all, memory_of
from trident.markdown.render import has_work, render

RULES = ["No emoji", "Metric units", "Tea, not coffee", "Short answers", "Meetings after ten"]


@pytest.fixture
def old(configure, tmp_path, clock):
    home = configure(f"workspace = '{tmp_path / 'old'}'")
    keep_all(home, [memory_of(home, text) for text in RULES])
    keep(home, "Ana is my sister", "fact")
    render(home)
    clock.advance(minutes=5)
    return tmp_path / "old"


def delete_lines(path, *words):
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if not any(word in line for word in words)))


def test_a_workspace_that_is_a_file_is_named_and_can_be_given_up(configure, tmp_path):
    (tmp_path / "afile").write_text("Mine")
    home = configure(f"workspace = '{tmp_path / 'afile'}'")
    keep(home, "No emoji")
    problems = render(home).problems

    home = configure("")
    assert not render(home).problems
    assert "No emoji" in (home.workspace("main") / "MEMORY.md").read_text()
    assert not has_work(home)
    assert (tmp_path / "afile").read_text() == "Mine"
    [problem] = problems
    assert "afile is a file" in problem and "`workspace`" in problem


def test_a_moved_workspace_is_no_damage_and_brings_its_edits(configure, old, tmp_path):
    standing = old / "MEMORY.md"
    standing.write_text(
        standing.read_text().replace("Metric", "Imperial").replace("- 2026", "- Call me Sam\n- 2026", 1)
    )
    delete_lines(standing, "Short answers")
    home = configure(f"workspace = '{old.rename(tmp_path / 'new')}'")
    report = render(home)
    assert report.notices == report.problems == []
    kept = {*RULES, "Ana is my sister"} - {"Metric units", "Short answers"}
    assert set(current_memories(home)) == kept | {"Imperial units", "Call me Sam"}
    assert not old.exists() and not has_work(home)


def test_a_block_that_was_damaged_before_the_move_is_still_reported(configure, old, tmp_path):
    delete_lines(old / "MEMORY.md", *RULES[:4])
    [notice] = render(configure(f"workspace = '{old.rename(tmp_path / 'new')}'")).notices
    assert "4 entries vanished" in notice


def test_another_workspace_in_place_of_a_deleted_one_is_no_damage(configure, old, tmp_path):
    shutil.rmtree(old)
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / "MEMORY.md").write_text("Mine\n")
    assert not render(configure(f"workspace = '{tmp_path / 'new'}'")).notices
    assert all(words in (tmp_path / "new" / "MEMORY.md").read_text() for words in ("Mine", *RULES))
