from datetime import UTC, datetime

import pytest

from tests.support.stored import keep
from trident.markdown.blocks import write_block
from trident.markdown.files import memory_files
from trident.markdown.notes import has_work, ingest_notes
from trident.markdown.priorities import priorities
from trident.markdown.render import render
from trident.markdown.sections import SECTION_CHARS, split_sections
from trident.store.database import reading
from trident.store.items import all_ids, load_items

NOTE = "# Home\n\n## Boiler\nServiced in May.\n\n```\n# not a heading\n```\n\nGarden\n------\nRoses by the wall.\n"


def write(folder, **files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())


def notes(home):
    with reading(home) as db:
        return {item.text: item for item in load_items(db, "note", all_ids(db, "note"))}


def test_only_memory_files_are_read(home, tmp_path):
    workspace = tmp_path / "workspace"
    read = ["MEMORY.md", "HEARTBEAT.md", "session-state.md", "memory/a/b.md", ".learnings/ERRORS.md"]
    unread = ["SOUL.md", "USER.md", ".env", "memory/USER.md", "memory/id.key", "memory/.dreams/a.md", "src/a.md"]
    write(workspace, **{path: f"From {path}" for path in [*read, *unread, "memory/layer0/AGENT-PROMPT.md"]})
    write(tmp_path, **{"outside/a.md": "Outside"})
    (workspace / "memory/link.md").symlink_to(tmp_path / "outside/a.md")
    (workspace / "memory/folder").symlink_to(tmp_path / "outside")
    (workspace / "memory/me.md").symlink_to(workspace / "SOUL.md")
    ingest_notes(home, {"main": [workspace]})
    assert set(notes(home)) == {f"From {path}" for path in read}


def test_memory_files_lists_the_allowed_ones(home, folder):
    write(folder, **dict.fromkeys(["MEMORY.md", "SOUL.md", "memory/ontology/graph.jsonl", "memory/x.json"], "text"))
    assert memory_files(home, "main") == [folder / "MEMORY.md", folder / "memory/ontology/graph.jsonl"]


@pytest.mark.parametrize("saved", [NOTE, "\ufeff" + NOTE.replace("\n", "  \r\n"), NOTE.replace("\n", "\r")])
def test_a_file_is_cut_at_its_headings_however_it_was_saved(home, folder, saved):
    write(folder, **{"MEMORY.md": saved})
    ingest_notes(home, {})
    assert set(notes(home)) == {
        "Home > Boiler\nServiced in May.\n\n```\n# not a heading\n```",
        "Home > Garden\nRoses by the wall.",
    }


def test_a_long_section_is_split_without_loss():
    text = "\n".join(f"- fact number {n}" for n in range(500)) + "\n" + "字" * 5000
    parts = [section.text for section in split_sections(text)]
    assert max(map(len, parts)) <= SECTION_CHARS + 1
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_notes_are_versioned_and_leave_when_removed(home, folder):
    write(folder, **{"MEMORY.md": NOTE})
    assert has_work(home, {})
    ingest_notes(home, {})
    assert not has_work(home, {})
    for text in (NOTE.replace("May", "June"), NOTE):
        write(folder, **{"MEMORY.md": text})
        assert ingest_notes(home, {}).counts == {"new_notes": 1, "removed_notes": 1}
    assert "June" not in str(notes(home))
    (folder / "MEMORY.md").unlink()
    ingest_notes(home, {})
    assert not notes(home)
    assert not has_work(home, {})


def test_a_notes_time_comes_from_its_name_in_the_users_zone(configure, folder):
    home = configure('timezone = "Asia/Shanghai"')
    paths = ["memory/2026-01-05.md", "memory/daily/2026-01-06.md", "memory/2026-01-07-0930.md", "memory/2026-13-45.md"]
    write(folder, **{path: f"Log {n}" for n, path in enumerate(paths)})
    ingest_notes(home, {})
    assert [notes(home)[f"Log {n}"].time for n in range(4)] == [
        datetime(2026, 1, 5, 4, tzinfo=UTC),
        datetime(2026, 1, 6, 4, tzinfo=UTC),
        datetime(2026, 1, 7, 1, 30, tzinfo=UTC),
        home.now(),
    ]


def test_what_trident_wrote_is_never_a_note(home, folder, standing):
    keep(home, "No emoji")
    render(home)
    assert not has_work(home, {})
    write_block(folder / "SESSION-STATE.md", "session-state", "No emoji")
    entry = next(line for line in standing.read_text().splitlines() if "emoji" in line)
    write(folder, **{"memory/copy.md": f"{entry}\n\n<trident-memory>\nNo emoji\n</trident-memory>\n\nMine"})
    ingest_notes(home, {})
    assert set(notes(home)) == {"Mine"}


def test_credentials_are_masked_in_notes_and_priorities(home, folder):
    write(folder, **{"SESSION-STATE.md": "Ship Atlas\r\nexport SERVICE_TOKEN=zq81Lk0pWm42xv77", "HEARTBEAT.md": "Mail"})
    write_block(folder / "SESSION-STATE.md", "session-state", "Ours")
    ingest_notes(home, {})
    told = priorities(home, "main")
    assert told.startswith("Ship Atlas\n")
    assert told.endswith("Mail")
    assert "Ours" not in told
    assert "zq81" not in told + str(notes(home))


def test_a_file_in_another_encoding_is_reported_and_the_rest_is_read(home, folder):
    write(folder, **{"MEMORY.md": "Fine"})
    (folder / "HEARTBEAT.md").write_text("Mail", encoding="utf-16")
    [problem] = ingest_notes(home, {}).problems
    assert "HEARTBEAT.md is not in UTF-8" in problem
    assert set(notes(home)) == {"Fine"}
