import threading
from datetime import UTC, date, datetime, timedelta
from itertools import permutations

import pytest

from tests.support.signals import JANUARY, JUNE, MARCH, SEPTEMBER, learn, manage, memories, query, reply, texts
from trident import Memory
from trident.audience import Caller
from trident.erasure.tombstones import load_tombstones
from trident.index.update import rebuild_index, update_index
from trident.lifecycle.manage import edit, forget, set_pinned
from trident.operations import storing
from trident.recall.search import Query, search
from trident.signals import first_pass
from trident.signals.classify import classify
from trident.signals.consolidate import plan_write
from trident.signals.support import follow_visibility
from trident.sources.ingest import ingest
from trident.stages import INLINE
from trident.store.database import transaction
from trident.store.memories import new_memory

ACME, BIRCH = "I work at Acme.", "I now work at Birch."


def found(home, text, **options):
    update_index(home)
    return [hit.item for hit in search(home, Caller(), Query(text, **options)).hits]


def stored_by_tool(home, text, **fields):
    fields = {"kind": "fact", "origin": "tool", "memory_type": "factual"} | fields
    return new_memory(home.now(), agent="main", audience="owner", text=text, valid_from=home.now(), **fields)


def write(home, memory):
    planned = plan_write(home, memory)
    with transaction(home) as db:
        return planned.write(db)


@pytest.mark.parametrize("step", [1, -1])
def test_the_later_statement_holds_in_either_order_of_ingest(home, transcript, step):
    for path in [transcript(ACME, name="january", start=JANUARY), transcript(BIRCH, name="june", start=JUNE)][::step]:
        learn(home, path)
    assert [item.text for item in found(home, "where do I work", scope="memories")] == [BIRCH]
    assert [item.text for item in found(home, "where do I work", scope="memories", as_of=MARCH)] == [ACME]
    outdated = {item.text: item.outdated_at for item in found(home, "work", scope="messages")}
    assert outdated == {ACME: JUNE, BIRCH: None}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_going_back_to_an_earlier_fact_holds_in_any_order(home, transcript, order):
    said = [(ACME, JANUARY), (BIRCH, JUNE), (ACME, SEPTEMBER)]
    for n in order:
        learn(home, transcript(said[n][0], name=f"chat{n}", start=said[n][1]))
    history = [(memory.text, memory.valid_from, memory.valid_until) for memory in memories(home, "true")]
    assert history == [(ACME, JANUARY, JUNE), (BIRCH, JUNE, SEPTEMBER), (ACME, SEPTEMBER, None)]


def test_a_changed_taste_keeps_its_history_and_its_pin(home, transcript):
    learn(home, transcript("I love olives.", start=JANUARY))
    manage(home, set_pinned, memories(home)[0], True)
    learn(home, transcript("I hate olives.", name="later", start=JUNE))
    old, new = memories(home, "true")
    assert (old.valid_until, new.text, new.current, new.thread, new.pinned) == (
        JUNE,
        "I hate olives.",
        True,
        old.id,
        True,
    )


def test_messages_that_share_a_time_keep_their_order(home, transcript):
    turns = ["I love olives.", "I hate olives.", "I work at Acme.", BIRCH]
    learn(home, transcript(*({"text": text, "time": JUNE.isoformat()} for text in turns)))
    assert sorted(texts(home)) == ["I hate olives.", BIRCH]


def test_a_message_that_is_outdated_within_its_batch_is_marked(home, transcript):
    ingest(home, [transcript(ACME, BIRCH)])
    update_index(home)
    classify(home)
    assert [item.text for item in found(home, "work", scope="messages") if item.outdated_at] == [ACME]


def test_an_update_that_the_classifier_passes_over_still_closes_the_old_fact(home, transcript, monkeypatch):
    learn(home, transcript("The grant report is due on 14 March."))
    monkeypatch.setattr(first_pass, "propose", lambda turns: [[] for _ in turns])
    later = ["The tests are now green.", "The grant report moved to 21 March."]
    learn(home, transcript(*later, name="later", start=datetime(2026, 3, 11, tzinfo=UTC)))
    assert [(memory.kind, memory.due_on) for memory in memories(home)] == [("deadline", date(2026, 3, 21))]


@pytest.mark.parametrize(
    ("answer", "is_outdated"), [("Staging listens on port 8080.", True), ("Lunch is at noon.", False)]
)
def test_a_correction_outdates_the_reply_that_it_corrects(home, transcript, answer, is_outdated):
    turns = ["which port?", reply(answer), "No, that's wrong. Staging listens on 8443, not 8080."]
    learn(home, transcript(*turns[:2]))
    update_index(home)
    learn(home, transcript(*turns))

    def outdated():
        return [item.text for item in found(home, answer, scope="messages") if item.outdated_at]

    assert outdated() == [answer] * is_outdated
    with transaction(home) as db:
        follow_visibility(db, db.column("UPDATE messages SET visibility = 'retracted' WHERE position = 2 RETURNING id"))
    assert outdated() == []


def test_a_statement_that_lost_its_lead_in_starts_with_a_capital(home, transcript):
    learn(home, transcript("By the way, my daughter Mara is allergic to peanuts."))
    assert texts(home) == ["My daughter Mara is allergic to peanuts."]


@pytest.mark.parametrize("step", [1, -1])
def test_what_was_given_up_is_closed_in_either_order_of_ingest(home, transcript, step):
    sold = "Sold the Volvo and bought a Kia."
    for path in [transcript("I drive a Volvo.", name="then", start=JANUARY), transcript(sold, start=JUNE)][::step]:
        learn(home, path)
    assert [memory.valid_until for memory in memories(home, "true")] == [JUNE, None]


def test_similar_is_not_the_same(home, transcript):
    learn(home, transcript("Staging is on 8443", "Production is on 9443"))
    assert len(texts(home)) == 2


def test_what_stays_true_outlasts_what_changed(home, transcript):
    learn(home, transcript("I work at Acme and have two kids.", BIRCH))
    assert texts(home) == ["I have two kids.", BIRCH]
    assert found(home, "kids", scope="memories")[0].sources == ("chat-0",)


def test_a_repeat_adds_evidence_and_a_use(home, transcript):
    learn(home, transcript("I prefer short answers."))
    report = learn(home, transcript("I really prefer short answers!", name="later", start=JUNE))
    [item] = found(home, "short answers", scope="memories")
    assert (report.counts["kept"], item.sources, item.uses, item.time) == (0, ("later-0", "chat-0"), 1, JUNE)


def test_relative_dates_follow_the_message_and_the_users_zone(configure, transcript, clock):
    clock.advance(days=200)
    home = configure('timezone = "Asia/Shanghai"')
    learn(home, transcript("We shipped the billing service yesterday.", start=datetime(2026, 3, 9, 19, 53, tzinfo=UTC)))
    assert texts(home) == ["We shipped the billing service yesterday (2026-03-09)."]


def test_a_moved_deadline_replaces_the_old_one(home, transcript):
    learn(home, transcript("The grant report is due on Friday.", "The grant report deadline moved to 24 March."))
    assert [memory.due_on for memory in memories(home)] == [date(2026, 3, 24)]


def test_a_chinese_memory_is_found_by_a_word(home, transcript):
    learn(home, transcript("我对花生过敏"))
    assert [item.text for item in found(home, "花生", scope="memories")] == ["我对花生过敏"]


@pytest.mark.parametrize(
    "later", [{"audience": "group:team"}, {"speaker": "Rui"}, {"agent": "other"}, {"audience": "sender:1"}]
)
def test_nothing_is_replaced_across_audiences_speakers_or_agents(home, transcript, later):
    learn(home, transcript(ACME, speaker="Ana", start=JANUARY), transcript(BIRCH, name="later", start=JUNE, **later))
    assert texts(home) == [ACME, BIRCH]


def test_an_agent_never_replaces_the_owners_word(home, transcript):
    learn(home, transcript("Staging is on port 8443.", start=JANUARY))
    for origin, replaced in (("tool", None), ("assistant", None), ("owner", memories(home)[0].id)):
        planned = plan_write(home, stored_by_tool(home, "Staging is on port 9000.", origin=origin))
        assert planned.relation.replaces == replaced


def test_the_owners_turn_confirms_what_the_agent_stored_and_closes_the_old_fact(home, transcript):
    learn(home, transcript("Staging is on port 8080.", start=JANUARY))
    stored = write(home, stored_by_tool(home, "Staging is on port 8443."))
    assert not stored.may_stand
    learn(home, transcript("Staging is on port 8443.", name="later"))
    [memory] = memories(home)
    assert (memory.id, memory.may_stand) == (stored.id, True)


def test_a_statement_stored_while_its_turn_is_captured_is_kept_once(home, transcript, monkeypatch):
    ingest(home, [transcript(ACME)])
    capture = threading.Thread(target=classify, args=[home], kwargs={"builtin_only": True})
    proposed = threading.Event()
    monkeypatch.setattr(first_pass, "load_tombstones", lambda home: proposed.set() or load_tombstones(home))

    def plan_then_let_capture_run(*arguments):
        planned = plan_write(*arguments)
        capture.start()
        proposed.wait()
        capture.join(2)
        return planned

    monkeypatch.setattr(storing, "plan_write", plan_then_let_capture_run)
    Memory(home).remember(ACME)
    capture.join()
    assert texts(home) == [ACME]


def test_a_hand_edit_can_be_replaced_in_turn(home, transcript, clock):
    learn(home, transcript("I am allergic to peanuts.", start=JANUARY))
    manage(home, edit, memories(home)[0], ACME, "owner")
    learn(home, transcript(BIRCH, name="later", start=datetime(2026, 6, 1, tzinfo=UTC)))
    assert texts(home) == [BIRCH]


def test_a_forgotten_memory_stays_gone_with_its_source_and_its_echo(home, transcript):
    path = transcript("My daughter Mara is allergic to peanuts.", reply("Noted: no peanuts for Mara. Anything else?"))
    learn(home, path)
    manage(home, forget, memories(home)[0])
    learn(home, path, transcript("My daughter Mara is allergic to peanuts.", name="copy", start=JUNE), reclassify=True)
    rebuild_index(home, INLINE)
    assert texts(home) == []
    assert [item.text for item in found(home, "peanuts Mara") if "peanuts" in item.text] == []


def test_saying_it_again_after_a_forget_is_a_new_memory(home, transcript, clock):
    learn(home, transcript(ACME, start=JANUARY))
    manage(home, forget, memories(home)[0])
    clock.advance(days=1)
    learn(home, transcript(ACME, name="later", start=clock()))
    assert texts(home) == [ACME]


def test_a_retracted_statement_gives_way_to_the_one_before(home, transcript):
    learn(home, transcript(ACME, BIRCH))
    for visibility, expected in (("retracted", ACME), ("current", BIRCH)):
        with transaction(home) as db:
            ids = db.column("UPDATE messages SET visibility = ? WHERE text = ? RETURNING id", [visibility, BIRCH])
            follow_visibility(db, ids)
        classify(home)
        assert texts(home) == [expected]


def test_the_size_of_a_batch_changes_nothing(home, transcript, monkeypatch, tmp_path):
    turns = [ACME, reply("How old is your son?"), "hes nine", "I love olives.", reply("Olives, noted."), BIRCH, ACME]
    sql = (
        "SELECT (id, text, valid_until, message_id, echo)::VARCHAR FROM memory_versions JOIN evidence ON id = memory_id"
    )
    learn(home, transcript(*turns))
    monkeypatch.setattr(first_pass, "BATCH_ROWS", 1)
    other = home.open(tmp_path / "other", home.now)
    learn(other, transcript(*turns))
    assert sorted(query(other, sql)) == sorted(query(home, sql)) != []


def test_the_audit_log_names_decisions_and_quotes_nothing(home, transcript):
    learn(home, transcript(ACME, BIRCH))
    events = query(home, "SELECT event || ' ' || detail FROM audit WHERE subject != ''")
    assert [event.split()[0] for event in events] == ["kept", "kept", "replaces"]
    assert "Acme" not in str(events)


@pytest.mark.parametrize("ahead", [timedelta(hours=5), timedelta(days=3650)])
def test_a_message_dated_in_the_future_holds_from_its_ingest(home, transcript, clock, ahead):
    path, stored_at = transcript("I live in Faro.", start=clock() + ahead), clock()
    ingest(home, [path])
    clock.advance(minutes=1)
    classify(home)
    Memory(home).remember("I live in Braga.")
    clock.advance(days=2)
    learn(home, path, reclassify=True)
    history = [(memory.text, memory.valid_from, memory.current) for memory in memories(home, "true")]
    assert history == [
        ("I live in Faro.", stored_at, False),
        ("I live in Braga.", stored_at + timedelta(minutes=1), True),
    ]
    assert [item.text for item in found(home, "where do I live", scope="memories")] == ["I live in Braga."]
    assert query(home, "SELECT time FROM messages") == [stored_at + ahead]


def test_messages_dated_in_the_future_keep_their_order_and_count_days_from_their_ingest(home, transcript):
    turns = [ACME, BIRCH, ACME, "We shipped the billing service yesterday."]
    learn(home, transcript(*turns, start=datetime(2037, 3, 10, tzinfo=UTC)))
    assert sorted(texts(home)) == [ACME, "We shipped the billing service yesterday (2026-03-09)."]
