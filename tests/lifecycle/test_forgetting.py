from tests.support.stored import keep, say
from trident import Memory
from trident.index.update import rebuild_index, update_index
from trident.markdown.notes import ingest_notes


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
