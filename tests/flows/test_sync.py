import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from tests.support.model_server import ModelServer, Raw
from tests.support.prefect_server import eventually
from tests.support.prefect_up import files_holding, processes_of
from trident import Memory
from trident.erasure import erase
from trident.errors import TridentError
from trident.index.update import indexed_ids
from trident.notify import take_unread
from trident.runtime import pipeline
from trident.runtime.backlog import layer_has_work
from trident.runtime.launch import run_flow
from trident.snapshots.history import list_snapshots

SAID = "We decided to use PostgreSQL for the Quillfeather ledger."
WORD = b"Quillfeather"


def found(home, query):
    with Memory(home.path) as memory:
        return [hit.text for hit in memory.search(query, scope="messages")]


def start_sync(*arguments):
    command = [sys.executable, "-m", "trident", "sync", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_first_sync_fills_every_layer_and_a_second_needs_no_prefect(home, transcript, cli, tmp_path):
    transcript(SAID)
    with ModelServer() as elsewhere:  # stands for the user's other Prefect work, and for a proxy
        (tmp_path / ".env").write_text(f"PREFECT_SERVER_DATABASE_CONNECTION_URL=sqlite+aiosqlite:///{tmp_path}/x.db")
        variables = {"PREFECT_API_URL": elsewhere.address, "PREFECT_HOME": str(tmp_path / "theirs")}
        first = cli("sync", "chat.jsonl", cwd=tmp_path, env=os.environ | variables | {"http_proxy": elsewhere.address})
    assert elsewhere.requests == []
    assert sorted(path.name for path in tmp_path.iterdir()) == [".env", "chat.jsonl", "home"]

    assert "New messages   1\n  Memories kept  1" in first.stdout
    assert str(home.workspace("main")) in first.stdout
    assert first.stderr == ""
    assert "PostgreSQL" in (home.workspace("main") / "MEMORY.md").read_text()
    assert found(home, "ledger database") == [SAID]
    assert len(list_snapshots(home)) == 1

    assert processes_of(home) == []
    assert files_holding(WORD, home.prefect, home.logs) == []
    with closing(sqlite3.connect(home.prefect / "prefect.db")) as prefect:
        [(summary,)] = prefect.execute("SELECT data FROM artifact WHERE key = 'trident-sync'")
        assert "new messages: 1" in summary
        assert prefect.execute("SELECT DISTINCT state_name FROM task_run").fetchall() == [("Completed",)]

    second = cli("sync", tmp_path / "chat.jsonl", "--json", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(second.stdout)["new_messages"] == 0
    imported = {line.rpartition("|")[2].strip() for line in second.stderr.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"prefect", "litellm", "lancedb", "pandera", "dvc"}
    assert len(list_snapshots(home)) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sync"], "Found nothing to read"),
        (["sync", "missing.jsonl"], "no file or folder at missing.jsonl"),
        (["backfill", "--since", "03/04/2026"], "either number could be the month"),
        (["backfill", "--since", "2026-05-01", "--until", "2026-04-01"], "Swap"),
    ],
)
def test_bad_input_is_refused_before_prefect_starts(home, cli, arguments, cause):
    assert cause in cli(*arguments, status=2).stderr
    assert not (home.prefect / "prefect.db").exists()


def test_a_layer_that_raises_leaks_no_text_and_stops_no_other(
    shared_prefect, prefect_home, home, transcript, monkeypatch, capfd
):
    def broken(*arguments):
        raise ValueError(f"cannot write {SAID}")

    with monkeypatch.context() as patch:
        patch.setattr("trident.markdown.render.render", broken)
        [problem] = pipeline.sync(home, [transcript(SAID)]).problems
        with pytest.raises(TridentError, match="Write markdown failed"):
            run_flow(home, "render")

    assert problem.startswith("Write markdown failed: ValueError in tasks/layers.py")
    assert found(home, "ledger") == [SAID]
    assert shared_prefect.runs("sync")[0]["state_name"] == "Incomplete"
    assert [run["state_name"] for run in shared_prefect.runs("render")[:2]] == ["Failed", "Failed"]
    assert files_holding(b"ValueError in tasks/layers.py", prefect_home.prefect)  # so the search below can find
    assert files_holding(WORD, prefect_home.path, home.prefect, home.logs) == []
    assert WORD.decode() not in "".join(capfd.readouterr())

    assert pipeline.sync(home).problems == []
    assert "PostgreSQL" in (home.workspace("main") / "MEMORY.md").read_text()


def test_a_transcript_is_new_to_each_agent_once(shared_prefect, home, transcript):
    paths = [str(transcript(SAID))]
    run_flow(home, "ingest", paths=paths, agent="ana")
    assert not layer_has_work(home, "ingest", paths=paths, agent="ana")
    assert layer_has_work(home, "ingest", paths=paths, agent="ben")


def test_a_passing_fault_is_tried_again(shared_prefect, home, monkeypatch):
    from trident.runtime import logs

    faults, rotate = [BlockingIOError(11, "Try again")], logs.rotate_logs

    def flaky(home):
        if faults:
            raise faults.pop()
        return rotate(home)

    monkeypatch.setattr(logs, "rotate_logs", flaky)
    assert run_flow(home, "upkeep").problems == []
    assert faults == []


def test_search_does_not_wait_for_a_model_and_repeated_failure_is_noticed_once(shared_prefect, configure, transcript):
    found_when_asked = []

    def refuse(request):
        found_when_asked.append(found(home, "ledger"))
        return Raw(status=401)

    with ModelServer(refuse) as model:
        home = configure(model.settings() + "[prefect]\nfailures_before_notice = 2")
        notices = []
        for _ in range(3):
            report = pipeline.sync(home, [transcript(SAID)])
            assert report.problems
            assert report.counts["pending"] == 1
            notices.append([notice for notice in take_unread(home, "main") if "in a row" in notice])

    assert found_when_asked[0] == [SAID]
    assert [len(each) for each in notices] == [0, 1, 0]


def test_a_killed_sync_leaves_no_process_and_the_one_that_waited_finishes(configure, transcript):
    asked, killed = threading.Event(), threading.Event()

    def stall(request):
        asked.set()
        killed.wait()
        return {"statements": [], "summary": "A database was chosen."}

    with ModelServer(stall) as model:
        home, path = configure(model.settings()), transcript(SAID)
        with start_sync(path) as first:
            eventually(lambda: asked.is_set() or first.poll() is not None)
            with start_sync(path, "--json") as second:
                assert "Waiting" in second.stderr.readline()
                first.kill()
                first.wait()
                killed.set()
                assert json.loads(second.communicate()[0])["pending"] == 0

    eventually(lambda: not processes_of(home))
    with closing(sqlite3.connect(home.prefect / "prefect.db")) as prefect:
        query = "SELECT state_name FROM flow_run WHERE parent_task_run_id IS NULL ORDER BY created"
        assert prefect.execute(query).fetchall() == [("Crashed",), ("Completed",)]


def test_sync_and_rebuild_bring_back_what_the_store_implies(shared_prefect, home, transcript):
    pipeline.sync(home, [transcript(SAID)])
    ids, bucket = indexed_ids(home), home.workspace("main") / "MEMORY.md"
    markdown = bucket.read_text()

    shutil.rmtree(home.index)
    erase.owe_erasure(home, "purge")
    assert pipeline.sync(home).problems == []
    assert indexed_ids(home) == ids
    assert not erase.has_work(home)

    for path in home.index.rglob("data/*.lance"):
        path.write_bytes(b"damaged")
    assert pipeline.sync(home).problems == []
    assert found(home, "ledger") == [SAID]

    shutil.rmtree(home.index)
    bucket.unlink()
    assert run_flow(home, "rebuild").problems == []
    assert indexed_ids(home) == ids
    assert bucket.read_text() == markdown
