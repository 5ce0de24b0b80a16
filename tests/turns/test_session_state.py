from trident import Memory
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
