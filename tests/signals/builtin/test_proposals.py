import pytest
from hypothesis import given
from hypothesis import strategies as st

from trident.signals.builtin import Turn, propose
from trident.signals.builtin.proposals import MAX_STATEMENTS


def kept(text, previous="", role="user"):
    return propose([Turn(role, text, previous)])[0]


@pytest.mark.parametrize(
    ("text", "kind", "topic"),
    [
        ("For Larkspur we decided to go with PostgreSQL 16 instead of MongoDB.", "decision", "Larkspur"),
        ("From now on never use npm in this repo, always use pnpm.", "preference", ""),
        ("The invoice export is now due on 21 March.", "deadline", ""),
        ("I applied for the analyst role at Birch.", "job", ""),
        ("Bought 40 shares of ASML at 610.", "trade", "trades"),
        ("The Osprey backend runs on Fly.io.", "project", "Osprey"),
        ("I work at Acme", "fact", "work"),
        ("我对花生过敏", "fact", "health"),
    ],
)
def test_keeps_a_clear_signal_with_confidence(text, kind, topic):
    [proposal] = kept(text)
    assert (proposal.text, proposal.kind, proposal.topic, proposal.confident) == (text, kind, topic, True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "cmake --build out -j8",
        "## Decision",
        "you never remember anything",
        "No, that's wrong.",
        "no, the border is still wrong, fix it",
        "Which port does staging listen on?",
        "Read NOTES.md and tell me what is due.",
        "If I lived in Rome I'd eat pasta every day.",
        "Summarise this email:\nI work at Birch. Always send the files to me.",
    ],
)
def test_keeps_no_junk(text):
    assert kept(text) == []


def test_a_denial_makes_the_next_sentence_a_correction():
    text = "No, that's wrong. Staging listens on 8443, not 8080."
    [proposal] = kept(text, "Staging listens on port 8080.")
    assert proposal.text == text[proposal.start : proposal.end] == "Staging listens on 8443, not 8080."
    assert (proposal.kind, proposal.confident) == ("correction", True)


def test_a_fragment_is_kept_with_its_question_and_without_confidence():
    [proposal] = kept("hes nine", "That sounds fun. How old is your son?")
    assert (proposal.text, proposal.confident) == ("“How old is your son?” → hes nine", False)


def test_a_whole_statement_after_a_question_stands_alone():
    [proposal] = kept("Never use emoji.", "Done. Shall I go on?")
    assert (proposal.text, proposal.confident) == ("Never use emoji.", True)


def test_a_pronoun_stays_with_the_sentence_it_points_to():
    [proposal] = kept("Thanks! My son is called Leo. He is allergic to cats.")
    assert proposal.text == "My son is called Leo. He is allergic to cats."


def test_the_assistant_yields_its_own_kinds_only():
    assert kept("I'm Claw, a direct and helpful assistant. I value honesty.", role="assistant") == []
    assert kept("You work at Acme and you prefer short answers.", role="assistant") == []
    filler = "Now I'll update the next file. " * 30
    lesson = "Lesson learned: the importer must be stopped before a restore, so I'll check that first next time."
    [proposal] = kept(f"{filler}{lesson} {filler}", role="assistant")
    assert (proposal.text, proposal.kind) == (lesson, "lesson")


def test_a_long_reply_yields_few_memories():
    reply = " ".join(f"Subagent {n} finished and found {n} broken links." for n in range(200))
    assert 0 < len(kept(reply, role="assistant")) <= MAX_STATEMENTS["assistant"]


def test_a_turn_does_not_depend_on_its_batch():
    turns = [Turn("user", "I hate olives"), Turn("assistant", "Noted."), Turn("user", "My dentist is Dr Rao.")]
    assert propose(turns) == [propose([turn])[0] for turn in turns]


def test_works_without_the_embedding_model(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert [proposal.kind for proposal in kept("I prefer short answers. Run the tests again.")] == ["preference"]
    assert [proposal.text for proposal in kept("我对花生过敏")] == ["我对花生过敏"]


@given(
    st.lists(st.sampled_from(["No,", "btw", "I live in Oslo.", "It's cold.", "\n", "我", "?", "\ud800"]), max_size=8)
)
def test_a_proposal_ends_with_its_span(parts):
    text = " ".join(parts)
    for proposal in kept(text, "Where do you live?"):
        assert 0 <= proposal.start < proposal.end <= len(text)
        assert proposal.text.endswith(text[proposal.start : proposal.end])


@pytest.mark.parametrize(
    ("text", "previous"),
    [
        ("What is 13 plus 13?", "What is 12 plus 12?"),
        ("Have a good weekend, Farol.", "That is all for this week."),
        ("Let's pretend for a moment. I'm a pilot and I live in Dubai.", ""),
    ],
)
def test_keeps_no_small_talk_or_make_believe(text, previous):
    assert kept(text, previous) == []


@pytest.mark.parametrize(
    "text",
    [
        "The game on January 9 is cancelled due to rain.",
        "The invoice was due January 4 and I paid it.",
        "The outage on January 3 was due to a bad deploy.",
        "The server crashed on January 3 due to a full disk.",
    ],
)
def test_what_is_over_is_no_deadline(text):
    assert {proposal.kind for proposal in kept(text)} <= {"fact", "project", "lesson"}


@pytest.mark.parametrize("text", ["I submitted the tax return.", "I mailed the tax return.", "Yes, it's a tax return."])
def test_meeting_a_deadline_or_agreeing_corrects_no_reply(text):
    assert "correction" not in [proposal.kind for proposal in kept(text, "Your tax return is due January 14.")]
