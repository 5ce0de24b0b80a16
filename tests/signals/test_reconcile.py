"""What the owner said on a channel before `owner.ids` named them joins what they said elsewhere."""

import pytest

from tests.support.signals import JANUARY, MARCH, learn, manage, memories, query, texts
from tests.support.transcripts import OpenClawState, events, from_channel
from trident.lifecycle.manage import forget, set_pinned

PORTO, LISBON, PEANUTS = "I live in Porto.", "I live in Lisbon now.", "I am allergic to peanuts."


@pytest.fixture
def said_on_a_channel(home, configure, tmp_path, monkeypatch):
    """Returns the step that names the sender as the owner."""

    def say(*said):
        monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "openclaw"))
        turns = events(*(from_channel(text, "1") for text in said))
        OpenClawState(tmp_path / "openclaw", empty=True).add_session("s", "agent:main:main", turns)
        learn(home)
        assert {memory.audience for memory in memories(home)} == {"owner", "sender:1"}
        return lambda: learn(configure("[owner]\nids = ['telegram:1']"))

    return say


def test_repeats_are_joined_and_stale_values_closed(home, transcript, said_on_a_channel):
    learn(home, transcript(PORTO, PEANUTS, start=JANUARY))
    name_the_owner = said_on_a_channel(LISBON, PEANUTS, "I love olives.")
    [moved] = memories(home, "audience != 'owner' AND text LIKE '%peanuts%'")
    manage(home, set_pinned, moved, True)
    name_the_owner()
    assert texts(home) == [PEANUTS, LISBON, "I love olives."]
    allergy = memories(home)[0]
    assert allergy.pinned
    assert query(home, f"SELECT count(*) FROM evidence WHERE memory_id = '{allergy.id}'") == [2]
    assert query(home, "SELECT name FROM entities WHERE name LIKE 'sender:%'") == []


def test_what_the_owner_said_later_outdates_what_moves(home, transcript, said_on_a_channel, clock):
    clock.advance(days=3650)
    learn(home, transcript(LISBON, start=clock()))
    said_on_a_channel(PORTO)()
    assert [(memory.text, memory.current) for memory in memories(home, "true")] == [(PORTO, False), (LISBON, True)]


def test_what_the_owner_forgot_does_not_come_back(home, transcript, said_on_a_channel, clock):
    learn(home, transcript(PEANUTS, start=MARCH))
    name_the_owner = said_on_a_channel(PEANUTS)
    clock.advance(days=3650)
    manage(home, forget, memories(home, "audience = 'owner'")[0])
    name_the_owner()
    assert texts(home) == []
