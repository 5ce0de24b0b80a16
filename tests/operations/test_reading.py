import json
from datetime import UTC, date, datetime

import pytest

from tests.support.calls import call_tool, learn
from trident import Memory, TridentError
from trident.errors import NotFoundError


@pytest.fixture
def memory(home):
    return Memory(home)


def test_the_public_interface(home, transcript, cli):
    with Memory(home.path) as memory:
        memory.ingest(str(transcript("Staging runs on the Frankfurt cluster.", "Lunch was good.")))
        hits = memory.search("where does staging run?", scope="messages", limit=10, agent="main")
    assert (hits[0].text, hits[0].sources) == ("Staging runs on the Frankfurt cluster.", ["chat-0"])

    fields = {"id", "type", "kind", "text", "time", "score", "sources"}
    stored = json.loads(cli("remember", "I prefer tabs over spaces.", "--json").stdout)
    assert fields <= set(stored)
    assert "I prefer tabs over spaces." in (home.workspace("main") / "MEMORY.md").read_text()
    found = json.loads(cli("search", "tabs", "--scope", "both", "--explain", "--json").stdout)
    assert found[0]["id"] == stored["id"]
    assert found[0]["shares"]
    assert [entry["id"] for entry in json.loads(cli("list", "--limit", 5, "--json").stdout)] == [stored["id"]]
    assert stored["id"][:8] in cli("list", "--tier", "HOT").stdout
    counts = json.loads(cli("stats", "--metrics", "--json").stdout)
    assert (counts["messages"], counts["memories"], counts["pending"]) == (2, 1, 2)
    assert "Nothing has the id" in cli("get", "ffffff", status=2).stderr


def test_a_date_is_a_whole_day_in_the_users_zone(configure, transcript):
    memory = Memory(configure('timezone = "Asia/Shanghai"'))
    memory.ingest(transcript("The boiler was serviced.", start=datetime(2026, 3, 8, 19, 53, tzinfo=UTC)))

    def finds(**period):
        return bool(memory.search("boiler", **period))

    assert finds(since="2026-03-09", until=date(2026, 3, 9))
    assert finds(since="yesterday", until="9 March 2026")
    assert not finds(until="2026-03-08")
    assert not finds(until="2026-03-09T03:00")


def test_list_filters_and_sorts(memory, clock):
    first = memory.remember("The office is in Porto.", kind="fact", importance=0.9, tier="cold")
    clock.advance(days=1)
    second = memory.remember("We chose Postgres for billing.", kind="decision", pinned=True)
    memory.log("Started the migration.")

    def listed(**options):
        return [entry.id for entry in memory.list(**options)]

    assert listed() == [second.id, first.id]
    assert listed(sort="importance") == [first.id, second.id]
    assert listed(tier="cold") == listed(kind="Fact") == listed(as_of="2026-03-10") == [first.id]
    assert listed(pinned=True) == listed(limit=1) == [second.id]
    assert [entry.text for entry in memory.list(kind="log")] == ["Started the migration."]
    memory.forget(first.id[:6])
    assert (listed(), listed(forgotten=True)) == ([second.id], [first.id])


def test_fetching_and_expanding_are_uses_and_being_returned_is_not(memory):
    stored = memory.remember("The VPN gateway is vpn.birch.example.")

    def uses():
        return memory.explain(stored.id).details["uses"]

    assert memory.search("VPN gateway") and memory.recall("Which VPN gateway?").items
    assert uses() == 0
    assert memory.get(stored.id[:6]).text == stored.text
    memory.expand(stored.id)
    assert uses() == 2


def test_a_message_expands_to_its_turns_and_explains_its_memories(home, memory, transcript):
    learn(home, transcript("Good morning.", "I am allergic to peanuts.", "What is for lunch?", "Goodbye."))
    [branch] = memory.expand("chat-1", max_depth=1)
    assert [turn.entry.sources for turn in branch.children] == [["chat-0"], ["chat-1"], ["chat-2"]]
    [made] = memory.explain(branch.entry.id).memories
    explanation = memory.explain(made.id, query="peanut allergy")
    assert [source.sources for source in explanation.sources] == [["chat-1"]]
    assert explanation.rank and explanation.entry.shares
    assert [child.entry.id for child in memory.expand(made.id)[0].children] == [branch.entry.id]


def test_a_model_pages_through_a_long_text(home, memory, transcript):
    text = "".join(f"Row {n} of the kestrel census. " for n in range(1500)).strip()
    memory.ingest(transcript({"role": "tool", "text": text}))
    [hit] = call_tool(home, "memory_search", {"query": "kestrel census", "maxResults": 1, "corpus": "sessions"})
    assert len(hit.text) < 2100
    pages, line = [], 1
    while line:
        excerpt = call_tool(home, "memory_get", {"path": hit.id, "from": line})
        pages.append(excerpt.text)
        line = excerpt.next_line
    assert len(pages) > 1
    assert "".join(pages) == memory.search("kestrel census")[0].text


def test_get_reads_memory_files_and_nothing_else(home):
    folder = home.workspace("main")
    (folder / "memory").mkdir(parents=True)
    (folder / "memory/Trip.md").write_bytes("\ufeffone\r\ntwo\r\nmy password is hunter2222\r\n".encode())
    (folder / "SOUL.md").write_text("private")
    (home.path / "outside.md").write_text("private")
    (folder / "memory/link.md").symlink_to(home.path / "outside.md")

    excerpt = call_tool(home, "memory_get", {"path": "./memory/trip.md", "lines": 2, "corpus": "memory"})
    assert (excerpt.text, excerpt.next_line) == ("one\ntwo\n", 3)
    assert "hunter2222" not in call_tool(home, "memory_get", {"path": "memory/Trip.md", "from": 3}).text
    for path in ("SOUL.md", "memory/../SOUL.md", "../../outside.md", "memory/link.md", str(home.path / "outside.md")):
        with pytest.raises(NotFoundError):
            call_tool(home, "memory_get", {"path": path})


def test_a_context_steers_until_it_expires(memory, transcript, clock):
    memory.ingest(
        transcript("The Atlas database runs on port 5433.", name="one"),
        transcript("The Borealis database runs on port 5544.", name="two"),
    )

    def best():
        return memory.search("which port does the database run on?")[0].text

    unsteered = best()
    other = "Borealis" if "Atlas" in unsteered else "Atlas"
    memory.set_context(f"Working on {other}", ttl_hours=1)
    assert other in best()
    clock.advance(hours=2)
    assert best() == unsteered
    memory.set_context(f"Working on {other}")
    memory.clear_context()
    assert best() == unsteered


def test_an_id_that_fits_several_messages_is_refused(memory, transcript):
    memory.ingest(*(transcript({"id": "m1", "text": f"Hello from {name}."}, name=name) for name in ("a", "b")))
    with pytest.raises(TridentError, match="several ids"):
        memory.get("m1")


def test_the_largest_limit_that_is_offered_works_and_a_larger_one_is_refused(memory, transcript):
    memory.ingest(transcript("Staging runs on the Frankfurt cluster."))
    assert "Frankfurt" in memory.recall("Which cluster does staging run on?", limit=1000).text
    with pytest.raises(TridentError, match=r"limit.*1000"):
        memory.search("staging", limit=1001)
