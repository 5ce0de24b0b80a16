from datetime import UTC, datetime

import pytest

from trident.runtime.launch import run_flow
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
