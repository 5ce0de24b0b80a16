import json
import zipfile

import pytest
import zstandard

from tests.support.transcripts import stored, write_lines
from trident.sources import records
from trident.sources.ingest import ingest

TURNS = [
    {"session": "s", "id": "1", "role": "user", "time": "2026-03-14T09:00:00Z", "text": "Olá,\nmundo"},
    {"session": "s", "id": "2", "role": "assistant", "time": "2026-03-14T09:01:00Z", "text": "你好"},
]
RESPELT = [
    {"Session ID": "s", "ID": 1, "Role": "Human", "Timestamp": "14 March 2026, 9:00", "Content": "Olá,\r\nmundo"},
    {"session_id": "s", "id": 2, "ROLE": " AI ", "createdAt": 1773478860000, "content": [{"text": "你好"}]},
]
LINES = [json.dumps(turn, ensure_ascii=False) for turn in TURNS]


def test_a_file_saved_in_any_way_gives_the_same_messages(home, tmp_path):
    ways = {
        "plain.jsonl": "\n".join(LINES).encode(),
        "Área de trabalho #1?.JSONL": ("\r\n\r\n" + "\r\n \r\n".join(LINES) + "\r\n\r\n").encode("utf-8-sig"),
        "joined.txt": b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES),
        "respelt.ndjson": "\n".join(map(json.dumps, RESPELT)).encode(),
        "list.json": json.dumps(TURNS, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        "packed.jsonl.zst": zstandard.compress("\n".join(LINES).encode()),
    }
    results = []
    for name, content in ways.items():
        home.database.unlink(missing_ok=True)
        (tmp_path / name).write_bytes(content)
        assert ingest(home, [tmp_path / name]).problems == []
        results.append(stored(home, "id, source_id, role, time, text"))
    assert len(results[0]) == 2
    assert results == [results[0]] * len(ways)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_as_the_cause(home, tmp_path, encoding):
    (tmp_path / "chat.jsonl").write_bytes(f"{LINES[0]}\n".encode(encoding))
    assert "UTF-8" in ingest(home, [tmp_path / "chat.jsonl"]).problems[0]


def test_half_an_emoji_does_not_cost_the_message(home, transcript):
    ingest(home, [transcript("cut \ud83d")])
    assert stored(home) == ["cut ?"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Chat with Ana", "not valid JSON"),
        ("\r".join(LINES), "one object on each line"),
        ('{"role": "user", "text": "x", "time": "01/02/2026"}', "could be the month"),
        ('{"role": "user", "text": "x", "audience": "everyone"}', "audience"),
        ('{"role": "user", "text": "x", "by_owner": "perhaps"}', "true nor false"),
        ('{"role": "user", "text": "x", "deep": ' + "[" * 300 + "]" * 300 + "}", "nested"),
        ("[" * 5000, "nested"),
        (json.dumps({"role": "user", "text": "x" * 20_000}), "larger than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_line_that_cannot_be_taken_is_refused_alone(home, tmp_path, monkeypatch, line, cause):
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 10_000)
    [problem] = ingest(home, [write_lines(tmp_path / "chat.jsonl", [line, *LINES])]).problems
    assert "line 1" in problem
    assert cause in problem
    assert len(stored(home)) == 2


def test_archives_that_unpack_past_the_limit_are_refused(home, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_DECOMPRESSED_BYTES", 1000)
    (tmp_path / "a.jsonl.zst").write_bytes(zstandard.compress(b" " * 5_000_000))
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", " " * 5000)
    problems = ingest(home, [tmp_path / "a.jsonl.zst", tmp_path / "b.zip"]).problems
    assert ["unpacks to more than" in problem for problem in problems] == [True, True]


def test_a_list_longer_than_one_read_is_streamed(home, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MIB", 16)
    (tmp_path / "list.json").write_text(json.dumps([*TURNS, {"role": "user"}], indent=1))
    [problem] = ingest(home, [tmp_path / "list.json"]).problems
    assert "line 16" in problem
    assert len(stored(home)) == 2


def test_a_line_that_powershell_appended_is_named_as_another_encoding(home, tmp_path):
    appended = '{"role": "user", "text": "hello"}\r\n'.encode("utf-16-le")
    (tmp_path / "chat.jsonl").write_bytes(f"{LINES[0]}\n".encode() + appended)
    assert "line 2: The text is not in UTF-8" in ingest(home, [tmp_path / "chat.jsonl"]).problems[0]


def test_by_owner_in_any_spelling(home, transcript):
    spellings = {True: (None, "", "Y", " TRUE ", 1.0), False: ("No", 0, "f")}
    turns = [{"text": f"{meant} {value!r}", "by_owner": value} for meant in spellings for value in spellings[meant]]
    ingest(home, [transcript(*turns)])
    assert stored(home, "by_owner") == [True] * 5 + [False] * 3


@pytest.mark.parametrize(
    "pattern",
    ["diário [old]", "DIÁRIO*", "chats\\Diário [[]old]", "./chats/Diário*/", "~\\chats\\Diário*", "$HOME/link/Diário*"],
)
def test_an_exclusion_holds_however_it_is_typed(configure, tmp_path, monkeypatch, pattern):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_lines(tmp_path / "chats" / "Dia\u0301rio [old]" / "a.jsonl", LINES[:1])
    write_lines(tmp_path / "chats" / "b.jsonl", LINES[1:])
    (tmp_path / "link").symlink_to(tmp_path / "chats")
    home = configure(f"[sources]\nexclude = ['{pattern}']")
    ingest(home, [tmp_path / "link"])
    assert stored(home) == ["你好"]


@pytest.mark.parametrize("slip", ['"time": "01/02/2026"}', '"audience": "me"}', '"time": '])
def test_the_reply_to_a_skipped_turn_does_not_go_to_the_stranger_before_it(home, tmp_path, slip):
    lines = [
        '{"role": "user", "text": "Hello", "audience": "sender:7"}',
        '{"role": "user", "text": "What do I earn?", ' + slip,
        '{"role": "assistant", "text": "91k"}',
    ]
    ingest(home, [write_lines(tmp_path / "chat.jsonl", lines)])
    assert stored(home, "audience", where="text = '91k'") == ["owner" if "01/02" in slip else "none"]
