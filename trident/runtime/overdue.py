"""Jobs whose time has passed with no run, because the machine slept or no worker was up."""

from contextlib import suppress

from trident.errors import TridentError
from trident.home import Home
from trident.runtime.children import Child, Ready
from trident.runtime.deployments import Deployment, load_deployments
from trident.runtime.endpoint import worker_is_up
from trident.runtime.ledger import ledger, note_start
from trident.runtime.locks import UP_LOCK, is_held


def overdue_jobs(home: Home) -> list[Deployment]:
    """Each appears once, however many times it was missed."""
    now, overdue = home.now(), []
    with ledger(home) as entries:
        for job in load_deployments(home).values():
            if job.cron:
                entry = entries[job.name]
                entry.watched_since = entry.watched_since or now
                due = job.next_run(home, after=entry.started or entry.watched_since)
                if due and due <= now:
                    overdue.append(job)
    return overdue


def run_overdue(home: Home) -> list[str]:
    """Keep the schedules when no worker does. Blocks until the jobs end, and returns their names.

    They run in a process of their own, so the caller imports no Prefect.
    """
    if worker_is_up(home) or is_held(home, UP_LOCK) or is_held(home, "overdue"):
        return []
    with home.lock("overdue"):
        names = [job.name for job in overdue_jobs(home)]
        for name in names:
            note_start(home, name)  # a job that cannot start waits for its next time
        if names:
            with Child(home, "overdue", f"{__name__}:run_jobs", *names) as child:
                child.process.wait()
    return names


def run_jobs(home: Home, ready: Ready, *names: str) -> None:
    from trident.runtime.backlog import sync_has_work
    from trident.runtime.launch import run_flow

    deployments = load_deployments(home)
    for name in names:
        parameters = deployments[name].parameters
        if name != "sync" or sync_has_work(home, **parameters):
            with suppress(TridentError):  # the run has recorded its failure, and the other jobs are still due
                run_flow(home, name, **parameters)
