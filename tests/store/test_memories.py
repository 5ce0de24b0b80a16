from datetime import UTC, datetime

import pytest

from trident.store.changes import waiting
from trident.store.database import transaction
from trident.store.items import hide_spans, load_items
from trident.store.memories import add_memories, get_versions, new_memory, set_state


def said(home, month, text, **fields):
    when = datetime(2026, month, 1, tzinfo=UTC)
    shared = {
        "agent": "main",
        "audience": "owner",
        "kind": "fact",
        "origin": "owner",
        "memory_type": "factual",
    }
    return new_memory(home.now(), text=text, valid_from=when, **shared, **fields)


@pytest.mark.parametrize("order", [1, -1])
def test_versions_are_ordered_by_when_they_were_said(home, order):
    first, second = [(1, "I work at Acme"), (6, "I work at Birch")][::order]
    with transaction(home) as db:
        head = said(home, *first)
        add_memories(db, [head])
        add_memories(db, [said(home, *second, thread=head.thread)])
        acme, birch = get_versions(db, [head.thread])
        assert (acme.text, acme.valid_until) == ("I work at Acme", birch.valid_from)
        assert birch.current
        assert {change.id for change in waiting(db, "index")} == {acme.id, birch.id}


def test_withdrawing_a_version_reopens_the_one_before(home):
    old = said(home, 1, "The budget is 400")
    new = said(home, 2, "The budget is 900", thread=old.thread)
    with transaction(home) as db:
        add_memories(db, [old, new])
        set_state(db, [new.id], status="withdrawn")
        items = load_items(db, "memory", [old.id, new.id])
    assert [(item.text, item.outdated_at) for item in items] == [("The budget is 400", None)]


def test_hiding_a_span_keeps_the_rest():
    assert hide_spans("I earn 91k. I like tea.", [(0, 11), (2, 6)]) == "[…] I like tea."
    assert hide_spans("I earn 91k.", [(0, 10)]) == ""
