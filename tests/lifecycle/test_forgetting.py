import pytest

from tests.support.signals import JANUARY, JUNE, learn, memories
from tests.support.stored import keep, say
from trident import Memory
from trident.index.update import rebuild_index, update_index
from trident.markdown.notes import ingest_notes


@pytest.mark.parametrize(
    ("text", "line", "word"),
    [
        ("I am allergic to peanuts.", "User is allergic to peanuts", "peanuts"),
        ("I'm diabetic.", "Health: diabetic", "diabetic"),
    ],
)
def test_a_note_and_a_reply_in_other_words_are_hidden_alike(home, text, line, word):
    kept = keep(home, text, kind="fact")
    say(home, f"{line}. The pool opens at six.", role="assistant", start=kept.valid_from)
    notes = home.workspace("main") / "memory" / "people.md"
    notes.parent.mkdir(parents=True)
    notes.write_text(f"- {line}\n- The pool closes in August\n")
    ingest_notes(home, {})
    update_index(home)
    Memory(home).forget(kept.id)
    found = [hit.text for hit in Memory(home).search(f"{word} pool")]
    assert [("pool" in each, word in each) for each in found] == [(True, False)] * 2


def test_a_forget_hides_later_retellings_and_leaves_other_facts(home):
    said, *_ = say(home, "My locker code is 4471. I swim on Mondays.")
    kept = keep(home, "My locker code is 4471.", kind="fact", said_in=said)
    say(home, "Your locker code is 4471. The pool opens at six.", role="assistant", conversation="later")
    say(home, "## Facts\n- Locker code: 4471\n- Swims on Mondays", role="summary", conversation="later")
    notes = home.workspace("main") / "memory" / "2026-03-10.md"
    notes.parent.mkdir(parents=True)
    notes.write_text("- Their locker code is 4471\n- The pool closes in August\n")
    ingest_notes(home, {})
    update_index(home)
    memory = Memory(home)

    def findable():
        return " ".join(hit.text for hit in memory.search("locker code 4471 swim pool", limit=50))

    memory.forget(kept.id)
    assert "4471" not in findable()
    rebuild_index(home)
    assert "4471" not in findable()
    assert all(
        fact in findable()
        for fact in ("I swim on Mondays", "The pool opens at six", "Swims on Mondays", "closes in August")
    )
    memory.restore(kept.id)
    assert findable().count("4471") == 5


def test_forgetting_what_stayed_true_hides_the_outdated_statement_that_said_it_too(home, transcript):
    first = transcript("I work at Acme and have two kids.", start=JANUARY)
    learn(home, first, transcript("I work at Birch now.", name="later", start=JUNE))
    update_index(home)
    kids, job = memories(home)
    memory = Memory(home)

    def in_march():
        return " ".join(hit.text for hit in memory.search("two kids", as_of="2025-03-01"))

    memory.forget(kids.id)
    assert "kids" not in in_march()
    assert memories(home) == [job]
    memory.forget(job.id)
    memory.restore(job.id)
    assert "kids" not in in_march()
    memory.forget(job.id)
    memory.restore(kids.id)
    assert "Acme" not in in_march()
    memory.restore(job.id)
    assert "I work at Acme and have two kids." in in_march()
