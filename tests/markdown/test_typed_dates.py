from datetime import UTC, date, datetime

import pytest

from tests.support.calls import learn
from tests.support.stored import current_memories, keep
from trident import Memory
from trident.markdown.render import has_work, render
from trident.store.database import reading

END = "<!-- trident:end memories -->"


@pytest.fixture
def deadlines(folder):
    return folder / "memory/heartbeat/time-sensitive.md"


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def add_line(home, clock, path, line):
    known = {keep(home, f"Some {kind}", kind).text for kind in ("preference", "deadline")}
    render(home)
    clock.advance(minutes=1)
    rewrite(path, END, f"{line}\n{END}")
    report = render(home)
    [added] = [memory for text, memory in current_memories(home).items() if text not in known]
    return added, report


def test_a_moved_deadline_is_recalled_with_its_new_date_and_its_sources(home, clock, transcript, deadlines):
    learn(home, transcript("The quarterly report deadline moved to March 12."))
    clock.advance(hours=1)
    rewrite(deadlines, "due 2026-03-12", "due 2026-03-20")
    in_editor = deadlines.read_text()
    render(home)

    [moved] = Memory(home).search("quarterly report", scope="memories", limit=1)
    assert (moved.text, list(moved.sources)) == ("The quarterly report deadline moved to 2026-03-20.", ["chat-0"])
    recalled = Memory(home).recall("when is the quarterly report due").text
    assert "2026-03-20" in recalled
    assert all("outdated" in line for line in recalled.splitlines() if "March 12" in line)

    clock.advance(minutes=1)
    deadlines.write_text(in_editor)
    render(home)
    with reading(home) as db:
        assert db.value("SELECT count(*) FROM memories") == 2


@pytest.mark.parametrize(
    ("said", "moved"),
    [
        ("Rent is due on Friday (2026-03-13) at noon", "Rent is due on 2026-04-02 at noon"),
        ("Rent is due Friday, 13 March (2026-03-13)", "Rent is due 2026-04-02"),
        ("Rent is due on the 13th (2026-03-13).", "Rent is due on 2026-04-02."),
        ("Rent is due this week (2026-03-09 to 2026-03-13)", "Rent is due 2026-04-02"),
        ("Rent moved from April 2 to March 13", "Rent moved from April 2 to 2026-04-02"),
        ("Billed on 2026-03-01, due 2026-03-13", "Billed on 2026-03-01, due 2026-04-02"),
        ("房租3月13日 (2026-03-13)到期", "房租2026-04-02到期"),
        ("Pay the rent.", "Pay the rent (due 2026-04-02)."),
    ],
)
def test_only_the_old_due_date_leaves_the_words(home, clock, deadlines, said, moved):
    keep(home, said, "deadline", due_on=date(2026, 3, 13))
    render(home)
    clock.advance(minutes=1)
    rewrite(deadlines, ", due 2026-03-13 ·", ", due 2026-04-02 ·")
    render(home)
    assert {text: memory.due_on for text, memory in current_memories(home).items()} == {moved: date(2026, 4, 2)}


@pytest.mark.parametrize("typed", ["due 2026-04-02", "Due April 2", "due 2026-4-2"])
def test_words_and_date_changed_together_make_one_version(home, clock, deadlines, typed):
    keep(home, "Rent is due March 13", "deadline", due_on=date(2026, 3, 13))
    render(home)
    clock.advance(minutes=1)
    rewrite(deadlines, "due 2026-03-13 · Rent is due March 13", f"{typed} · Rent moved from March 13 to April 2")
    render(home)
    assert current_memories(home)["Rent moved from March 13 to April 2"].due_on == date(2026, 4, 2)
    with reading(home) as db:
        assert db.value("SELECT count(*) FROM memories") == 2


@pytest.mark.parametrize("typed", ["2026-02-30", "soon"])
def test_a_due_date_that_is_none_is_reported(home, deadlines, typed):
    rent = keep(home, "Pay the rent", "deadline", due_on=date(2026, 3, 13))
    render(home)
    rewrite(deadlines, "due 2026-03-13", f"due {typed}")
    [problem] = render(home).problems
    assert rent.id[:8] in problem and "stays due 2026-03-13" in problem
    assert list(current_memories(home).values()) == [rent]
    assert not has_work(home)


@pytest.mark.parametrize(
    "line", ["- Pay the rent, due 2026-02-30", "- 2026-03-10, due 2026-02-30 · Pay the rent", "- 2026-02-30 · Pay"]
)
def test_an_added_line_keeps_a_date_that_is_none_in_its_words(home, clock, deadlines, line):
    added, report = add_line(home, clock, deadlines, line)
    assert "2026-02-30" in added.text and added.due_on is None
    [problem] = report.problems
    assert added.id[:8] in problem and "2026-02-30" in problem


@pytest.mark.parametrize(
    ("path", "line", "text", "time"),
    [
        ("MEMORY.md", "2025-11-02 · We chose Fastmail", "We chose Fastmail", (2025, 11, 2)),
        ("MEMORY.md", "2026-03-10 · We chose Fastmail", "We chose Fastmail", (2026, 3, 10, 12, 1)),
        ("MEMORY.md", "2026-06-01 · We move to Fastmail", "2026-06-01: We move to Fastmail", (2026, 3, 10, 12, 1)),
        ("MEMORY.md", "0025-11-02 · We chose Fastmail", "0025-11-02: We chose Fastmail", (2026, 3, 10, 12, 1)),
        ("MEMORY.md", "09:30 · Standup", "09:30: Standup", (2026, 3, 10, 12, 1)),
        ("memory/daily/2026-03-10.md", "09:30 · Called Ana", "Called Ana", (2026, 3, 10, 9, 30)),
    ],
)
def test_an_added_line_keeps_its_date(home, clock, folder, path, line, text, time):
    added, report = add_line(home, clock, folder / path, f"- {line}")
    assert (added.text, added.valid_from) == (text, datetime(*time, tzinfo=UTC))
    assert not report.problems


@pytest.mark.parametrize("line", ["- 2026-03-01, due 2026-04-02 · Pay the rent", "- 2026-04-02 · Pay the rent"])
def test_an_added_deadline_says_when_it_is_due(home, clock, deadlines, line):
    added, _ = add_line(home, clock, deadlines, line)
    assert added.due_on == date(2026, 4, 2) and "2026-04-02" in added.text
