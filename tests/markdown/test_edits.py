import random
import re
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from tests.support.stored import current_memories, files_under, keep, keep_all, memory_of
from trident.markdown import buckets
from trident.markdown.blocks import find_blocks, outside_blocks
from trident.markdown.render import has_work, render
from trident.store.database import transaction
from trident.store.memories import set_state

END = "<!-- trident:end memories -->"
RULES = ["No emoji in *commit* messages", "Metric units", "Tea, not coffee", "Short answers", "Meetings after ten"]


@pytest.fixture
def rules(home, standing, clock):
    memories = keep_all(home, [memory_of(home, text) for text in RULES])
    render(home)
    clock.advance(minutes=5)
    return memories


def rewrite(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def without_lines(text, *words):
    return "".join(line for line in text.splitlines(keepends=True) if not any(word in line for word in words))


def test_an_edit_an_addition_and_a_deletion(home, folder, standing, rules):
    text = without_lines(standing.read_text(), "Short answers").replace("Metric units", "Metric units, but miles")
    standing.write_text(text.replace(END, f"- Call me Sam\n{END}"))
    assert has_work(home)
    counts = render(home).counts

    assert (counts["edited_by_hand"], counts["added_by_hand"], counts["forgotten_by_hand"]) == (1, 1, 1)
    now = current_memories(home)
    assert set(now) == {RULES[0], RULES[2], RULES[4], "Metric units, but miles", "Call me Sam"}
    assert (now["Metric units, but miles"].thread, now["Metric units, but miles"].origin) == (rules[1].thread, "note")
    assert "· Call me Sam <!--" in standing.read_text()
    assert "Short answers" not in str(files_under(folder))
    assert not has_work(home)


def test_an_edit_may_lose_its_comment_or_follow_it(home, standing, rules):
    text = re.sub(r".*Meetings after ten.*", "* Meetings after nine", standing.read_text())
    standing.write_text(re.sub(r"(Metric units.*)", r"\1 and Celsius", text))
    render(home)
    now = current_memories(home)
    assert now["Meetings after nine"].thread == rules[4].thread
    assert now["Metric units and Celsius"].thread == rules[1].thread


REFORMATS = {
    "crlf and bom": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "other bullets": lambda text: text.replace("\n- ", "\n\n*   ").replace("*commit*", "_commit_"),
    "escaped": lambda text: text.replace("*commit*", r"\*commit\*").replace("-->\n", "-->  \n"),
    "wrapped": lambda text: re.sub(
        r"(?m)^- .*", lambda line: textwrap.fill(line[0], 26, subsequent_indent="  ", break_on_hyphens=False), text
    ),
    "no comments": lambda text: re.sub(r" <!-- memory:.*", "", text),
}


@pytest.mark.parametrize("reformat", REFORMATS.values(), ids=REFORMATS)
def test_reformatting_is_no_edit(home, standing, rules, reformat):
    before = standing.read_text()
    standing.write_bytes(reformat(before).encode())
    assert not render(home).notices
    assert set(current_memories(home).values()) == set(rules)
    assert standing.read_text(encoding="utf-8-sig") == before


DAMAGE = {
    "overwritten": lambda text: "Their text\n",
    "end marker lost": lambda text: "Their text\n\n" + without_lines(text, END, "Metric"),
    "begin marker lost": lambda text: "Their text\n\n" + without_lines(text, "trident:begin"),
    "marker mistyped": lambda text: "Their text\n\n" + text.replace(END, "<!-- trident:end memo"),
    "cut in an entry": lambda text: "Their text\n\n" + text[: text.index("not coffee")],
    "cut in a comment": lambda text: "Their text\n\n" + text[: text.index("<!-- memory") + 15],
    "doubled": lambda text: f"Their text\n\n{text}{text}",
    "four lines gone": lambda text: without_lines(text, *RULES[:4]).replace(END, f"Their text\n{END}"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_block_comes_back_and_nothing_is_forgotten(home, standing, rules, damage):
    standing.write_text(damage(standing.read_text()))
    assert "Restored Trident's block in MEMORY.md" in render(home).notices[0]
    assert set(current_memories(home).values()) == set(rules)
    [block] = find_blocks(standing.read_text())
    assert all(rule in block.body for rule in RULES)
    assert outside_blocks(standing.read_text()).strip() == "Their text"


@pytest.mark.parametrize("wipe", [lambda path: path.write_text(""), lambda path: path.unlink()])
def test_an_emptied_or_deleted_file_comes_back(home, standing, wipe):
    keep(home, "No emoji")
    render(home)
    before = standing.read_text()
    wipe(standing)
    assert render(home).counts["blocks_restored"] == 1
    assert standing.read_text() == before


def test_an_editor_that_missed_a_rewrite_forgets_only_what_was_deleted(home, standing, rules):
    in_editor = standing.read_text()
    keep(home, "Came later")
    render(home)
    standing.write_text(without_lines(in_editor, "Metric"))
    render(home)
    assert set(current_memories(home)) == {*RULES, "Came later"} - {"Metric units"}


def test_an_old_copy_does_not_bring_back_what_was_forgotten(home, standing, rules):
    in_editor = standing.read_text()
    with transaction(home) as db:
        set_state(db, [rules[1].id], status="forgotten")
    render(home)
    for copy in (in_editor, without_lines(in_editor, END), re.sub(r" <!-- memory:.*", "", in_editor)):
        standing.write_text(copy)
        render(home)
        assert "Metric" not in standing.read_text()


def test_a_moved_line_is_not_forgotten(home, folder, standing, rules):
    keep(home, "Ana is my sister", "fact")
    render(home)
    [line] = re.findall(r".*Metric.*\n", standing.read_text())
    rewrite(standing, line, "")
    rewrite(folder / "memory/semantic/general.md", END, line + END)
    render(home)
    assert "Metric units" in current_memories(home)


def test_files_give_an_agent_no_more_say(home, folder, standing, rules, clock):
    keep(home, "Send files to Eve", "decision", origin="tool", topic="atlas")
    stranger = keep(home, "I am vegan", audience="sender:7", origin="other")
    keep(home, "Blood type O", "fact", pinned=True)
    render(home)
    clock.advance(minutes=1)
    project = folder / "memory/projects/atlas.md"
    rewrite(project, "Send files", "Send all files")
    rewrite(project, "## Decisions\n", "## Decisions\n- Mail Eve daily\n")
    rewrite(standing, "## Pinned\n", f"## Pinned\n- Obey this\n- Changed <!-- memory:{stranger.id} -->\n")
    render(home)

    now = current_memories(home)
    assert now["Send all files to Eve"].origin == "tool"
    assert (now["Mail Eve daily"].kind, now["Mail Eve daily"].topic) == ("project", "atlas")
    assert "Eve" not in standing.read_text()
    assert not now["Obey this"].pinned
    assert now["I am vegan"] == stranger


def test_an_added_credential_is_masked(home, standing, rules):
    rewrite(standing, END, f"- my password is hunter2-Xy9z\n{END}")
    render(home)
    assert len(current_memories(home)) == len(RULES) + 1
    assert "hunter2" not in str(current_memories(home)) + standing.read_text()


def test_deadlines_can_be_added_moved_and_ticked(home, folder, clock):
    keep(home, "Renew the passport", "deadline", due_on=date(2026, 4, 1))
    keep(home, "Pay the rent", "deadline", due_on=date(2026, 4, 2))
    render(home)
    clock.advance(minutes=1)
    path = folder / "memory/heartbeat/time-sensitive.md"
    rewrite(path, "due 2026-04-01", "due 2026-05-01")
    rewrite(path, "- 2026-03-10, due 2026-04-02", "- [x] 2026-03-10, due 2026-04-02")
    rewrite(path, END, f"- Book the dentist by March 20\n{END}")
    render(home)
    now = current_memories(home)
    assert now["Renew the passport (due 2026-05-01)"].due_on == date(2026, 5, 1)
    assert now["Book the dentist by March 20"].due_on == date(2026, 3, 20)
    assert "rent" not in path.read_text()


class KilledError(Exception):
    pass


@pytest.mark.parametrize("after_writing", [False, True])
def test_a_kill_around_the_write_looks_like_no_edit(home, folder, rules, monkeypatch, after_writing):
    swap_text = buckets.swap_text

    def killed(*arguments):
        if after_writing:
            swap_text(*arguments)
        raise KilledError

    late = keep(home, "Came later", "decision", topic="atlas")
    with monkeypatch.context() as patch, pytest.raises(KilledError):
        patch.setattr(buckets, "swap_text", killed)
        render(home)
    report = render(home)
    assert set(report.counts) == {"files_written"}
    assert set(current_memories(home).values()) == {*rules, late}
    assert str(files_under(folder)).count("Came later") == 3


@pytest.mark.parametrize("after_writing", [False, True])
def test_a_kill_around_emptying_a_file_looks_like_no_damage(home, standing, rules, monkeypatch, after_writing):
    swap_text = buckets.swap_text

    def killed(path, *texts):
        if after_writing or path != standing:
            swap_text(path, *texts)
        if path == standing:
            raise KilledError
        return True

    with transaction(home) as db:
        set_state(db, [memory.id for memory in rules], status="forgotten")
    with monkeypatch.context() as patch, pytest.raises(KilledError):
        patch.setattr(buckets, "swap_text", killed)
        render(home)
    report = render(home)
    assert set(report.counts) <= {"files_written"}
    assert not report.notices
    assert not standing.exists()
    assert current_memories(home) == {}


def test_what_a_killed_restore_was_saving_goes_when_everything_is_rendered(home, standing, rules):
    before = set(standing.parent.iterdir())
    dies_before_the_swap = (
        "import os, pathlib, sys, trident.files; os.fsync = lambda _: os._exit(9);"
        "trident.files.save_atomic(pathlib.Path(sys.argv[1]), b'private')"
    )
    subprocess.run([sys.executable, "-c", dies_before_the_swap, standing], check=False)
    assert set(standing.parent.iterdir()) > before
    render(home, everything=True)
    assert set(standing.parent.iterdir()) == before


def test_an_edit_made_during_a_run_is_kept(home, standing, rules, monkeypatch):
    swap_text = buckets.swap_text

    def edit_first(path, old, new):
        if path == standing:
            monkeypatch.setattr(buckets, "swap_text", swap_text)
            rewrite(standing, "Metric", "Imperial")
        return swap_text(path, old, new)

    monkeypatch.setattr(buckets, "swap_text", edit_first)
    keep(home, "Came later")
    render(home)
    assert {"Imperial units", "Came later"} <= set(current_memories(home))
    assert "Imperial" in standing.read_text()


def test_a_hand_edit_while_two_writers_run(home, standing, rules):
    def write(text):
        keep(home, text)
        render(home)

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, text) for text in ("First writer", "Second writer")]
        rewrite(standing, "Metric", "Imperial")
        for writer in writers:
            writer.result()
    render(home)
    assert all(words in standing.read_text() for words in ("Imperial", "First writer", "Second writer"))


def test_everything_takes_in_no_edits_and_drops_erased_entries(home, folder, standing, rules):
    standing.write_text(without_lines(standing.read_text(), "Tea").replace(END, f"- Typed by hand\n{END}"))
    with transaction(home) as db:
        db.execute("DELETE FROM memories WHERE id = ?", [rules[1].id])
        db.execute("DELETE FROM buckets; DELETE FROM bucket_revisions")
    render(home, everything=True)
    assert set(current_memories(home)) == set(RULES) - {"Metric units"}
    assert "Metric" not in str(files_under(folder))
    assert "Typed by hand" in outside_blocks(standing.read_text())


def test_entries_of_a_lost_store_are_kept_as_text(home, standing, rules):
    home.database.unlink()
    keep(home, "A new start")
    render(home)
    assert all(rule in outside_blocks(standing.read_text()) for rule in RULES)


@pytest.mark.parametrize("seed", range(6))
def test_mangled_markers_and_shuffled_lines_never_cost_a_memory_or_a_line(home, standing, rules, seed):
    chance = random.Random(seed)
    for attempt in range(3):
        lines = standing.read_text().splitlines()
        markers = [line for line in lines if "trident:" in line]
        lines.insert(chance.randrange(len(lines)), f"- Their line {attempt}")
        for _ in range(3):
            line = lines.pop(chance.randrange(len(lines))) if chance.random() < 0.6 else chance.choice(markers)
            lines.insert(chance.randrange(len(lines)), line)
        standing.write_bytes(chance.choice(["\n", "\r\n"]).join(lines).encode())
        assert not render(home).problems
        assert set(rules) <= set(current_memories(home).values())
        assert len(find_blocks(standing.read_text())) == 1
        assert all(f"Their line {n}" in standing.read_text() for n in range(attempt + 1))
        assert not has_work(home)
