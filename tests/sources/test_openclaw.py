import json
import shutil
from collections import Counter

import pytest
import zstandard

from tests.support.signals import learn, memories
from tests.support.transcripts import (
    OPENCLAW_SAMPLES,
    OpenClawState,
    events,
    from_channel,
    said,
    stored,
    uuid,
    write_lines,
)
from trident.sources.ingest import has_work, ingest, note_folders
from trident.sources.openclaw_state import agent_workspaces

MAIN = "agent:main:main"
CHILD = "agent:main:subagent:c1"
REPLY = said("assistant", "ok")
FINDABLE = "text != '' AND visibility = 'current'"


@pytest.fixture
def sample(tmp_path):
    return OpenClawState(tmp_path / "état #1")


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "state"))
    return OpenClawState(tmp_path / "state", empty=True)


@pytest.fixture
def legacy(tmp_path):
    return shutil.copytree(OPENCLAW_SAMPLES / "legacy", tmp_path / "legacy") / "agents/main/sessions"


def tool_use(name, arguments, result):
    call = {"type": "toolCall", "id": "c", "name": name, "arguments": arguments}
    return {"role": "assistant", "content": [call]}, said("toolResult", result, toolCallId="c", toolName=name)


def test_the_store_is_read_and_left_untouched(home, sample):
    def files():
        return {path: path.read_bytes() for path in sample.path.rglob("*") if path.is_file()}

    before = files()
    assert ingest(home, [sample.path]).problems == []
    assert files() == before
    assert not has_work(home, [sample.path])
    assert Counter(stored(home, "role")) == {"user": 18, "assistant": 27, "tool": 6, "system": 3, "summary": 1}
    assert stored(home, "visibility", "text LIKE '%euros%'") == ["retracted", "current"]
    assert len(set(stored(home, "conversation", "text LIKE '%euros%'"))) == 1
    assert stored(home, "visibility, session_key", "text LIKE '%Lisbon%'") == [("deleted", "agent:main:trip")] * 2
    assert stored(home, "text", "conversation_kind = 'heartbeat' OR tool = 'memory_recall'") == [""] * 4
    assert stored(home, "text", "conversation_kind = 'cron'") == ["Check the backup status.", "Backups look fine."]
    assert set(stored(home, "audience", "conversation_kind = 'subagent'")) == {"owner"}
    assert stored(home, "audience, by_owner", "text LIKE 'Release day%'") == [("group:-1001", True)]


def test_injected_recall_is_in_the_raw_text_only(home, legacy):
    assert ingest(home, [legacy]).problems == []
    assert len(stored(home, where="raw LIKE '%Biscuit%'")) == 13
    assert stored(home, where="text LIKE '%Biscuit%'") == []
    assert "From now on never use npm in this repo, always use pnpm." in stored(home, where="by_owner")


def test_a_migrated_store_and_companion_files_add_nothing(home, legacy, state):
    ingest(home, [legacy])
    before = stored(home, "id")
    for key, entry in json.loads((legacy / "sessions.json").read_text()).items():
        path = legacy / f"{entry['sessionId']}.jsonl"
        if ":run:" not in key:
            state.add_session(entry["sessionId"], key, [json.loads(line) for line in path.read_text().splitlines()])
    for companion in ("a.trajectory.jsonl", "a.checkpoint.1.jsonl"):
        write_lines(legacy / companion, events("junk"))
    assert ingest(home, [legacy, state.path]).problems == []
    assert stored(home, "id") == before


def test_an_archived_group_stays_a_group(home, legacy):
    ingest(home, [legacy])
    [group] = legacy.glob("8d82*")
    write_lines(group, events("one more"), "a").rename(f"{group}.deleted.2027-01-03T00-00-00.000Z")
    (legacy / "sessions.json").unlink()
    ingest(home, [legacy])
    assert stored(home, "visibility", "audience = 'group:-1001'") == ["deleted"] * 3


def test_a_turn_is_read_from_the_log_while_openclaw_writes_and_then_from_its_file(home, state):
    state.add_session("s", MAIN, events("one"))
    ingest(home)
    with state.connect() as gateway:
        gateway.execute("SELECT 1 FROM session_windows").fetchall()
        state.append("s", events("two", first=1))
        gateway.execute("BEGIN IMMEDIATE")
        assert has_work(home)
        assert ingest(home).counts["new_messages"] == 1
    write_lines(state.sessions / "s.jsonl", events("one", "two"))
    ingest(home)
    assert stored(home) == ["one", "two"]


def test_renumbering_loses_and_repeats_nothing(home, state):
    state.add_session("s", MAIN, events("one", "two", "three"))
    ingest(home)
    state.execute("DELETE FROM transcript_events")
    state.execute("UPDATE transcript_rewrite_watermarks SET generation = 'second'")
    state.append("s", events("three", "four", first=2))
    ingest(home)
    assert stored(home, where=FINDABLE) == ["one", "two", "three", "four"]


def test_a_rewind_far_behind_the_cursor_retracts_and_can_be_undone(home, state):
    texts = [f"turn {n}" for n in range(40)]
    state.add_session("s", MAIN, events(*texts))
    ingest(home)
    for number, target in [(40, 1), (41, 39)]:
        state.append("s", events({"type": "leaf", "targetId": uuid(target)}, first=number))
        ingest(home)
        assert stored(home, where=FINDABLE) == texts[: target + 1]


def test_cold_storage_is_read(home, state):
    state.add_session("s", MAIN, [])
    state.execute("DELETE FROM transcript_events")
    lines = [{"kind": "header"}, {"kind": "event", "row": {"event_json": json.dumps(events("frozen")[0])}}]
    path = write_lines(state.sessions / "cold/a.jsonl.zst", lines)
    path.write_bytes(zstandard.compress(path.read_bytes()))
    state.execute(
        "INSERT INTO session_transcript_cold_archives VALUES ('s', 'g', 'a.jsonl.zst', '', 1, 1, 1, 1, 1, 'file', NULL)"
    )
    assert ingest(home).problems == []
    assert stored(home) == ["frozen"]


def test_strangers_who_share_main_keep_their_own_turns(home, state):
    state.add_session("s", MAIN, events(from_channel("mine", "1", senderIsOwner=True), REPLY, from_channel("hi", "7")))
    ingest(home)
    later = [*tool_use("read", {}, "a page"), REPLY, {"type": "compaction", "summary": "all of it"}]
    state.append("s", events(*later, from_channel("[cron:x] who am I?"), REPLY, first=3))
    ingest(home)
    assert stored(home, "audience") == ["owner"] * 2 + ["sender:7"] * 4 + ["none"] * 3
    assert stored(home, where="by_owner") == ["mine"]


def test_naming_the_owner_later_credits_their_messages(home, state, configure):
    state.add_session("s", MAIN, events(from_channel("mine", "1"), REPLY, from_channel("theirs", "7")))
    state.add_session("g", "agent:main:telegram:group:9", events(from_channel("to all", "1"), first=5))
    ingest(home)
    ingest(configure("[owner]\nids = ['telegram:1']"))
    expected = [("owner", True), ("owner", False), ("sender:7", False), ("group:9", True)]
    assert stored(home, "audience, by_owner") == expected


def test_naming_the_owner_later_credits_their_memories(home, state, configure, clock):
    clock.advance(days=365)  # past the events' times
    said_early = [from_channel("I live in Porto.", "1"), REPLY, from_channel("I am allergic to peanuts.", "7")]
    state.add_session("s", MAIN, events(*said_early))
    state.add_session("g", "agent:main:telegram:group:9", events(from_channel("I work at Acme.", "1"), first=5))
    learn(home)
    home = configure("[owner]\nids = ['telegram:1']")
    learn(home)
    assert [(memory.text, memory.audience, memory.origin) for memory in memories(home)] == [
        ("I live in Porto.", "owner", "owner"),
        ("I am allergic to peanuts.", "sender:7", "other"),
        ("I work at Acme.", "group:9", "owner"),
    ]

    state.append("s", events(from_channel("I live in Lisbon now.", "1"), first=3))
    learn(home)
    assert [memory.text for memory in memories(home) if memory.audience == "owner"] == ["I live in Lisbon now."]


def test_a_subagent_and_its_result_take_the_audience_that_spawned_it(home, state):
    spawn = tool_use("sessions_spawn", {}, json.dumps({"childSessionKey": CHILD}))
    result = said("assistant", "result", __openclaw={"runId": f"announce:v1:{CHILD}:run"})
    state.add_session("s", MAIN, events("secret task", *spawn, from_channel("hi", "7"), result))
    state.add_session("c", CHILD, events("[Subagent Context] task", REPLY, first=10), second=10, spawned_by=MAIN)
    ingest(home)
    assert stored(home, where="audience != 'owner'") == ["hi"]


def test_only_the_first_envelope_says_who_spoke(home, tmp_path):
    def envelope(**fields):
        return f"Conversation info (untrusted metadata):\n```json\n{json.dumps(fields)}\n```\n\n"

    direct = envelope(sender_id="7") + "hello\n" + envelope(sender_id="cli")
    group = envelope(sender_id="7", is_group_chat=True, conversation_label="Team id:-5") + "all"
    ingest(home, [write_lines(tmp_path / "a.jsonl.reset.1", events(direct, REPLY, group))])
    assert stored(home, "audience, text") == [("sender:7", "hello"), ("sender:7", "ok"), ("group:-5", "all")]


def test_results_that_echo_memory_are_noise(home, tmp_path):
    uses = [
        tool_use("trident__memory_search", {}, "echo"),
        tool_use("tool_call", {"id": "openclaw:trident:memory_get", "args": {}}, "echo"),
        tool_use("read", {"path": "/w/memory/projects/a.md"}, "echo"),
        tool_use("exec", {"command": "cat MEMORY.md"}, "echo"),
        tool_use("read", {"path": "src/memory/pool.c"}, "code"),
    ]
    ingest(home, [write_lines(tmp_path / "a.jsonl", events(*(message for use in uses for message in use)))])
    assert stored(home, where=FINDABLE) == ["code"]
    assert len(stored(home, where="raw = 'echo'")) == 4


def test_an_unknown_event_and_a_damaged_store_are_reported_and_the_rest_is_read(home, state):
    state.add_session("s", MAIN, events("one", {"type": "hologram"}, "two"))
    write_lines(state.path / "agents/other/agent/openclaw-agent.sqlite", ["not a database" * 20])
    unknown, damaged = ingest(home).problems
    assert "session s, line 2: The event type `hologram`" in unknown
    assert "other" in damaged
    assert stored(home) == ["one", "two"]


def test_an_excluded_key_is_not_read_even_from_its_archive(configure, sample):
    home = configure("[sources]\nexclude = ['agent:main:trip', '*:cron:*']")
    ingest(home, [sample.path])
    assert len(stored(home)) == 51


def test_workspaces_follow_openclaws_configuration(home, state, tmp_path):
    config = f"// mine\n{{agents: {{entries: {{main: {{}}, ops: {{workspace: '{tmp_path}'}}, art: {{}},}}}}}}"
    (state.path / "openclaw.json").write_text(config)
    expected = {"main": state.path / "workspace", "ops": tmp_path, "art": state.path / "workspace-art"}
    assert agent_workspaces(state.path) == expected
    assert note_folders(home) == {"ops": [tmp_path]}


def test_live_capture_reads_its_own_session_and_leaves_the_rest_to_a_sync(home, state):
    state.add_session("s", MAIN, events("mine"))
    state.add_session("t", "agent:main:other", events("other", first=1))
    assert ingest(home, [state.path], session_key=MAIN).problems == []
    assert stored(home) == ["mine"]
    ingest(home)
    assert stored(home) == ["mine", "other"]


def test_an_owner_named_later_in_another_letter_case_is_credited(home, state, configure):
    state.add_session("s", MAIN, events(from_channel("mine", "U0ABC")))
    ingest(home)
    ingest(configure("[owner]\nids = ['u0abc']"))
    assert stored(home, "audience") == ["owner"]


def test_the_reply_to_a_torn_turn_does_not_go_to_the_sender_before_it(home, tmp_path):
    lines = list(map(json.dumps, events(from_channel("Hello", "7"), "What do I earn?", said("assistant", "91k"))))
    lines[-2] = lines[-2][:-9]
    ingest(home, [write_lines(tmp_path / "agents/main/sessions/s.jsonl", lines)])
    assert stored(home, "text, audience") == [("Hello", "sender:7"), ("91k", "none")]
