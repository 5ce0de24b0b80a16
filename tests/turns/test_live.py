import threading
from datetime import UTC, datetime

from trident import Memory
from trident.notify import notify
from trident.store.database import LOCK
from trident.turns.turn import Turn

STRANGERS = Turn(session="agent:main:main", channel="telegram", sender_id="222")
HEARTBEAT = Turn(session="agent:main:main", trigger="heartbeat")
CRON = Turn(session="agent:main:cron:1", trigger="cron")
QUESTION = "Where does our staging server run?"


def test_a_correction_is_in_effect_in_the_very_next_conversation(host):
    host.says("Our staging server runs in Frankfurt.")
    assert "Frankfurt" in host.before(QUESTION).context
    later = datetime(2026, 3, 10, 11, tzinfo=UTC)
    host.says("No, our staging server runs in Dublin, not Frankfurt.", session="later", start=later)
    answer = host.before(QUESTION)
    assert "Dublin" in answer.standing
    assert all("outdated" in line for line in answer.context.splitlines() if "runs in Frankfurt" in line)


def test_the_standing_block_is_stable_and_leaves_out_what_the_system_prompt_has(host, home):
    Memory(home).remember("I prefer replies in bullet points.", kind="preference")
    first, second = host.before("Which format do I prefer for replies?"), host.before("Hello")
    assert first.standing == second.standing and "bullet points" in first.standing
    assert "bullet points" not in first.context
    assert (
        "bullet points" not in host.before("Hello", files=[(home.workspace("main") / "MEMORY.md").read_text()]).standing
    )


def test_deadlines_and_notices_reach_the_owners_own_live_turns_alone(host, home):
    Memory(home).remember("The visa application is due on 2026-03-11.", kind="deadline")
    Memory(home).remember("The tax return is due on 2026-09-30.", kind="deadline")
    notify(home, "briefing:1", "Briefing", "The plumber comes at nine.")
    for turn in (STRANGERS, HEARTBEAT, Turn(session="agent:main:subagent:1", parent=Turn(session="chat"))):
        assert host.before("Good morning", turn).context == ""
    context = host.before("Good morning").context
    assert "due tomorrow: The visa application" in context and "plumber" in context and "tax return" not in context
    assert "plumber" not in host.before("Good morning").context


def test_a_notice_is_kept_when_the_host_has_stopped_waiting(host, home):
    notify(home, "briefing:1", "Briefing", "The plumber comes at nine.")
    assert "plumber" not in host.before("Good morning", wait_ms=0).context
    assert "plumber" in host.before("Good morning").context


def test_injection_follows_the_kind_of_conversation(host, home, configure):
    Memory(home).remember("Our staging server runs in Frankfurt.", kind="decision")
    assert (host.before(QUESTION, CRON).standing, host.before(QUESTION, CRON).context) == ("", "")
    host.home = configure("conversations.cron.inject = true\nconversations.main.inject = false")
    assert "Frankfurt" in host.before(QUESTION, CRON).standing
    assert host.before(QUESTION).standing == ""


def test_a_subagent_gets_500_words_within_its_parents_audience(host, home):
    host.says(*(f"The staging server number {n} is to be {'up and ok ' * 25}on day {n}." for n in range(30)))
    task = "[Subagent Context] You are a subagent.\n\n[Subagent Task]: When is the staging server to be up?"
    answer = host.before(task, Turn(session="agent:main:subagent:1", parent=Turn(session="chat")))
    assert 100 < len(answer.context.split()) <= 500 and not answer.standing
    assert host.before(task, Turn(session="agent:main:subagent:2", parent=STRANGERS)).context == ""


def test_a_memory_counts_as_used_only_when_the_reply_draws_on_it(host, home):
    memory = Memory(home)
    memory.remember("Our staging server runs in Frankfurt.", kind="fact")
    for reply, uses in [("I would have to check the staging server.", 0), ("It is in Frankfurt.", 1)]:
        host.before(QUESTION, Turn(session="chat"))
        host.says(QUESTION, reply=reply)
        host.settle()
        assert [entry.uses for entry in memory.list()] == [uses]


def test_recall_does_not_wait_for_a_busy_store(host, home):
    Memory(home).remember("Our staging server runs in Frankfurt.", kind="fact")
    answers = []
    with home.lock(LOCK):
        turn = threading.Thread(target=lambda: answers.append(host.before(QUESTION, wait_ms=100)))
        turn.start()
        turn.join(120)
    assert "Frankfurt" in answers[0].context and "store lock" in answers[0].problems[0]
