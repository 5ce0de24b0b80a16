"""Looks after Prefect's own record of Trident's runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from uuid import UUID

import psutil
from prefect import get_client
from prefect.client.schemas import filters
from prefect.client.schemas.objects import StateType
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from trident.home import Home
from trident.runtime.deployments import flow_name, load_deployments
from trident.stages import Report
from trident.tasks.attempts import HOUR, stage_task
from trident.tasks.upkeep import report_failure

PAGE = 200


@contextmanager
def watched(home: Home, flow_run_id: UUID, job: str) -> Iterator[None]:
    """Leave a marker for as long as the run lasts. Prefect would show a killed run as running for ever.

    `job` is empty for a subflow, whose end is its parent's failure.
    """
    marker = _markers(home) / f"{flow_run_id}.{os.getpid()}"
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.write_text(job)
    try:
        yield
    finally:
        marker.unlink(missing_ok=True)


def close_killed_runs(home: Home, current: UUID) -> None:
    for marker in _markers(home).glob("*.*"):
        if not psutil.pid_exists(int(marker.suffix[1:])):
            with get_client(sync_client=True) as client, suppress(ObjectNotFound):
                run = client.read_flow_run(UUID(marker.stem))
                if run.state_type == StateType.RUNNING and run.id != current:  # a retry keeps the id
                    client.set_flow_run_state(run.id, Crashed(message="Its process was killed."), force=True)
            with suppress(FileNotFoundError):  # another run may have been quicker
                job = marker.read_text()
                marker.unlink()
                if job:
                    report_failure(home, job, "Its process was killed, perhaps for lack of memory.")


@stage_task("Prune Prefect's history", timeout_seconds=HOUR)
def prune_history(home: Home) -> Report:
    """Delete Trident's old runs and their artifacts. On a shared server, other flows' runs stay."""
    before = home.now() - timedelta(days=home.settings.prefect.history_days)
    ours = filters.FlowFilter(name=filters.FlowFilterName(any_=[flow_name(name) for name in load_deployments(home)]))
    old = filters.FlowRunFilter(
        expected_start_time=filters.FlowRunFilterExpectedStartTime(before_=before),
        state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(not_any_=[StateType.RUNNING])),
    )
    report = Report()
    with get_client(sync_client=True) as client:
        while runs := client.read_flow_runs(flow_filter=ours, flow_run_filter=old, limit=PAGE):
            theirs = filters.ArtifactFilter(flow_run_id=filters.ArtifactFilterFlowRunId(any_=[run.id for run in runs]))
            while artifacts := client.read_artifacts(artifact_filter=theirs, limit=PAGE):
                for artifact in artifacts:
                    client.delete_artifact(artifact.id)
            for run in runs:
                with suppress(ObjectNotFound):  # a subflow may have gone with its parent
                    client.delete_flow_run(run.id)
            report.counts["runs_pruned"] += len(runs)
    return report


def _markers(home: Home) -> Path:
    return home.prefect / "running"
