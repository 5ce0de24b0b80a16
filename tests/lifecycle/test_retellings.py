import json
from itertools import permutations

import pytest

from tests.support.calls import learn
from tests.support.snapshots import places_holding
from tests.support.stored import files_under
from trident import Memory
from trident.index.update import rebuild_index
from trident.markdown.render import render
from trident.snapshots.create import create_snapshot
from trident.snapshots.restore import restore

FACT = "My therapist is Dr Halloway."
REQUEST = "Please forget that my therapist is Dr Halloway."


@pytest.fixture
def memory(home):
    return Memory(home)


def found(memory, words="Halloway"):
    return sorted(hit.text for hit in memory.search(words, mode="regex", limit=50))


def shown(home):
    """All that search, recall and the workspace give away."""
    render(home)
    memory = Memory(home)
    recalled = memory.recall("Who is my therapist?")
    return f"{found(memory, '.')} {recalled} {files_under(home.workspace('main'))}"


@pytest.mark.parametrize("order", list(permutations(["forget", "capture"])))
def test_a_request_is_hidden_with_its_memory_whichever_comes_first(home, memory, transcript, order):
    learn(home, transcript(FACT))
    [fact] = memory.list()
    reply = {"role": "assistant", "text": "Done, I have forgotten that your therapist is Dr. Halloway."}
    later = transcript(f"{REQUEST} What time is it?", reply, "Forget about Halloway!", name="later")
    steps = {"forget": lambda: memory.forget(fact.id), "capture": lambda: learn(home, later)}
    for step in order:
        steps[step]()
    assert "Halloway" not in shown(home)
    assert "[…] What time is it?" in found(memory, "What time")
    learn(home, later)
    rebuild_index(home)
    assert "Halloway" not in shown(home)
    memory.restore(fact.id)
    assert {FACT, f"{REQUEST} What time is it?", reply["text"]} <= set(found(memory))
    assert [entry.text for entry in memory.list()] == [FACT]


@pytest.mark.parametrize("order", list(permutations(["forget", "repeat"])))
def test_log_entries_and_tool_results_lose_the_words_until_a_restore(home, memory, transcript, order):
    fact = memory.remember(FACT)
    entries = [f"Called the bank. {FACT}", "User said: my therapist is Dr Halloway."]
    events = [{"title": f"Swim lesson {n}"} for n in range(40)] + [{"title": FACT.rstrip(".")}]
    results = [{"role": "tool", "text": text} for text in (f"calendar: {FACT}\nGym at six", json.dumps(events))]

    def repeat():
        for entry in entries:
            memory.log(entry)
        learn(home, transcript(*results))

    steps = {"forget": lambda: memory.forget(fact.id), "repeat": repeat}
    for step in order:
        steps[step]()
    assert "Halloway" not in shown(home)
    assert all(rest in shown(home) for rest in ("Called the bank", "Gym at six", "Swim lesson"))
    assert [entry.id for entry in memory.list(forgotten=True)] == [fact.id]
    rebuild_index(home)
    assert "Halloway" not in shown(home)
    for _ in range(2):
        memory.restore(fact.id)
        assert found(memory, "bank|User said") == entries
        assert shown(home).count("Called the bank. My therapist") >= 2
        memory.forget(fact.id)
        assert found(memory, "bank|Halloway") == ["Called the bank. […]"]


def test_an_entry_follows_each_of_its_memories_and_its_own_forget(memory):
    therapist, locker = memory.remember(FACT), memory.remember("My locker code is 4471.")
    entry = memory.log(f"{FACT} Called the bank. My locker code is 4471.")
    memory.forget(therapist.id)
    memory.forget(locker.id)
    memory.restore(therapist.id)
    [hit] = memory.search("bank", mode="regex")
    assert hit.text == f"{FACT} Called the bank. […]"
    memory.forget(hit.id)
    memory.restore(locker.id)
    assert found(memory, "bank") == []
    memory.restore(entry.id)
    assert found(memory, "bank") == [entry.text]


@pytest.mark.parametrize(
    ("forgotten", "other"),
    [
        ("I use Docker.", "Fixed the Docker build; we now use BuildKit."),
        ("I live in Porto.", "There is live jazz in Porto on Friday."),
        ("The staging database runs on port 5432.", "The staging database runs on port 6543."),
    ],
)
def test_another_statement_with_the_same_words_stays(home, memory, transcript, forgotten, other):
    memory.forget(memory.remember(forgotten).id)
    memory.log(other)
    learn(home, transcript({"role": "assistant", "text": other}))
    assert [hit.text for hit in memory.search(".", mode="regex", kind=["log", "assistant"])] == [other, other]


def test_a_log_entry_is_hidden_only_for_all_of_the_words_and_says_so(memory):
    memory.forget(memory.remember("The staging database runs on port 5432.").id)
    entries = ["The production database runs on port 5432.", "Staging runs again."]
    assert [memory.log(text).state for text in entries] == ["current", "current"]
    assert found(memory, "runs") == sorted(entries)
    assert memory.log("Noted: the staging database runs on port 5432.").state == "forgotten"
    entry = memory.log("Called the bank. The staging database runs on port 5432.")
    assert [hit.id for hit in memory.search("bank")][:1] == [entry.id]
    assert entry.text == "Called the bank. […]"


def test_what_is_remembered_anew_may_be_repeated(memory, clock):
    memory.forget(memory.remember(FACT).id)
    clock.advance(days=1)
    memory.remember(FACT)
    entry = memory.log(f"Booked a session. {FACT}")
    assert found(memory, "Booked") == [entry.text]


def test_the_words_stay_hidden_when_the_database_is_lost(home, memory, transcript):
    fact = memory.remember(FACT)
    memory.log(f"Called the bank. {FACT}")
    create_snapshot(home, "before")
    memory.forget(fact.id)
    request = transcript(REQUEST)
    learn(home, request)
    home.database.unlink()
    restore(home)
    learn(home, request)
    assert found(memory, "bank|Halloway") == ["Called the bank. […]"]
    restore(home, "before")
    assert found(memory, "bank") == [f"Called the bank. {FACT}"]


def test_an_erasure_takes_the_hidden_words_too(home, memory, transcript):
    fact = memory.remember(FACT)
    memory.log("Called the bank. User said their therapist is Dr Halloway.")
    memory.forget(fact.id)
    learn(home, transcript("Forget about Halloway!"))
    memory.forget(fact.id, hard=True, confirm=True)
    assert places_holding(home.path, "Halloway") == []
    assert found(memory, "bank") == ["Called the bank. […]"]


def test_a_line_added_to_the_daily_log_by_hand_loses_the_words_too(home, memory, clock):
    memory.forget(memory.remember(FACT).id)
    memory.log("Called the bank.")
    clock.advance(minutes=1)
    [daily] = (home.workspace("main") / "memory" / "daily").glob("*.md")
    end = "<!-- trident:end memories -->"
    daily.write_text(daily.read_text().replace(end, f"- Booked a session. {FACT}\n{end}"))
    render(home)
    assert found(memory, "Booked") == ["Booked a session. […]"]
