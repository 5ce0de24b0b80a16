from datetime import timedelta

import pytest

from tests.support.model_server import ModelServer, Raw
from tests.support.stored import keep, say
from trident import Memory
from trident.errors import NotFoundError, TridentError
from trident.lifecycle.manage import forget, restore
from trident.store.changes import announce
from trident.store.database import reading, transaction
from trident.summaries.build import has_work, summarise
from trident.summaries.records import select_summaries


def summaries(home, level=None):
    with reading(home) as db:
        found = select_summaries(db, "text != '' ORDER BY time, id")
    return [summary for summary in found if level in (None, summary.level)]


def all_text(home):
    return "\n".join(summary.text for summary in summaries(home))


def messages_under(node):
    return [node.entry.text] if node.entry.type == "message" else [t for c in node.children for t in messages_under(c)]


def test_a_week_expands_to_its_exact_messages(home, clock):
    said = [f"Step {n} of the migration is finished." for n in range(90)]
    say(home, *said, start=clock() - timedelta(days=1))
    say(home, "The dentist is on Friday.", conversation="other")
    say(home, "ls output", conversation="other", role="tool")
    summarise(home)

    assert [len(summaries(home, level)) for level in ("part", "conversation", "day", "week")] == [3, 2, 2, 1]
    [week] = summaries(home, "week")
    assert "dentist" in week.text
    [root] = Memory(home).expand([week.id[:8]], max_depth=4)
    assert messages_under(root) == [*said, "The dentist is on Friday."]
    [shallow] = Memory(home).expand([week.id], max_depth=1)
    assert [(day.entry.kind, day.children, day.unopened) for day in shallow.children] == [("day", [], 1)] * 2
    assert not has_work(home)
    assert not summarise(home).counts


def test_a_transcripts_id_is_not_taken_for_the_start_of_another(home):
    memory = keep(home, "I prefer aisle seats")
    [message] = say(home, "The dentist is on Friday.", source_id=memory.id[:4])
    with pytest.raises(TridentError, match=f"fits several ids .*{message['id']}"):
        Memory(home).expand([message["source_id"]])


def test_an_extract_prefers_what_became_a_memory(home):
    say(home, *(f"Some chatter about subject{n} and matter{n} goes here." for n in range(30)))
    [message] = say(home, "Staging is on 8443.")
    keep(home, "Staging is on 8443", "correction", message)
    summarise(home)
    [conversation] = summaries(home, "conversation")
    assert "user: Staging is on 8443." in conversation.text
    assert len(conversation.text) < 700


def test_a_new_message_leaves_earlier_parts_alone(home, clock):
    start = clock()
    say(home, *(f"Step {n} is finished." for n in range(85)))
    summarise(home)
    before = summaries(home, "part")
    clock.advance(minutes=5)
    say(home, "The launch moved to April.", start=start)
    summarise(home)
    after = summaries(home, "part")
    assert after[:2] == before[:2]
    assert "April" in after[2].text


def test_audiences_are_never_mixed(home):
    [private] = say(home, "My salary is 91k.")
    say(home, "What is the salary here?", audience="sender:7")
    memory = keep(home, "My salary is 91k", "fact", private)
    summarise(home)
    assert len(summaries(home)) == 6
    for summary in summaries(home):
        assert ("91k" in summary.text) == (summary.audience == "owner")
    owners = [summary.id for summary in summaries(home) if summary.audience == "owner"]
    for item_id in (*owners, memory.id, private["id"], private["source_id"]):
        with pytest.raises(NotFoundError):
            Memory(home, audience="sender:7").expand([item_id], max_depth=3)
    assert messages_under(Memory(home).expand([memory.id], max_depth=1)[0]) == ["My salary is 91k."]


def test_a_forget_takes_effect_at_once_and_leaves_the_other_facts(home):
    [message] = say(home, "My salary is 91k. The dentist is on Friday.")
    memory = keep(home, "My salary is 91k", "fact", message)
    summarise(home)
    with transaction(home) as db:
        forget(db, memory)
    assert "91k" not in all_text(home)
    summarise(home)
    assert "91k" not in all_text(home)
    assert "dentist" in summaries(home, "week")[0].text
    with pytest.raises(NotFoundError):
        Memory(home).expand([memory.id], max_depth=1)

    with transaction(home) as db:
        restore(db, memory)
    summarise(home)
    assert "91k" in summaries(home, "week")[0].text


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE messages SET visibility = 'retracted' WHERE id = ?",
        "UPDATE messages SET visibility = 'deleted' WHERE id = ?",
        "DELETE FROM messages WHERE id = ?",
    ],
)
def test_summaries_follow_their_messages(home, change):
    [message] = say(home, "The budget is 900 euros.")
    say(home, "The dentist is on Friday.", conversation="other")
    summarise(home)
    with transaction(home) as db:
        db.execute(change, [message["id"]])
        announce(db, "message", [message["id"]])
    summarise(home)
    assert "900" not in all_text(home)
    assert len(summaries(home)) == 3
    assert not has_work(home)


def test_a_compaction_is_in_the_graph_until_it_may_retell_something_forgotten(home, clock):
    [message] = say(home, "My salary is 91k.")
    say(home, "They earn ninety-one thousand.", role="summary")
    clock.advance(days=10)
    say(home, "Still ninety-one thousand.", role="summary")
    memory = keep(home, "My salary is 91k", "fact", message)
    summarise(home)
    first, _ = summaries(home, "compaction")
    assert first.id in summaries(home, "day")[0].children
    assert messages_under(Memory(home).expand([first.id], max_depth=1)[0])[0] == "My salary is 91k."

    with transaction(home) as db:
        forget(db, memory)
    assert "ninety" not in all_text(home)
    summarise(home)
    assert "ninety" not in all_text(home)
    assert not has_work(home)


def test_the_model_writes_each_finished_subject_once_and_not_the_history(home, configure, clock):
    say(home, "From before the model.", conversation="old", start=clock() - timedelta(days=30))
    summarise(home)
    clock.advance(minutes=1)
    with ModelServer(lambda request: {"summary": f"Written from {len(request.data)}."}) as server:
        home = configure(server.settings())
        [message, _] = say(home, "We chose PostgreSQL.", "It ships on Friday.")
        say(home, "The dentist is on Monday.", conversation="other")
        summarise(home)
        assert not server.requests
        assert not has_work(home)

        clock.advance(hours=1)
        assert has_work(home)
        summarise(home)
        assert len(server.requests) == 2
        clock.advance(days=7)
        summarise(home)
        assert [week.text for week in summaries(home, "week")] == ["user: From before the model.", "Written from 2."]

        with transaction(home) as db:
            announce(db, "message", [message["id"]])
        summarise(home)
        assert len(server.requests) == 3
        assert not has_work(home)


def test_extracts_stand_in_while_the_model_fails(configure, clock):
    with ModelServer(lambda request: Raw("not JSON")) as server:
        home = configure(server.settings(retries=0))
        for n in range(6):
            say(home, f"Subject {n} is settled.", conversation=f"chat{n}", start=clock() - timedelta(days=30))
        assert summarise(home).problems
        assert len(server.requests) <= 6
        assert "settled" in summaries(home, "week")[0].text

        server.script = lambda request: {"summary": "All settled."}
        clock.advance(hours=2)
        assert not summarise(home).problems
        assert {summary.text for summary in summaries(home)} == {"All settled."}


def test_extracts_stand_in_for_a_model_that_names_no_provider(configure, clock):
    home = configure('llm.model = "my-model"')
    say(home, "The subject is settled.", start=clock() - timedelta(days=30))
    assert "names no provider" in summarise(home).problems[0]
    assert "settled" in summaries(home, "week")[0].text


def test_a_forget_while_the_model_writes_is_not_undone(configure, clock):
    def forget_meanwhile(request):
        with transaction(home) as db:
            forget(db, memory)
        return {"summary": " ".join(request.data)}

    with ModelServer(forget_meanwhile) as server:
        home = configure(server.settings())
        [message] = say(home, "My salary is 91k. It rains.", start=clock() - timedelta(days=30))
        memory = keep(home, "My salary is 91k", "fact", message)
        summarise(home)
    assert "91k" in server.requests[0].text
    assert "91k" not in all_text(home)
