import json
import zipfile
from pathlib import Path

import pytest

from tests.support.transcripts import stored, write_lines
from trident.sources.ingest import ingest

FIXTURES = Path(__file__).parents[1] / "fixtures" / "agents"
FINDABLE = "text != '' AND visibility = 'current'"
TALK = [
    ("user", "Which boats sail today?"),
    ("tool", "Gaivota 09:30"),
    ("assistant", "The Gaivota, at 09:30."),
    ("user", "Book three seats."),
]
CLAUDES_EXTRAS = [("user", "By the window."), ("summary", "Three seats are booked.")]


@pytest.mark.parametrize(
    ("name", "count", "extras"),
    [("claude-code.jsonl", 13, CLAUDES_EXTRAS), ("codex.jsonl", 10, []), ("conversations.json", 9, [])],
)
def test_the_live_branch_is_findable_and_the_rest_is_kept(home, name, count, extras):
    report = ingest(home, [FIXTURES / name])
    assert (report.counts["new_messages"], report.problems) == (count, [])
    assert stored(home, "role, text", FINDABLE) == TALK + extras
    assert stored(home, where="visibility = 'retracted'") == ["Book two seats.", "Two seats booked."]
    assert stored(home, where="raw LIKE '%Check the timetable.%'") == [""]
    assert stored(home, where="raw LIKE '%cat timetable%'") == [""]
    assert set(stored(home, "by_owner", "role = 'user'")) == {True}


@pytest.mark.parametrize("name", ["claude-code.jsonl", "codex.jsonl"])
def test_reading_line_by_line_gives_the_same_messages(home, tmp_path, name):
    columns = "id, text, tool, visibility, position"
    for line in (FIXTURES / name).read_text().splitlines():
        ingest(home, [write_lines(tmp_path / name, [line], "a")])
    grown = stored(home, columns)
    home.database.unlink()
    ingest(home, [FIXTURES / name])
    assert grown == stored(home, columns)


def test_a_later_export_in_a_zip_moves_the_live_branch(home, tmp_path):
    ingest(home, [FIXTURES / "conversations.json"])
    [conversation] = json.loads((FIXTURES / "conversations.json").read_text())
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("user.json", "{}")
        archive.writestr("export/conversations-000.json", json.dumps([conversation | {"current_node": "n8"}]))
    assert ingest(home, [tmp_path / "export.zip"]).counts["new_messages"] == 0
    assert stored(home, where="visibility = 'retracted'") == ["Book three seats."]
