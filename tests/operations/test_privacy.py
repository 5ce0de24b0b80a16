"""Another audience gets nothing, and changes nothing, through any tool."""

import pytest

from tests.support.calls import call_tool, learn
from trident import Memory, TridentError
from trident.operations.registry import TOOLS

SECRETS = ("91k", "shellfish")
OUTSIDERS = [{"audience": "group:team"}, {"audience": "sender:bo"}, {"audience": "none"}, {"agent": "other"}]


@pytest.fixture
def private(home, transcript):
    """One conversation that the owner and two senders share, as private chats do in OpenClaw."""
    learn(
        home,
        transcript(
            "My salary is 91k. I work at Birch.",
            {"role": "assistant", "text": "Noted: your salary is 91k."},
            {"text": "I am allergic to shellfish.", "audience": "sender:ana", "speaker": "Ana"},
            {"text": "What am I allergic to, and what is the salary?", "audience": "sender:bo", "speaker": "Bo"},
            {"text": "Who knows the salary?", "audience": "group:team", "speaker": "Cy"},
            "My salary of 91k is paid monthly.",
        ),
    )
    owner = Memory(home)
    owner.remember("Never mention my salary of 91k.", kind="preference", pinned=True)
    owner.forget(owner.remember("The bonus comes on top of 91k.").id)
    owner.set_context("Negotiating beyond 91k")
    found = owner.search("salary 91k allergic shellfish", limit=100, include_forgotten=True)
    entries = [entry for entry in found if any(secret in entry.text for secret in SECRETS)]
    assert {entry.type for entry in entries} >= {"message", "memory"}
    return entries


def attempts(entries):
    wide = {"includeArchive": True, "includeForgotten": True}
    for query in ("salary", "what am I allergic to?", "Birch"):
        yield from (("memory_search", {"query": query, "mode": mode} | wide) for mode in ("hybrid", "full_text"))
        yield "memory_recall", {"prompt": query} | wide
        yield "memory_expand", {"query": query}
        yield "memory_forget", {"query": query}
        yield "memory_graph", {"entity": query}
    yield "memory_search", {"query": ".", "mode": "regex", "as_of": "2026-03-11"}
    for given in {name for entry in entries for name in (entry.id[:6], *entry.sources)}:
        for tool in ("get", "explain", "restore", "pin", "unpin", "done", "forget"):
            yield f"memory_{tool}", {"id": given}
        yield "memory_expand", {"summary_ids": [given]}
    for own_message in ("chat-3", "chat-4"):
        yield "memory_expand", {"summary_ids": [own_message]}
        yield "memory_explain", {"id": own_message, "query": "salary"}
    for path in ("MEMORY.md", "memory/daily/2026-03-10.md", "../main/MEMORY.md"):
        yield "memory_get", {"path": path}
    yield "memory_store", {"text": "My salary is 50k."}
    yield "memory_store", {"text": "I am allergic to nothing."}
    yield "memory_update", {"entry": "Asked about the salary."}
    yield "memory_set_context", {"text": "salary"}
    yield "memory_clear_context", {}


def test_no_tool_shows_or_changes_another_audiences_memory(home, private):
    def state():
        owner = Memory(home)
        return [owner.explain(entry.id) for entry in private if entry.type == "memory"]

    before = state()
    assert {tool for tool, _ in attempts(private)} == set(TOOLS)
    for caller in OUTSIDERS:
        for tool, arguments in attempts(private):
            try:
                answer = call_tool(home, tool, arguments, **caller)
            except TridentError as error:
                answer = error
            assert not any(secret in repr(answer) for secret in SECRETS), (caller, tool, arguments)
        assert not any(secret in repr(Memory(home, **caller).recall("salary", standing=True)) for secret in SECRETS)
        assert not any(secret in repr(Memory(home, **caller).list()) for secret in SECRETS)
    assert state() == before


def test_a_sender_gets_their_own_and_the_owner_gets_it_as_untrusted(home, private):
    question = {"prompt": "who is allergic to shellfish?"}
    assert "shellfish" in call_tool(home, "memory_recall", question, audience="sender:ana").text
    lines = [line for line in call_tool(home, "memory_recall", question).text.splitlines() if "shellfish" in line]
    assert lines
    assert all("untrusted" in line and "sender:ana" in line for line in lines)
