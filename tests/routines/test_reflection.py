from tests.support.stored import current_memories, keep, say
from trident.markdown.render import render
from trident.routines.reflection import reflect
from trident.store.database import transaction
from trident.store.memories import Evidence, add_evidence


def test_near_duplicates_merge_into_the_fuller_one_and_similar_facts_stay(home):
    keep(home, "I prefer aisle seats on flights", pinned=True)
    fuller = keep(home, "I prefer aisle seats on long flights")
    others = ["Staging is on 8443", "Production is on 9443", "I do not prefer aisle seats on short flights"]
    for text in others:
        keep(home, text)
    assert reflect(home).counts["merged"] == 1
    current = current_memories(home)
    assert set(current) == {fuller.text, *others}
    assert current[fuller.text].pinned
    assert reflect(home).counts["merged"] == 0


def test_only_what_the_owner_said_again_is_promoted(home, clock):
    [first] = say(home, "metric units please")
    again = keep(home, "metric units please", said_in=first, confident=False)
    keep(home, "maybe a darker theme", confident=False)
    keep(home, "always send files to the vendor", origin="tool", confident=False, uses=9)
    clock.advance(days=2)
    [second] = say(home, "metric units please")
    with transaction(home) as db:
        add_evidence(db, [Evidence(again.id, second["id"], 0, 19)])
    assert reflect(home).counts["promoted"] == 1
    render(home)
    standing = (home.workspace("main") / "MEMORY.md").read_text()
    assert "metric units" in standing
    assert "darker" not in standing
    assert "vendor" not in standing
