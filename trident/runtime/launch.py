"""Runs a flow in this process, on the Prefect server that is up or on a temporary one."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager
from datetime import datetime
from importlib import import_module
from typing import Any

from trident.errors import TridentError
from trident.home import FLOWS_LOCK, Home, system_clock
from trident.index.library import import_lancedb
from trident.runtime.deployments import flow_name, load_deployments
from trident.runtime.display import Display
from trident.runtime.endpoint import Endpoint, configured_endpoint, lasting_endpoint, login
from trident.runtime.environment import client_settings, prefect_environment
from trident.runtime.garbage import collecting_rarely
from trident.runtime.locks import POLL_SECONDS, patiently
from trident.runtime.prefect_server import start_temporary_server
from trident.runtime.runs import Run, failed, running, total
from trident.stages import Report

ANSWER_SECONDS = 10
# A temporary server takes two seconds longer to start than Prefect takes to import. These fill the wait.
NEEDED_LATER = ("pandera.pyarrow", "onnxruntime")
INDEXING_FLOWS = ("sync", "backfill", "rebuild")
QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}  # the command prints its own summary


def run_flow(home: Home, name: str, /, **parameters: Any) -> Report:
    """Run the flow of a deployment in prefect.yaml. Paths must be absolute, and None leaves a default."""
    deployment = load_deployments(home)[name]
    given = {key: value for key, value in parameters.items() if value is not None}
    with taking_turn(home), Display().shown() as display, _isolated(home), ExitStack() as stack:
        with display.step("Start Prefect"):
            endpoint = _running_endpoint(home, display)
            server = None if endpoint else stack.enter_context(start_temporary_server(home))
            flow = deployment.load_flow()  # imports Prefect, while the server starts
            if server:
                if name in INDEXING_FLOWS:
                    import_lancedb()
                    for library in NEEDED_LATER:
                        import_module(library)
                endpoint = Endpoint(server.wait_until_ready(), login(home))
        assert endpoint
        with _connected(endpoint, temporary=bool(server)), running(Run(home, display)) as run:
            state = flow(**given, return_state=True)
    report = total(run.steps)
    if failed(run.steps) or not (state.is_completed() or report.problems):
        raise TridentError(" ".join(report.problems) or state.message)
    return report


def taking_turn(home: Home) -> AbstractContextManager[None]:
    return patiently(home, FLOWS_LOCK, lambda: Display().say("Waiting for another Trident run to end..."))


def answers(endpoint: Endpoint) -> bool:
    """False if the server is down. One that is up and refuses Trident is an error."""
    import httpx

    user, _, password = endpoint.auth.partition(":")
    try:
        reply = httpx.get(
            f"{endpoint.api_url}/flows/name/{flow_name('sync')}",
            auth=(user, password) if endpoint.auth else None,
            headers={"Authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else None,
            timeout=ANSWER_SECONDS,
            trust_env=not endpoint.api_url.startswith("http://127.0.0.1:"),
        )
    except httpx.TransportError:
        return False
    if reply.status_code in (401, 403):
        raise TridentError(
            f"The Prefect server at {endpoint.api_url} refused Trident's login. "
            "Set `auth` or `api_key` under [prefect] in trident.toml."
        )
    return not reply.is_server_error


def _running_endpoint(home: Home, display: Display) -> Endpoint | None:
    endpoint = configured_endpoint(home)
    if endpoint is None:
        return lasting_endpoint(home)
    if answers(endpoint):
        return endpoint
    display.say(f"The Prefect server at {endpoint.api_url} does not answer, so this run uses a temporary one.")
    return None


@contextmanager
def _isolated(home: Home) -> Iterator[None]:
    """Prefect takes its settings from the environment and the working directory."""
    home.prefect.mkdir(exist_ok=True)
    variables = dict(os.environ)
    _replace_environment(prefect_environment(home) | QUIET)
    try:
        with chdir(home.prefect), collecting_rarely():
            yield
    finally:
        _replace_environment(variables)


def _replace_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


@contextmanager
def _connected(endpoint: Endpoint, *, temporary: bool) -> Iterator[None]:
    import httpx
    from prefect import settings
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    updates = {getattr(settings, name): value for name, value in client_settings(endpoint).items()}
    started = system_clock()
    with settings.temporary_settings(updates):
        try:
            yield
        except httpx.HTTPError as error:
            raise TridentError(
                f"The Prefect server at {endpoint.api_url} failed during the run ({type(error).__name__}). "
                "Finished work is kept: run the command again."
            ) from error
        finally:
            # Both send in the background, and a temporary server is about to stop.
            APILogWorker.drain_all(timeout=ANSWER_SECONDS)
            EventsWorker.drain_all(timeout=ANSWER_SECONDS)
        if temporary:
            _wait_for_task_records(started)


def _wait_for_task_records(started: datetime) -> None:
    """Prefect's server records tasks in the background. Those that it has not by its end stay "Running" for good."""
    from prefect import get_client

    unfinished = {"type": {"any_": ["PENDING", "RUNNING"]}}
    query = {"task_runs": {"state": unfinished, "expected_start_time": {"after_": started.isoformat()}}}
    deadline = time.monotonic() + ANSWER_SECONDS
    with get_client(sync_client=True) as client:
        while client.request("POST", "/task_runs/count", json=query).json() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
