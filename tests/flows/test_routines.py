import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.prefect_server import eventually
from trident.runtime.launch import run_flow
from trident.runtime.prefect_server import start_lasting_server
from trident.snapshots.history import list_snapshots


@pytest.mark.parametrize("name", ["heartbeat", "decay", "briefing", "reflection"])
def test_a_routine_runs_and_leaves_its_summary(shared_prefect, home, name):
    assert run_flow(home, name).problems == []
    [summary] = shared_prefect.artifacts(shared_prefect.runs(name)[0]["id"])
    assert summary["key"] == f"trident-{name}"


def test_the_snapshot_before_updates_is_named(shared_prefect, home):
    assert run_flow(home, "pre-update-snapshot").problems == []
    assert [snapshot.name for snapshot in list_snapshots(home)] == ["pre-update"]


def test_upkeep_prunes_tridents_old_runs_and_nobody_elses(shared_prefect, home, clock):
    def run_of(flow, due):
        state = {"type": "SCHEDULED", "state_details": {"scheduled_time": due}}
        run = shared_prefect.post("/flow_runs/", flow_id=shared_prefect.post("/flows/", name=flow)["id"], state=state)
        shared_prefect.post("/artifacts/", type="markdown", data="counts", flow_run_id=run["id"])
        return run["id"]

    clock.time = datetime(2025, 1, 10, tzinfo=UTC)
    old = run_of("trident-embed", "2025-01-02T00:00:00Z")
    kept = [run_of("trident-embed", "2025-01-04T00:00:00Z"), run_of("theirs", "2025-01-02T00:00:00Z")]

    assert run_flow(home, "upkeep").counts["runs_pruned"] == 1
    left = shared_prefect.post("/flow_runs/filter", flow_runs={"id": {"any_": [old, *kept]}})
    assert {run["id"] for run in left} == set(kept)
    assert [len(shared_prefect.artifacts(run)) for run in (old, *kept)] == [0, 1, 1]


@pytest.mark.slow
def test_prefects_folder_holds_no_more_after_many_runs_than_after_one(home, clock):
    def rows():
        with closing(sqlite3.connect(home.prefect / "prefect.db")) as prefect:
            tables = [name for (name,) in prefect.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            expiring = ("events", "event_resources", "csrf_token")  # the server drops these by their age
            return {t: prefect.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables if t not in expiring}

    def after(runs):
        for _ in range(runs):
            run_flow(home, "decay")
        run_flow(home, "upkeep")
        return sorted(home.prefect.rglob("*"))

    clock.time = datetime.now(UTC) + timedelta(days=8)
    with start_lasting_server(home, port=0) as server:
        server.wait_until_ready()
        files = after(1)
        first = eventually(lambda: (now := rows())["task_run"] == 4 and now)  # those of upkeep itself
        assert after(20) == files
        eventually(lambda: all(count <= first[table] for table, count in rows().items()), seconds=60)
