from tests.support.snapshots import places_holding
from trident import Memory
from trident.audience import Caller
from trident.operations.context import get_context
from trident.snapshots.create import create_snapshot
from trident.turns.session_state import LINE_CHARS
from trident.turns.turn import Turn

TASK = "Help me move the invoices from the old ledger to the new one."
DECISION = "We decided to use Postgres for the billing service."


def state(home):
    return (home.workspace("main") / "SESSION-STATE.md").read_text()


def test_the_task_and_the_decisions_come_back_after_a_compaction(host, home):
    host.says(DECISION, TASK, "ok")
    host.settle()
    assert f"- {TASK}" in state(home).partition("## Current task")[2]
    assert "Postgres" in state(home).partition("## Latest decisions")[2]
    assert "- ok" not in state(home)
    assert TASK not in host.before("Go on.", Turn(session="chat")).context
    assert TASK in host.before("Go on.", Turn(session="chat"), compacted=True).context
    assert TASK not in host.before("Go on.", Turn(session="chat"), compacted=True, seen=[TASK]).context
    stranger = Turn(session="chat", channel="telegram", sender_id="222")
    assert host.before("Go on.", stranger, compacted=True).context == ""


def test_a_forgotten_memory_leaves_the_file_with_the_words_that_it_came_from(host, home):
    host.says(DECISION, TASK)
    host.settle()
    memory = Memory(home)
    memory.forget(memory.list(kind=["decision"])[0].id)
    assert "Postgres" not in state(home) and TASK in state(home)
    host.says("Now check the totals of each month.")
    host.settle()
    assert "Postgres" not in state(home) and "totals" in state(home)


def test_an_erased_memory_leaves_the_file(host, home):
    host.says(DECISION, TASK)
    host.settle()
    memory = Memory(home)
    memory.forget(memory.list(kind=["decision"])[0].id, hard=True, confirm=True)
    assert "Postgres" not in state(home)


def test_the_block_leaves_the_workspace_when_somebody_else_talks_to_the_agent(host, configure, tmp_path):
    (tmp_path / "SESSION-STATE.md").write_text("My own words.\n")
    host.home = home = configure(f"workspace = '{tmp_path}'")
    host.says(TASK)
    host.settle()
    assert state(home).startswith("My own words.\n") and TASK in state(home)
    host.says("Hello there, who are you?", session="other", audience="sender:222")
    host.settle()
    assert state(home) == "My own words.\n"


def test_a_forget_clears_a_context_that_retells_the_memory(host, home):
    memory = Memory(home)
    other = memory.remember("The dentist is on Friday")
    memory.set_context("Moving the billing service to Postgres")
    host.says(DECISION, TASK)
    host.settle()
    assert "Moving the billing service" in state(home)
    memory.forget(other.id)
    assert get_context(home, Caller()).text
    memory.forget(memory.list(kind=["decision"])[0].id)
    assert "Postgres" not in state(home) and not get_context(home, Caller()).text


def test_an_erasure_leaves_no_context_and_no_cut_line(host, home):
    memory = Memory(home)
    memory.set_context("Booking a visit to Zelnik")
    host.says(TASK, f"{'and so on ' * (LINE_CHARS // 10 - 1)}Quorvath Zelnik, is he any good?")
    host.settle()
    assert "visit to Zelnik" in state(home) and "Quorvath Z …" in state(home)
    create_snapshot(home)
    memory.forget(matching="Quorvath Zelnik", hard=True, confirm=True)
    assert places_holding(home.path, "Quorvath") == places_holding(home.path, "Zelnik") == []
    assert TASK in state(home)
