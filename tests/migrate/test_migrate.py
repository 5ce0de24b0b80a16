import json
import shutil
import sqlite3
from contextlib import closing

import lancedb
import pytest

from tests.support.snapshots import contents, found, places_holding
from tests.support.stored import current_memories, files_under, keep
from tests.support.transcripts import OpenClawState, events, from_channel, said, stored, uuid
from trident import Memory
from trident.erasure.erase import erase
from trident.erasure.plan import plan_erasure
from trident.errors import NotFoundError, TridentError
from trident.index.update import update_index
from trident.markdown.render import render
from trident.migrate.apply import migrate
from trident.migrate.plan import plan_migration
from trident.sources.ingest import ingest
from trident.store.database import reading

SECRET = "q8Zr2LmX91vTb7Kd"
FILES = {
    "MEMORY.md": "## Preferences\n\n- Answers in **metric** units\n\n## People\n\n- Marta:\n  - lives in Porto\n",
    "memory/decisions.md": f"- The shop runs on Postgres\n- [ ] pick a logo\n\n`SERVICE_TOKEN={SECRET}`\n",
    "memory/work.md": "* I work at Acme\n",
    "memory/2026-03-01.md": "- Spent the morning on the heron census\n",
    ".learnings/ERRORS.md": "## ERR-1\n### Summary\nThe deploy fails without a tag\n### Metadata\n- Source: chat\n",
    "SOUL.md": "- You are a kindly otter\n",
}
LCM = """
    CREATE TABLE conversations (conversation_id INTEGER PRIMARY KEY, session_id, session_key);
    CREATE TABLE messages (message_id INTEGER PRIMARY KEY, conversation_id, seq, role, content, created_at);
    CREATE TABLE message_parts (message_id, ordinal, part_type, tool_call_id, tool_name, tool_input);
    CREATE TABLE summaries (summary_id, conversation_id, kind, content);
    CREATE TABLE summary_messages (summary_id, message_id, ordinal);
    CREATE TABLE summary_parents (summary_id, parent_summary_id, ordinal);
    INSERT INTO conversations VALUES (1, 's1', 'agent:main:main'), (2, 's2', 'agent:main:telegram:group:77'),
        (3, 's3', 'agent:shop:telegram:direct:55');
    INSERT INTO summaries VALUES
        ('sum_a', 1, 'leaf', 'The kiln was chosen.'), ('sum_b', 1, 'leaf', 'A glaze was picked.'),
        ('sum_c', 1, 'condensed', 'Pottery plans so far.'), ('sum_d', 2, 'leaf', 'The group planned a picnic.');
    INSERT INTO summary_messages VALUES ('sum_a', 1, 0), ('sum_a', 2, 1), ('sum_b', 3, 0), ('sum_d', 5, 0);
    INSERT INTO summary_parents VALUES ('sum_c', 'sum_a', 0), ('sum_c', 'sum_b', 1);
    INSERT INTO message_parts VALUES (4, 0, 'tool', 'c1', 'lcm_grep', NULL);
"""
TURNS = [
    (1, "user", "Order the Nabertherm kiln for the studio"),
    (1, "assistant", "Ordered it"),
    (1, "user", f"Use celadon glaze, and SERVICE_TOKEN={SECRET}"),
    (1, "tool", "An echo of the kiln"),
    (2, "user", "Picnic on Sunday"),
    (3, "user", "I am allergic to nuts"),
]


@pytest.fixture
def workspace(tmp_path):
    for path, text in FILES.items():
        (tmp_path / "workspace" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "workspace" / path).write_text(text)
    return tmp_path / "workspace"


@pytest.fixture
def lcm(tmp_path, clock):
    clock.advance(days=365)
    with closing(sqlite3.connect(tmp_path / "lcm.db")) as database, database:
        database.executescript(LCM)
        for n, (conversation, role, text) in enumerate(TURNS, 1):
            row = n, conversation, n, role, text, "2027-01-03 09:05:00"
            database.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)", row)
    return tmp_path / "lcm.db"


def run(home, *paths):
    return migrate(home, plan_migration(home, paths))


def summaries(home):
    with reading(home) as db:
        return {row["text"]: row for row in db.rows("SELECT * FROM summaries WHERE level = 'imported'")}


def test_the_command_shows_asks_backs_up_and_leaves_the_originals(shared_prefect, home, workspace, cli):
    before = files_under(workspace)
    routes = json.loads(cli("migrate", workspace, "--dry-run", "--json").stdout)["routes"]
    assert {route["path"].rpartition("/")[2]: route["to"] for route in routes}["2026-03-01.md"] == "notes"
    assert "decision: 1" in cli("migrate", workspace, input="n\n", status=2).stdout
    assert not home.database.exists()

    assert json.loads(cli("migrate", workspace, "--json", input="y\n").stdout)["new_memories"] == 5
    assert files_under(workspace) == before
    [backup] = (home.path / "backups").iterdir()
    assert files_under(backup)["MEMORY.md"] == FILES["MEMORY.md"]
    assert "heron census" in found(home, "heron")[0]
    assert places_holding(home.path, SECRET) == places_holding(home.path, "kindly otter") == []


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("- ", "-\xa0")], ids=["plain", "windows"]
)
def test_list_items_become_memories_of_the_kind_that_their_place_names(home, workspace, saved):
    for path, text in FILES.items():
        (workspace / path).write_bytes(saved(text).encode())
    assert {memory.text: memory.kind for memory in plan_migration(home, [workspace]).memories} == {
        "Answers in metric units": "preference",
        "Marta: lives in Porto": "fact",
        "The shop runs on Postgres": "decision",
        "I work at Acme": "fact",
        "The deploy fails without a tag": "lesson",
    }


def test_a_line_is_not_written_back_and_neither_replaces_nor_returns(configure, workspace, clock):
    home = configure(f"workspace = '{workspace}'")
    keep(home, "I work at Birch", "fact")
    clock.advance(days=1)
    run(home)
    render(home)
    assert "I work at Acme" not in current_memories(home)
    assert (workspace / "MEMORY.md").read_text().count("metric") == 1
    assert (workspace / "MEMORY.md").read_text().startswith(FILES["MEMORY.md"])

    Memory(home).forget(current_memories(home)["The shop runs on Postgres"].id)
    before = contents(home)["memory_states"]
    assert not any(run(home).counts.values())
    assert contents(home)["memory_states"] == before


def test_lossless_claws_graph_can_be_walked_by_its_own_audience(home, lcm):
    original = lcm.read_bytes()
    report = run(home, lcm)
    assert (report.counts["new_messages"], report.counts["new_summaries"]) == (6, 4)
    assert set(stored(home, "agent, audience")) == {("main", "owner"), ("main", "group:77"), ("shop", "sender:55")}
    assert stored(home, where="role = 'tool'") == [""]
    top = summaries(home)["Pottery plans so far."]["id"]
    [node] = Memory(home).expand([top], max_depth=2)
    assert [[leaf.entry.text for leaf in child.children] for child in node.children] == [
        [TURNS[0][2], "Ordered it"],
        ["Use celadon glaze, and SERVICE_TOKEN=[masked]"],
    ]
    with pytest.raises(NotFoundError):
        Memory(home, audience="group:77").expand([top], max_depth=1)
    assert summaries(home)["The group planned a picnic."]["audience"] == "group:77"
    assert not any(run(home, lcm).counts.values())
    assert lcm.read_bytes() == original


def test_messages_that_openclaw_has_are_linked_and_keep_their_sender(home, lcm, tmp_path, monkeypatch):
    state = OpenClawState(tmp_path / "state", empty=True)
    state.add_session("s1", "agent:main:main", events(from_channel(TURNS[0][2], "99"), said("assistant", "Ordered it")))
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(state.path))
    shutil.move(lcm, state.path)
    run(home)
    assert stored(home, "source_id, audience", "text LIKE 'Order%'") == [(uuid(0), "sender:99"), (uuid(1), "sender:99")]
    assert stored(home, "audience, by_owner", "text LIKE '%celadon%'") == [("none", False)]
    audiences = {text: row["audience"] for text, row in summaries(home).items()}
    assert (audiences["The kiln was chosen."], audiences["Pottery plans so far."]) == ("sender:99", "none")
    assert ingest(home).counts["new_messages"] == 0


def test_erased_text_and_the_summaries_above_it_do_not_come_back(home, lcm, transcript):
    ingest(home, [transcript("Is a Nabertherm any good?")])
    erase(home, plan_erasure(home, matching="Nabertherm", agent="main"))
    run(home, lcm)
    assert set(summaries(home)) == {"A glaze was picked.", "The group planned a picnic."}
    assert places_holding(home.path, "Nabertherm") == []


@pytest.mark.parametrize("owner", [{"agentId": "main"}, {}], ids=["current", "before agents"])
def test_memory_lancedbs_rows_become_dated_unconfirmed_memories(home, tmp_path, owner):
    texts = [f"Locker {n} holds crate {n * 7}" for n in range(12)] + [f"SERVICE_TOKEN={SECRET}", "I prefer oolong tea"]
    rows = [
        {"id": uuid(text), "text": text, "vector": [0.0] * 4, "importance": 0.7, "createdAt": 1767225600000.0}
        | {"category": "preference" if "prefer" in text else "other", **owner}
        for text in texts
    ]
    lancedb.connect(tmp_path / "lancedb").create_table("memories", rows)
    assert run(home, tmp_path / "lancedb").counts["new_memories"] == 14
    tea = current_memories(home)["I prefer oolong tea"]
    assert (tea.kind, tea.valid_from.date().isoformat(), tea.may_stand) == ("preference", "2026-01-01", False)
    update_index(home)
    assert found(home, "oolong")[0] == tea.text
    assert places_holding(home.path, SECRET) == []
    assert run(home, tmp_path / "lancedb").counts["new_memories"] == 0


def test_bad_input_is_named(home, workspace, tmp_path):
    (tmp_path / "other.db").write_text("not a database, though long enough to be taken for one")
    (tmp_path / "table" / "memories.lance").mkdir(parents=True)
    for path, cause in [("nowhere", "There is no"), ("other.db", "lossless-claw"), ("table", "memory-lancedb")]:
        with pytest.raises(TridentError, match=cause):
            plan_migration(home, [tmp_path / path])
    (workspace / "memory/work.md").write_bytes("- café".encode("latin-1"))
    plan = plan_migration(home, [workspace], notes_only=["*"])
    assert ("UTF-8" in plan.problems[0], len(plan.routes), plan.memories) == (True, 4, [])
