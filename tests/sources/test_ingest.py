import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.transcripts import at, stored, write_lines
from trident.errors import TridentError
from trident.markdown.notes import ingest_notes
from trident.migrate.plan import plan_migration
from trident.sources import writer
from trident.sources.ingest import has_work, ingest, note_folders, store_messages
from trident.sources.messages import Message
from trident.stages import Runner
from trident.store.changes import count_waiting
from trident.store.database import reading

SAMPLE = Path(__file__).parents[2] / "data" / "sample"


def turns(*texts, ids="m", times=0, session="s"):
    return [
        {"session": session, "role": "user", "text": text}
        | ({"id": f"{ids}{n}"} if ids else {})
        | ({} if times is None else {"time": at(times + n)})
        for n, text in enumerate(texts)
    ]


def test_the_sample_history_is_read_once(home):
    assert has_work(home, [SAMPLE])
    report = ingest(home, [SAMPLE])
    assert (report.counts["new_messages"], report.problems) == (193, [])
    assert note_folders(home, [SAMPLE]) == {"main": [SAMPLE / "workspace"]}
    before = home.database.read_bytes()
    assert not has_work(home, [SAMPLE])
    assert ingest(home, [SAMPLE]).counts["new_messages"] == 0
    assert home.database.read_bytes() == before


@pytest.mark.parametrize("name", ["chat.jsonl", "copy.jsonl"])
@pytest.mark.parametrize(("ids", "times"), [("x", 0), ("x", None), (None, 0), (None, None)])
def test_a_rewrite_with_new_ids_and_one_more_turn_adds_one_message(home, tmp_path, name, ids, times):
    texts = ["ok", "deploy it", "ok"]
    ingest(home, [write_lines(tmp_path / "chat.jsonl", turns(*texts, times=times))])
    ingest(home, [write_lines(tmp_path / name, turns(*texts, "ok", ids=ids, times=times))])
    assert sorted(stored(home)) == sorted([*texts, "ok"])


def test_a_rewrite_with_new_times_too_adds_one_message(home, tmp_path):
    path = tmp_path / "chat.jsonl"
    ingest(home, [write_lines(path, turns("ok", "deploy it", "ok"))])
    ingest(home, [write_lines(path, turns("ok", "deploy it", "ok", "done", ids="x", times=500))])
    assert stored(home) == ["ok", "deploy it", "ok", "done"]


@pytest.mark.parametrize("fields", [{}, {"time": at(0)}])
def test_appended_repeats_stay_distinct(home, tmp_path, fields):
    path = tmp_path / "chat.jsonl"
    for _ in range(3):
        ingest(home, [write_lines(path, [{"role": "user", "text": "ok"} | fields], "a")])
    os.utime(path, (1, 1))
    ingest(home, [path])
    assert stored(home) == ["ok"] * 3


def test_reused_ids_do_not_collide_and_changed_text_is_kept(home, tmp_path):
    write_lines(tmp_path / "in/a.jsonl", turns("hello", session="a") + turns("hello", session="b"))
    for folder in "xy":
        write_lines(tmp_path / f"in/{folder}/chat.jsonl", turns("hello", session=None, times=None))
    ingest(home, [tmp_path / "in"])
    ingest(home, [write_lines(tmp_path / "in/a.jsonl", turns("hullo", session="a") + turns("hello", session="b"))])
    assert sorted(stored(home, "source_id, text")) == [("m0", "hello")] * 4 + [("m0", "hullo")]


def test_a_message_with_no_time_keeps_its_files_first_time(home, tmp_path):
    path = write_lines(tmp_path / "chat.jsonl", turns("hello", times=None))
    for saved in (1_700_000_000, 1_800_000_000):
        os.utime(path, (saved, saved))
        ingest(home, [path])
    assert stored(home, "time") == [datetime.fromtimestamp(1_700_000_000, UTC)]


def test_a_half_written_line_is_read_next_time(home, tmp_path):
    whole = "".join(json.dumps(turn) + "\n" for turn in turns("one", "two"))
    path = tmp_path / "chat.jsonl"
    for content, expected in [(whole[:-20], ["one"]), (whole, ["one", "two"])]:
        path.write_text(content)
        assert ingest(home, [path]).problems == []
        assert stored(home) == expected


def test_a_bad_line_is_kept_masked_and_reported_once(home, tmp_path):
    one, two = turns("one", "two")
    path = write_lines(tmp_path / "chat.jsonl", [one, '{"text": "export A_TOKEN=hunter2024', two])
    [problem] = ingest(home, [path]).problems
    assert f"{path}, line 2" in problem
    assert stored(home) == ["one", "two"]
    os.utime(path, (1, 1))
    assert ingest(home, [path]).problems == []
    with reading(home) as db:
        assert db.column("SELECT raw FROM bad_lines") == ['{"text": "export A_TOKEN=[masked]']


def test_a_credential_reaches_no_file(home, transcript):
    call = {"type": "tool_use", "id": "c", "name": "sh", "input": {"command": "ls\nexport A_TOKEN=hunter2024"}}
    ingest(home, [transcript("my password is hunter2024", {"role": "assistant", "content": [call]})])
    assert ["[masked]" in raw for raw in stored(home, "raw")] == [True, True]
    assert not any(b"hunter2024" in path.read_bytes() for path in home.path.rglob("*") if path.is_file())


@pytest.mark.parametrize("content", ["", '{"other": 1}\n', "plain text\n", '{"role": "wizard", "text": "x"}\n'])
def test_what_yields_no_message_is_said_and_not_marked_done(home, tmp_path, content):
    path = tmp_path / "in" / "chat.jsonl"
    write_lines(path, []).write_text(content)
    for given in (path, path, path.parent, path.parent):
        assert any(str(given) in problem for problem in ingest(home, [given]).problems)
        assert has_work(home, [given])


def test_a_missing_path_is_refused(home, tmp_path):
    with pytest.raises(TridentError, match="does not exist"):
        ingest(home, [tmp_path / "nowhere"])


def test_a_workspace_with_no_transcript_is_no_error(home, tmp_path):
    write_lines(tmp_path / "notes/memory/2026-03-10.md", ["# Tuesday"])
    assert ingest(home, [tmp_path / "notes"]).problems == []
    assert not has_work(home, [tmp_path / "notes"])


def test_configured_paths_are_read_but_for_what_is_excluded(configure, tmp_path):
    write_lines(tmp_path / "in/a.jsonl", turns("kept") + turns("diary", session="private-1"))
    write_lines(tmp_path / "in/drafts/b.jsonl", turns("draft"))
    settings = f"[sources]\npaths = ['{tmp_path / 'in'}']\n"
    home = configure(settings + "exclude = ['private-*', 'drafts']")
    ingest(home)
    assert stored(home) == ["kept"]
    ingest(configure(settings))
    assert sorted(stored(home)) == ["diary", "draft", "kept"]


def test_a_span_of_time_leaves_the_rest_for_later(home, tmp_path):
    path = write_lines(tmp_path / "chat.jsonl", turns("one", "two", "three"))
    ingest(home, [path], since=datetime.fromisoformat(at(1)), until=datetime.fromisoformat(at(1)))
    assert stored(home) == ["two"]
    ingest(home, [path])
    assert stored(home) == ["one", "two", "three"]


@pytest.mark.parametrize("times", [0, None])
def test_an_interrupted_run_goes_on(home, tmp_path, monkeypatch, times):
    class Interrupted(Runner):
        def progress(self, stage, done, total):
            raise KeyboardInterrupt

    monkeypatch.setattr(writer, "BATCH_MESSAGES", 2)
    path = write_lines(tmp_path / "chat.jsonl", turns(*"ababa", ids=None, times=times))
    with pytest.raises(KeyboardInterrupt):
        ingest(home, [path], runner=Interrupted())
    assert ingest(home, [path]).counts["new_messages"] == 3
    assert stored(home) == list("ababa")


def test_replies_take_the_audience_of_their_turn(configure, transcript):
    home = configure("[owner]\nids = ['Ana']")
    reply = {"role": "assistant", "text": "ok"}
    group = [{"text": "hi", "audience": "Group:g", "speaker": speaker} for speaker in ("Ana", "Bo")]
    ingest(home, [transcript({"text": "hi", "audience": "sender:7"}, reply, "hi", reply, *group)], agent="work")
    assert stored(home, "audience") == ["sender:7", "sender:7", "owner", "owner", "group:g", "group:g"]
    assert stored(home, "by_owner") == [False, False, True, False, True, False]
    assert set(stored(home, "agent")) == {"work"}


def test_imported_messages_are_stored_once_and_noise_is_not_announced(home):
    messages = [Message(session="s", role="user", text=text) for text in ("ok", "ok", "NO_REPLY")]
    assert [store_messages(home, messages).counts["new_messages"] for _ in range(2)] == [3, 0]
    with reading(home) as db:
        assert count_waiting(db, "index") == 2


def test_a_file_that_drops_its_oldest_lines_loses_no_repeat(home, tmp_path):
    lines = turns("ok", "ok", "ok", "ok", times=None)
    for kept in (lines[:3], lines[1:]):
        ingest(home, [write_lines(tmp_path / "chat.jsonl", kept)])
    assert sorted(stored(home, "source_id")) == ["m0", "m1", "m2", "m3"]


def test_an_excluded_note_is_neither_read_nor_migrated(configure, tmp_path):
    for name in ("people.md", "private.md", "therapy/march.md"):
        (tmp_path / "work/memory" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "work/memory" / name).write_text(f"- About {name}\n")
    home = configure("[sources]\nexclude = ['private.*', 'therapy']")
    assert ingest_notes(home, {"main": [tmp_path / "work"]}).counts["new_notes"] == 1
    assert [route.path.name for route in plan_migration(home, [tmp_path / "work"]).routes] == ["people.md"]
