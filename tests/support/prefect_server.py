"""One real Prefect server for the whole test session."""

import base64
import time

import httpx
import pytest
from filelock import FileLock

from trident.home import Home
from trident.runtime.endpoint import Endpoint, login
from trident.runtime.prefect_server import start_lasting_server


class PrefectApi:
    """Asks a server what a test wants to know, as its UI would."""

    def __init__(self, endpoint):
        self.endpoint = endpoint
        authorization = "Basic " + base64.b64encode(endpoint.auth.encode()).decode()
        self.http = httpx.Client(
            base_url=endpoint.api_url, headers={"Authorization": authorization}, timeout=60, trust_env=False
        )
        token = self.get("/csrf-token?client=tests")["token"]
        self.http.headers.update({"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": "tests"})

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def runs(self, name, **flow_runs):
        """The runs of a flow, newest first."""
        flows = {"name": {"any_": [f"trident-{name}"]}}
        return self.post("/flow_runs/filter", flows=flows, flow_runs=flow_runs, sort="EXPECTED_START_TIME_DESC")

    def deployment(self, name):
        return self.get(f"/deployments/name/trident-{name}/{name}")

    def trigger(self, name, **body):
        return self.post(f"/deployments/{self.deployment(name)['id']}/create_flow_run", **body)["id"]

    def ended(self, run_id, attempts=1):
        def final():
            run = self.get(f"/flow_runs/{run_id}")
            over = run["state_type"] in ("COMPLETED", "FAILED", "CANCELLED", "CRASHED")
            return over and (run["run_count"] >= attempts or run["state_type"] == "CRASHED") and run

        return eventually(final)

    def artifacts(self, run_id):
        return self.post("/artifacts/filter", artifacts={"flow_run_id": {"any_": [run_id]}})


def eventually(condition, seconds=300):
    """Wait for a true value, and return it. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return value


@pytest.fixture(scope="session")
def prefect_home(tmp_path_factory):
    return Home.open(tmp_path_factory.mktemp("prefect-server"))


@pytest.fixture(scope="session")
def prefect_endpoint(prefect_home):
    with start_lasting_server(prefect_home, port=0) as server:
        yield Endpoint(server.wait_until_ready(), login(prefect_home))


@pytest.fixture
def shared_prefect(prefect_endpoint, isolated, monkeypatch):
    """Flows use the session's server, and start no temporary one. Ask for it before `home`."""
    monkeypatch.setenv("TRIDENT_PREFECT__API_URL", prefect_endpoint.api_url)
    monkeypatch.setenv("TRIDENT_PREFECT__AUTH", prefect_endpoint.auth)
    return PrefectApi(prefect_endpoint)


@pytest.fixture
def held_elsewhere():
    """Hold one of a home's locks as another process would."""
    return lambda home, name: FileLock(home.path / "locks" / f"{name}.lock")
