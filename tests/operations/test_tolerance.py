"""What an operation takes from a model, and what it refuses."""

import pytest

from tests.support.calls import call_tool
from trident import Memory
from trident.errors import TridentError


def test_an_empty_optional_argument_counts_as_not_given(home):
    blank = dict.fromkeys(["tier", "memory_type", "category", "importance", "pinned"], "")
    stored = call_tool(home, "memory_store", {"text": "The gate code is 4412."} | blank)
    blank = dict.fromkeys(["tier", "mode", "scope", "kind", "limit", "since", "corpus"], "")
    for arguments in (blank, {"tier": [""], "kind": [" "]}):
        assert call_tool(home, "memory_search", {"query": "gate"} | arguments)[0].id == stored.id
    with pytest.raises(TridentError, match="mode"):
        call_tool(home, "memory_search", {"query": "gate", "mode": "fuzzy"})


def test_a_number_is_taken_as_text(home):
    stored = Memory(home).remember("The gate code is 4412.")
    assert call_tool(home, "memory_search", {"query": 4412})[0].id == stored.id
    with pytest.raises(TridentError, match="query"):
        call_tool(home, "memory_search", {"query": True})


@pytest.mark.parametrize(("kind", "pinned"), [("preference", True), ("decision", False), ("fact", True)])
def test_what_is_no_task_cannot_be_marked_done(home, kind, pinned):
    memory = Memory(home)
    kept = memory.remember("I prefer dark mode.", kind=kind, pinned=pinned)
    with pytest.raises(TridentError, match="no deadline or task"):
        call_tool(home, "memory_done", {"id": kept.id})
    assert "dark mode" in memory.recall("Hello", standing=True).standing


def test_a_task_is_marked_done_and_the_reply_says_so(home, caplog):
    memory = Memory(home)
    deadline = memory.remember("The visa application is due on 2026-03-11.", kind="deadline", pinned=True)
    for task in (deadline, memory.remember("Call the plumber about the boiler.", kind="fact")):
        caplog.clear()
        memory.done(task.id)
        assert memory.explain(task.id).details["done_at"] and "marked as done" in caplog.text


def test_only_the_owner_counts_the_whole_home(home):
    Memory(home, agent="research").remember("The kiln fires at 1240 C.")
    assert Memory(home).stats()["memories"] == 1
    with pytest.raises(TridentError, match="Only the owner"):
        Memory(home, audience="group:42").stats()
