import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.snapshots import contents, current_texts, found, places_holding, remember, take_in
from tests.support.stored import keep
from trident.erasure import stages
from trident.erasure.erase import erase, finish_erasure, has_work
from trident.erasure.plan import plan_erasure
from trident.errors import TridentError
from trident.health.doctor import examine
from trident.health.results import save_results
from trident.home import Home
from trident.lifecycle import manage
from trident.lifecycle.writes import acknowledged
from trident.migrate.apply import migrate
from trident.migrate.plan import plan_migration
from trident.notify import notify
from trident.snapshots.create import create_snapshot
from trident.snapshots.history import list_snapshots
from trident.snapshots.remotes import pull, push
from trident.snapshots.restore import restore
from trident.store.database import reading, transaction
from trident.store.memories import select_memories

TURNS = (
    "Remember that my doctor is Quorvath Zelnik. I prefer green tea to coffee.",
    {"role": "assistant", "text": "Noted, Dr Zelnik it is. Enjoy the tea."},
    {"role": "tool", "text": '{"contacts": "doctor\\nQuorvath Zelnik", "count": 1}'},
    "We decided to use PostgreSQL for billing.",
)


def memory_about(home, word):
    with reading(home) as db:
        return select_memories(db, "contains(text, ?)", [word])[0]


def assert_gone(home, *words):
    for word in words:
        assert places_holding(home.path, word) == []


def test_a_memory_is_erased_from_every_byte_and_stays_erased(home, clock, transcript, tmp_path):
    chat = transcript(*TURNS)
    chat.write_text(chat.read_text() + '{"text": "my doctor is Quorvath Zelnik", broken\n')
    (home.workspace("main") / "memory").mkdir(parents=True)
    (home.workspace("main") / "memory" / "people.md").write_text("My doctor is Quorvath Zelnik.\nAna is my sister.\n")
    take_in(home, chat)
    create_snapshot(home, "first")
    clock.advance(days=1)
    memory = memory_about(home, "Zelnik")
    with acknowledged(home) as db:
        manage.edit(db, memory, "My doctor is Brantoxa", "owner")
    notify(home, "briefing:1", "Briefing", memory.text)
    home.logs.mkdir(exist_ok=True)
    (home.logs / "server.log.1").write_text(f"GET {memory.text}\n")
    take_in(home)
    create_snapshot(home)
    others = current_texts(home) - {"My doctor is Brantoxa"}
    assert len(others) == 2 and len(places_holding(home.path, "Zelnik")) > 8

    plan = plan_erasure(home, memory_id=memory.id[:8], agent="main")
    assert len(plan.memories) == 2 and "transcript of session 'chat'" in plan.describe()
    assert not erase(home, plan).problems
    assert_gone(home, "Zelnik", "Quorvath", "Brantoxa")
    assert current_texts(home) == others
    assert any("green tea" in text for text in found(home, "green tea", scope="messages"))
    assert "Ana is my sister." in (home.workspace("main") / "memory" / "people.md").read_text()

    # DVC itself can still read a rewritten snapshot.
    tag = f"snapshots/{list_snapshots(home)[-1].id}"
    command = [sys.executable, "-m", "dvc", "get", ".", "export", "--rev", tag, "-o", tmp_path / "got"]
    subprocess.run(command, cwd=home.snapshots, check=True, env=os.environ | {"DVC_SITE_CACHE_DIR": str(tmp_path)})
    assert json.loads((tmp_path / "got" / "manifest.json").read_text())["rows"]["memories"] == 2

    for snapshot in list_snapshots(home)[1:]:
        restore(home, snapshot.id)
        assert current_texts(home) == others
    chat.write_text(chat.read_text().replace('"chat-', '"renumbered-'))
    take_in(home, chat)
    assert len(contents(home)["messages"]) == len(TURNS)
    take_in(home, transcript(*TURNS, name="copy"))
    assert current_texts(home) == others
    assert_gone(home, "Zelnik", "Quorvath", "Brantoxa")


def test_a_pull_brings_nothing_back_here_or_on_a_new_machine(home, clock, transcript, tmp_path):
    remotes = str(tmp_path / "pointers.git"), str(tmp_path / "data")
    take_in(home, transcript(*TURNS))
    create_snapshot(home, "about Zelnik")
    push(home, *remotes)
    plan = plan_erasure(home, matching="zelnik", agent="main")
    assert "DVC remote" in plan.describe()
    erase(home, plan)
    push(home, *remotes)

    new = Home.open(tmp_path / "new", clock)
    pull(new, *remotes)
    assert len(list_snapshots(new)) >= 2 and current_texts(new) == current_texts(home)
    assert_gone(new, "Zelnik")

    shutil.rmtree(home.snapshots)
    assert pull(home, *remotes).counts["pulled_snapshots"] == 2
    assert_gone(home, "Zelnik")


def test_a_session_goes_whole_and_may_go_on(home, clock, transcript):
    shared = "We decided to use PostgreSQL for billing."
    take_in(home, transcript(*TURNS, "Brantoxa"), transcript(shared, name="other"))
    erase(home, plan_erasure(home, session="chat", agent="main"))
    assert [row["text"] for row in contents(home)["messages"]] == [shared]
    assert len(current_texts(home)) == 1

    later = {"text": "The office is in Porto.", "time": clock().replace(hour=13).isoformat()}
    chat = transcript(*TURNS, "Brantoxa", later)
    chat.write_text(chat.read_text().replace('"chat-', '"renumbered-'))
    take_in(home, chat)
    assert {row["text"] for row in contents(home)["messages"]} == {shared, later["text"]}
    assert_gone(home, "Zelnik", "Brantoxa", "green tea")


@pytest.mark.parametrize("step", ["erase_from_store", "erase_from_files", "erase_from_index", "create_snapshot"])
def test_the_next_run_finishes_a_killed_erasure(home, monkeypatch, step):
    memory = remember(home, "My locker code is ZEBRA4471")
    remember(home, "I like tea")
    take_in(home)
    create_snapshot(home)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(stages, step, lambda *arguments: 1 / 0)
        erase(home, plan_erasure(home, memory_id=memory.id, agent="main"))
    assert has_work(home)
    assert not finish_erasure(home).problems
    assert not has_work(home)
    assert current_texts(home) == {"I like tea"}
    assert_gone(home, "ZEBRA4471")


def test_a_plan_leaves_similar_facts_and_common_words_alone(home, transcript):
    take_in(
        home,
        transcript(
            "Remember that the staging server runs on port 8443.",
            {"role": "assistant", "text": "Got it: 8443 from now on. The server looks healthy."},
            "Remember that the production server runs on port 9443.",
            {"role": "assistant", "text": "Staging server, port 8443. Production server runs on port 9443."},
        ),
    )
    before = contents(home)
    plan = plan_erasure(home, memory_id=memory_about(home, "8443").id, agent="main")
    assert contents(home) == before
    assert len(plan.memories) == 1 and not plan.edited_memories and plan.messages == 3
    assert all("8443" in phrase and "9443" not in phrase and phrase != "8443" for phrase in plan.phrases)


@pytest.mark.parametrize(
    ("request_", "message"),
    [({}, "one way"), ({"matching": " a."}, "at least 3"), ({"session": "unknown"}, "no session")],
)
def test_an_unclear_request_is_refused(home, request_, message):
    with pytest.raises(TridentError, match=message):
        plan_erasure(home, agent="main", **request_)


def test_an_imported_summary_above_erased_words_is_emptied_in_snapshots_too(home, transcript):
    take_in(home, transcript(*TURNS))
    with transaction(home) as db:
        db.execute(
            "INSERT INTO summaries SELECT * REPLACE ('imported' AS level, 'abcdef0123456789' AS id, "
            "'They see a Moldavian physician.' AS text) FROM summaries WHERE level = 'conversation'"
        )
    create_snapshot(home)
    assert any(place.startswith("snapshots") for place in places_holding(home.path, "Moldavian"))
    erase(home, plan_erasure(home, matching="Quorvath Zelnik"))
    assert_gone(home, "Moldavian")


def test_the_last_health_report_keeps_no_erased_name(home):
    memory = keep(home, "Brantoxa ships in May", "project", topic="Brantoxa")
    take_in(home)
    (home.workspace("main") / "memory/projects/brantoxa.md").unlink()
    save_results(home, examine(home, ["buckets"]))
    assert "health.json" in places_holding(home.path, "Brantoxa")
    erase(home, plan_erasure(home, memory_id=memory.id))
    assert "health.json" not in places_holding(home.path, "Brantoxa")


def test_no_name_is_left_in_backups_and_no_file_is_lost_to_another(home, tmp_path):
    notes = {"Zelnik/zelnik.md": "Mondays", "zelnik-1.md": "Tuesdays", "zelnik_2.md": "Fridays", "ZELNIK.md": "Noon"}
    for name, text in notes.items():
        (tmp_path / "work/memory" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "work/memory" / name).write_text(text)
    (tmp_path / "work/memory/zelnik.md").write_text("Night")
    migrate(home, plan_migration(home, [tmp_path / "work"]))
    plan = plan_erasure(home, matching="Zelnik")
    assert "the name of your note memory/zelnik.md" in plan.describe()
    erase(home, plan)
    assert_gone(home, "Zelnik")
    assert {path.read_text() for path in home.backups.rglob("*.md")} == {*notes.values(), "Night"}


def test_text_that_only_the_index_still_holds_is_erased(home, transcript, tmp_path):
    take_in(home, transcript("I like tea"))
    shutil.copy(home.database, tmp_path / "older")
    take_in(home, transcript("Did Brantoxa call?", name="later"))
    shutil.copy(tmp_path / "older", home.database)
    assert any(place.startswith("index") for place in places_holding(home.path, "Brantoxa"))
    erase(home, plan_erasure(home, matching="Brantoxa"))
    assert_gone(home, "Brantoxa")


def test_prefect_keeps_no_erased_name_from_an_error(home, cli, transcript):
    note = home.workspace("main") / "memory/brantoxa.md"
    note.parent.mkdir(parents=True)
    note.write_text("Ships in May", encoding="utf-16")
    cli("sync", transcript("I like tea"), status=1)
    note.unlink()
    assert places_holding(home.prefect, "Brantoxa")
    assert not erase(home, plan_erasure(home, matching="Brantoxa")).problems
    assert_gone(home, "Brantoxa")


def test_no_name_of_a_deleted_note_is_left_in_a_snapshot(home):
    folder = home.workspace("main") / "memory/Zelnik"
    folder.mkdir(parents=True)
    for name in ("dr.zelnik.md", "dr-zelnik.md"):
        (folder / name).write_text("Mondays at noon")
    take_in(home)
    create_snapshot(home, "first")
    shutil.rmtree(folder)
    take_in(home)
    erase(home, plan_erasure(home, matching="Dr Zelnik"))
    erase(home, plan_erasure(home, matching="Zelnik"))
    assert_gone(home, "Zelnik")
    restore(home, "first")
    assert len(list(folder.parent.glob("██████/*.md"))) == 2


def test_the_plan_names_a_note_that_cannot_be_searched(home):
    remember(home, "My doctor is Zelnik")
    take_in(home)
    (home.workspace("main") / "memory/people.md").write_text("My doctor is Zelnik", encoding="utf-16")
    assert "people.md, which is not in UTF-8" in plan_erasure(home, matching="Zelnik").describe()
