"""Each test runs twice: on an index that is ranked whole, and through the candidates of a large one."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.indexed import OWNER, found, hits
from tests.support.stored import keep, say
from trident.audience import Caller
from trident.errors import TridentError
from trident.index.update import update_index
from trident.recall import corpus
from trident.recall.search import Query, neighbours, search
from trident.store.database import transaction
from trident.store.memories import set_state
from trident.summaries.build import summarise

SMALL_TALK = ["The bus was late again.", "Lunch was a cheese sandwich.", "It may rain in the afternoon."]
GROUP = Caller(audience="group:team")


@pytest.fixture(autouse=True, params=["whole", "candidates"])
def size(request, monkeypatch):
    if request.param == "candidates":
        monkeypatch.setattr(corpus, "WHOLE_UP_TO_ROWS", 0)


def apart(home, *texts, **fields):
    """Each in a conversation of its own, so that none is another's neighbour."""
    return [say(home, text, conversation=text, **fields)[0] for text in texts]


def test_keywords_find_identifiers_and_unspaced_scripts(home):
    digest = "9f2c41d7" + "ab03e6c8" * 7
    wanted = {
        "评审": "明天开项目评审会",
        "花生": "我对花生过敏",
        "会議": "来週の会議は東京です",
        "1.0.21": "Shipped v1.0.21 at noon",
        "my-app.config.ts": "Edit src/my-app.config.ts first",
        digest: f"The image is sha256:{digest}",
        digest[:7]: f"The image is sha256:{digest}",
        "C++": "She writes C++ all day",
        "cafe": "Meet at the Café",
        "IT": "Ask IT for a laptop",
    }
    apart(home, *set(wanted.values()), "Shipped 1.0.12 and 21.0.1", "Edit my config for the app", "今天天气很好")
    for query, text in wanted.items():
        for mode in ("hybrid", "full_text"):
            assert found(home, query, mode=mode)[0] == text, (query, mode)


def test_meaning_and_typos_need_hybrid_search(home):
    apart(home, "My beagle is overweight.", "The deployment failed twice.", *SMALL_TALK)
    assert found(home, "what breed is the dog?")[0] == "My beagle is overweight."
    assert found(home, "deploymnet")[0] == "The deployment failed twice."
    assert found(home, "dog deploymnet", mode="full_text") == []


def test_an_answer_is_found_by_the_question_before_it_across_tool_calls(home):
    say(home, "Which wine shall I order for the wedding?", role="assistant")
    say(home, *["ok"] * 8, role="tool")
    say(home, "The 2019 Barbeito.")
    apart(home, "The 2019 Fiat.", *SMALL_TALK)
    assert "The 2019 Barbeito." in found(home, "what did I choose for the wedding?", limit=2)


def test_the_named_speaker_and_date_come_first(configure, clock):
    home = configure('timezone = "Asia/Shanghai"')
    now = clock()  # 20:00 on 10 March in Shanghai
    say(home, "I ran to the harbour.", speaker="Ana", conversation="a", start=now - timedelta(hours=19))
    say(home, "I ran to the castle.", speaker="Ana", conversation="b", start=now - timedelta(hours=21))
    say(home, "I ran to the bridge.", speaker="Bo", conversation="c", start=now - timedelta(days=40))
    assert found(home, "Where did Bo run?")[0] == "I ran to the bridge."
    assert found(home, "Where was the run in January?")[0] == "I ran to the bridge."
    shares = {hit.item.text: hit.shares["date"] for hit in hits(home, "Where did Ana run today?")[:2]}
    assert shares["I ran to the harbour."] > shares["I ran to the castle."]


def test_a_long_reply_comes_back_once_and_whole_with_its_best_passage(home):
    filler = "The quarterly figures were in line with the plan, and nothing else stood out.\n\n"
    reply = filler * 20 + "The spare key is under the blue flowerpot.\n\n" + filler * 600 + "Finally, zeppelin."
    say(home, reply, role="assistant")
    apart(home, *SMALL_TALK)
    assert found(home, "where is the spare key?").count(reply) == 1
    best = hits(home, "where is the spare key?")[0]
    assert "flowerpot" in best.passage
    assert len(best.passage) < 800
    assert found(home, "zeppelin")[0] == reply


def test_tool_output_is_found_but_does_not_crowd_out_talk(home):
    say(home, *(f"nginx timeout nginx timeout worker{n}" for n in range(120)), role="tool")
    talk = "After a long look through the logs, I raised the timeout in nginx to ninety seconds for everybody."
    apart(home, talk, *SMALL_TALK)
    assert update_index(home).counts["embedded"] == 4
    assert talk in found(home, "what did I do about the nginx timeout?", limit=3)
    assert found(home, "worker77")[0].endswith("worker77")


def test_a_current_statement_outranks_the_one_that_it_replaced(home, clock):
    january, june = clock() - timedelta(days=300), clock() - timedelta(days=150)
    [old], [new] = apart(home, "I work at Acme", start=january), apart(home, "I now have a job at Birch", start=june)
    first = keep(home, old["text"], said_in=old, valid_from=january)
    keep(home, new["text"], said_in=new, valid_from=june, thread=first.thread)
    assert found(home, "where do I work?") == [new["text"], new["text"], old["text"]]
    assert hits(home, "where do I work?")[0].item.type == "memory"
    assert found(home, "where do I work?", scope="memories") == [new["text"]]
    assert found(home, "where do I work?", as_of=january + timedelta(days=60)) == [old["text"], old["text"]]


CODENAME, RENAMED = "The project is codenamed Larkspur.", "Marketing hated Larkspur, so it's Juniper from here on."
OTHER_PROJECTS = [f"The project {name} is on track." for name in ("plan", "budget", "review", "team", "board")]
OTHER_PROJECTS += [f"The code for the {name} is on the fridge." for name in ("gate", "alarm", "safe", "bike", "shed")]


def is_followed(home, caller=OWNER, **options):
    return RENAMED in found(home, "what is the project's codename?", caller, limit=6, **options)


def test_what_was_said_later_on_the_subject_follows_a_memory(home, clock):
    for text in (CODENAME, *OTHER_PROJECTS):
        keep(home, text, valid_from=clock() - timedelta(days=90))
    renamed = keep(home, RENAMED)
    assert is_followed(home)
    first, *others = hits(home, "what is the project's codename?", limit=6)
    [sequel] = [hit for hit in others if "sequel" in hit.shares]
    assert (first.item.text, sequel.item.text, len(others)) == (CODENAME, RENAMED, 5)
    assert sum(sequel.shares.values()) == pytest.approx(sequel.score, abs=0.01)
    assert not is_followed(home, mode="full_text")
    assert not is_followed(home, as_of=clock() - timedelta(days=1))
    with transaction(home) as db:
        set_state(db, [renamed.id], status="forgotten")
    assert not is_followed(home)


@pytest.mark.parametrize(
    ("audience", "later"),
    [
        ("owner", {"valid_from": datetime(2020, 1, 1, tzinfo=UTC)}),
        ("owner", {"audience": "sender:7"}),
        ("owner", {"origin": "assistant"}),
        ("group:team", {"audience": "owner"}),
    ],
)
def test_a_memory_is_followed_only_by_later_words_of_as_good_a_source(home, clock, audience, later):
    for text in (CODENAME, *OTHER_PROJECTS):
        keep(home, text, audience=audience, valid_from=clock() - timedelta(days=90))
    keep(home, RENAMED, **later)
    assert not is_followed(home, Caller(audience=audience))


def test_a_message_that_only_repeats_a_memory_gives_way(home):
    said = [f"My {pet} is called {name}." for pet, name in (("cat", "Miso"), ("dog", "Rex"), ("horse", "Bay"))]
    for message in apart(home, *said):
        keep(home, message["text"], said_in=message)
    assert sorted(found(home, "what is my cat called?", limit=4)) == [said[0], *said]
    assert len(found(home, "what is my cat called?")) == 6


def test_a_correction_comes_before_the_question_and_the_wrong_answer(home, clock):
    say(home, "Which port does staging use?")
    [wrong] = say(home, "Staging uses port 8080.", role="assistant")
    [right] = say(home, "No, that's wrong. Staging listens on 8443. My desk is by the window.")
    say(home, "Okay.", role="assistant")
    first = keep(home, wrong["text"], said_in=wrong, valid_from=clock() - timedelta(1))
    keep(home, "Staging listens on 8443.", "correction", said_in=right, thread=first.thread)
    keep(home, "My desk is by the window.", said_in=right)
    texts = found(home, "which port does staging use")
    assert texts[:2] == ["Staging listens on 8443.", right["text"]]
    assert texts[-1] == "My desk is by the window."
    assert "Okay." not in texts


def test_filters_apply_before_the_limit(home, clock):
    say(home, *(f"The boiler pressure is {n} bar." for n in range(60)))
    say(home, "Somebody mentioned a boiler once.", role="assistant", start=clock() - timedelta(days=9))
    keep(home, "Heating is serviced in May", kind="fact")
    keep(home, "The old heater was scrapped", tier="archive")
    keep(home, "The boiler man is rude", status="forgotten")

    def only(**options):
        return found(home, "boiler pressure", limit=2, **options)

    assert (
        only(kinds=("assistant",)) == only(until=clock() - timedelta(days=1)) == ["Somebody mentioned a boiler once."]
    )
    assert only(scope="memories") == ["Heating is serviced in May"]
    assert only(tiers=("archive",)) == ["The old heater was scrapped"]
    assert "The old heater was scrapped" in only(scope="memories", deep=True)
    assert "The boiler man is rude" in only(scope="memories", include_forgotten=True)
    assert only(since=clock() + timedelta(days=1)) == only(scope="summaries") == only(kinds=("it's",)) == []
    assert len(found(home, "boiler", limit=55)) == 55


def test_no_audience_sees_or_is_ranked_by_anothers_words(home):
    say(home, "What is my salary? Oh yes, 91k.")
    say(home, "Pizza on Friday.", audience=GROUP.audience)
    say(home, "My salary is private.", audience="none")
    say(home, "My salary is 12k.", agent="other")
    for mode in ("hybrid", "full_text", "regex"):
        assert set(found(home, "salary", GROUP, mode=mode)) <= {"Pizza on Friday."}
        assert found(home, "salary", Caller(audience="none"), mode=mode) == []
        assert found(home, "salary", Caller("x' OR '1'='1"), mode=mode) == []
    assert found(home, "salary", GROUP, relevant_only=True) == []
    assert len(found(home, "salary", mode="full_text")) == 2
    everything = [hit.item for hit in hits(home, "salary")]
    assert set(neighbours(home, GROUP, everything).values()) == {(None, None)}


def test_neighbours_are_the_turns_of_talk_on_either_side(home):
    say(home, "first")
    say(home, "log", role="tool")
    say(home, "", role="assistant")
    say(home, "second", "third")
    update_index(home)
    [hit] = hits(home, "second", mode="full_text")
    before, after = neighbours(home, OWNER, [hit.item])[hit.item.id]
    assert (before.text, after.text) == ("first", "third")


def test_a_forgotten_span_is_not_found_and_comes_back_when_restored(home):
    [message] = say(home, "I am allergic to sesame. The car is blue.")
    memory = keep(home, "I am allergic to sesame.", said_in=message)
    for status, count in (("forgotten", 0), ("active", 2)):
        with transaction(home) as db:
            set_state(db, [memory.id], status=status)
        update_index(home, only=db.changed)
        assert sum("sesame" in hit.item.text for hit in hits(home, "sesame")) == count
        assert len(hits(home, "car", mode="full_text")) == 1


def test_regular_expressions_match_newest_first_and_never_hang(home):
    say(home, "ticket TW-4092", "it's TW-17", "a" * 5000 + "!")
    assert found(home, r"tw-\d+", mode="regex") == ["it's TW-17", "ticket TW-4092"]
    assert found(home, "it's", mode="regex") == ["it's TW-17"]
    assert found(home, "^(a+)+b$", mode="regex") == []
    for pattern in ("(", r"(a)\1", "(?<=a)b", "((a{999}){999}){999}", "a" * 2000):
        with pytest.raises(TridentError, match="regular expression"):
            hits(home, pattern, mode="regex")


def test_summaries_take_no_place_from_the_matches_that_they_repeat(home, clock):
    said = say(home, "The gate code is 4412.", "Shut the gate.", "Thanks.", start=clock() - timedelta(days=10))
    summarise(home)
    assert found(home, "gate", mode="regex", limit=2) == [said[1]["text"], said[0]["text"]]
    assert found(home, "gate", mode="regex", scope="summaries")


def test_any_query_is_answered(home):
    apart(home, "Don't panic", *SMALL_TALK)
    assert found(home, "don't panic\"")[0] == "Don't panic"
    assert found(home, "") == found(home, "  ") == []
    awkward = ['"', "'", "\0", "\ud800", "AND -", "in 999 years", "31 February 2026", "😀", "the", "\\", "ﷺ"]

    @settings(suppress_health_check=list(HealthCheck), max_examples=15)
    @given(st.text(), st.sampled_from(["hybrid", "full_text"]))
    def answered(text, mode):
        assert all(0 <= hit.score <= 1 for hit in hits(home, text, mode=mode, context=text))

    answered()
    for text in awkward:
        assert len(hits(home, text)) == 4
        assert hits(home, text, mode="full_text") == []


def test_a_huge_prompt_is_answered_by_its_question(home):
    apart(home, "Staging listens on port 8443.", *SMALL_TALK)
    pasted = "The bus was late and lunch was cheese. " * 5500
    for prompt in (pasted + "Which port does staging use?", "Which port does staging use?\n" + pasted):
        assert found(home, prompt, relevant_only=True)[0] == "Staging listens on port 8443."


def test_unrelated_and_contentless_prompts_find_nothing_relevant(home):
    say(home, "ok thanks", "Sounds good!", "My son is allergic to sesame.", *SMALL_TALK)
    for prompt in ("ok", "thanks!", "sounds good", "👍", "谢谢", "Who won the Battle of Hastings?", "Define entropy."):
        assert found(home, prompt, relevant_only=True) == [], prompt
    assert found(home, "ok, and what allergy does my son have?", relevant_only=True)[0].endswith("sesame.")


def test_asking_again_and_from_many_threads_gives_the_same_answers(home):
    say(home, *(f"Crate {n} holds {fruit}." for n, fruit in enumerate(["figs", "pears", "limes", "plums"] * 3)))
    update_index(home)
    questions = [f"what is in crate {n}?" for n in range(12)]
    first = [hits(home, question) for question in questions]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda question: hits(home, question), questions)) == first
    assert sum(first[0][0].shares.values()) == pytest.approx(first[0][0].score, abs=0.002)


def test_context_recency_and_use_settle_close_calls(home, configure, clock):
    keep(home, "The Falcon deadline is in May", valid_from=clock() - timedelta(days=400), uses=9)
    keep(home, "The Heron deadline is in May")
    for project in ("Falcon", "Heron"):
        assert project in found(home, "deadline", context=f"working on {project}")[0]
    assert "Heron" in found(configure("[search]\nrecency_weight = 0.5"), "deadline")[0]
    assert "Falcon" in found(configure("[search]\nfrequency_weight = 0.5"), "deadline")[0]


def test_a_summary_that_repeats_a_better_hit_is_left_out(home):
    say(home, "The spare key is under the flowerpot.")
    summarise(home)
    assert found(home, "spare key", scope="summaries")
    assert [hit.item.type for hit in hits(home, "spare key")] == ["message"]


def test_a_history_with_no_keyword_at_all(home):
    say(home, "😀", "it is")
    assert found(home, "😀 smile", mode="full_text") == []
    assert found(home, "smile", relevant_only=True) == []


def test_a_home_without_an_index_says_so(home):
    assert "trident sync" in search(home, OWNER, Query("anything")).notices[0]
    assert not home.database.exists()
