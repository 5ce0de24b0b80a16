import pytest

from tests.support.calls import call_tool
from trident import Memory


@pytest.mark.parametrize(
    ("text", "near", "exact"),
    [
        ("Alice's birthday is on 3 May.", ["Bob's birthday in May", "my birthday"], "Alice's birthday"),
        ("My sister lives in Lisbon.", ["my brother lives in Lisbon", "I live in Lisbon"], "where my sister lives"),
        ("My work phone number is 555-0101.", ["my home phone number"], "the user's work phone number"),
        ("My blood type is A+.", ["blood type A-"], "my blood type"),
        ("The freezer is at -18 degrees.", ["freezer at 18 degrees"], "freezer at -18"),
        ("I eat meat.", ["I don't eat meat"], "I eat meat"),
        ("I don't eat meat.", ["I eat meat"], "meat"),
    ],
)
def test_a_near_match_is_listed_and_only_a_full_one_is_forgotten(home, text, near, exact):
    stored = Memory(home).remember(text)
    for query in near:
        result = call_tool(home, "memory_forget", {"query": query})
        assert (result.changed, [entry.id for entry in result.candidates]) == (False, [stored.id]), query
    assert [entry.id for entry in Memory(home).list()] == [stored.id]
    assert call_tool(home, "memory_forget", {"query": exact}).memory.id == stored.id
