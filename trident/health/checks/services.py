"""Trident's own servers and scheduled jobs."""

from datetime import timedelta

import httpx

from trident.errors import TridentError
from trident.health.checks.definition import NotApplicable, check, fail_on, when
from trident.home import Home
from trident.runtime.deployments import load_deployments
from trident.runtime.endpoint import configured_endpoint, lasting_endpoint, worker_is_up
from trident.runtime.launch import ANSWER_SECONDS, answers
from trident.runtime.ledger import ledger
from trident.server.address import server_url
from trident.server.tokens import load_tokens

LATENESS = timedelta(hours=2)
OWN_JOB = "health-check"


@check("Start `trident up`, or check `api_url` under [prefect]. Its output is in logs/ in the home.")
def prefect(home: Home) -> str:
    endpoint = configured_endpoint(home) or lasting_endpoint(home)
    if endpoint is None:
        raise NotApplicable("`trident up` is not running, so commands start a temporary server.")
    if not answers(endpoint):
        raise TridentError("The Prefect server does not answer.")
    return "The Prefect server answers, and takes Trident's login."


@check("Start `trident up`. `trident service install` keeps it running.", needs="settings")
def schedules(home: Home) -> str:
    jobs = [job for job in load_deployments(home).values() if job.cron]
    with ledger(home) as entries:
        has_run_on_schedule = entries["backup"].started
        starts = {job.name: entries[job.name].started or entries[job.name].watched_since for job in jobs}
    if not (has_run_on_schedule or worker_is_up(home) or server_url(home)):
        raise NotApplicable("Nothing runs on a schedule here. `trident up` starts that.")
    due = {job.name: job.next_run(home, after=start) for job in jobs if (start := starts[job.name])}
    late = {name: time for name, time in due.items() if time and home.now() - time > LATENESS}
    fail_on([f"{name} was due at {when(home, time)}." for name, time in late.items()])
    return f"No scheduled job is late ({len(jobs)})."


@check("Prefect's UI, or the job's own command, says why it fails.")
def jobs(home: Home) -> str:
    with ledger(home) as entries:
        failures = {name: entry.failures for name, entry in entries.items() if name != OWN_JOB}
    limit = home.settings.prefect.failures_before_notice
    fail_on([f"{name} has failed {count} times in a row." for name, count in failures.items() if count >= limit])
    return "No job keeps failing."


@check("Stop the server, and start it with `trident up` or `trident serve`.")
def memory_server(home: Home) -> str:
    tokens = load_tokens(home)
    if not (url := server_url(home)):
        raise NotApplicable("The memory server is not running. The plugin starts it when it is needed.")
    secret = next((token.secret for token in tokens.values()), None)
    status = status_of(f"{url}/tools", {"Authorization": f"Bearer {secret}"}) if secret else status_of(f"{url}/health")
    if status != httpx.codes.OK:
        raise TridentError(f"The memory server at {url} answers with status {status}.")
    return f"The memory server answers at {url}."


def status_of(url: str, headers: dict[str, str] | None = None) -> int:
    try:
        return httpx.get(url, headers=headers, timeout=ANSWER_SECONDS, trust_env=False).status_code
    except httpx.TransportError as error:
        raise TridentError(f"{url} does not answer ({type(error).__name__}).") from None
