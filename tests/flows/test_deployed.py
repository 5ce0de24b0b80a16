"""A real worker, started by `trident up`, on the session's server as the user's own."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.model_server import ModelServer, Raw
from tests.support.prefect_server import PrefectApi, eventually
from tests.support.prefect_up import files_holding, processes_of, trident_up
from trident.home import Home
from trident.runtime.deployments import load_deployments
from trident.runtime.environment import prefect_environment
from trident.store.database import reading

KEY = "made-up-model-key"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@dataclass
class Model:
    """Is down for requests that hold `fails_on`, and counts the order numbers that it was paid to read."""

    fails_on: str | None = None
    read: Counter = field(default_factory=Counter)

    def __call__(self, request):
        if "statements" not in request.text:
            return {"summary": "Orders were shipped."}
        said = json.dumps(request.data["conversations"])
        if self.fails_on and self.fails_on in said:
            return Raw(status=503)
        self.read.update(set(re.findall(r"order \d+", said)))
        return {"statements": []}


@pytest.fixture(scope="module")
def model():
    return Model()


@pytest.fixture(scope="module")
def deployed(prefect_endpoint, tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("deployed")
    off = "".join(f'{name} = "off"\n' for name in load_deployments(Home.open(folder)) if name != "backup")
    with ModelServer(model) as server:
        (folder / "trident.toml").write_text(
            f'timezone = "Asia/Tokyo"\n[schedules]\nbackup = "* * * * *"\n{off}'
            f'[prefect]\napi_url = "{prefect_endpoint.api_url}"\nauth = "{prefect_endpoint.auth}"\n'
            + server.settings(retries=0, concurrency=1, input_usd_per_million=1, output_usd_per_million=1)
        )
        home = Home.open(folder)
        with trident_up(home, "--no-memory-server", TRIDENT_LLM__API_KEY=KEY) as (up, _):
            yield home
    assert up.returncode == 0
    assert processes_of(home) == []


@pytest.fixture
def api(deployed, prefect_endpoint):
    return PrefectApi(prefect_endpoint)


def orders(transcript, *numbers):
    """One message a day in March, each for an audience of its own and so in a request of its own."""
    turns = [
        {"text": f"We decided to ship order {n}.", "time": f"2026-03-{n:02}T09:00:00Z", "audience": f"group:{n:02}"}
        for n in numbers
    ]
    return [str(transcript(*turns, name=f"orders{numbers[0]}"))]


def test_every_deployment_and_parameter_is_described(api, deployed):
    for name in load_deployments(deployed):
        deployment = api.deployment(name)
        assert deployment["description"]
        assert all(each["description"] for each in deployment["parameter_openapi_schema"]["properties"].values())
    assert api.deployment("backup")["schedules"][0]["schedule"]["timezone"] == "Asia/Tokyo"
    assert api.deployment("sync")["schedules"] == []


def test_a_manual_backfill_takes_its_period_and_reports_counts_and_cost(api, deployed, transcript, model):
    parameters = {"paths": orders(transcript, 1, 2, 3, 4), "since": "2026-03-02", "until": "2026-03-03"}
    run = api.ended(api.trigger("backfill", parameters=parameters))

    assert run["state_name"] == "Completed", run["state"]["message"]
    with reading(deployed) as db:
        assert db.column("SELECT day(time) FROM messages WHERE day(time) < 5 ORDER BY time") == [2, 3]
    artifacts = {artifact["key"]: artifact["data"] for artifact in api.artifacts(run["id"])}
    assert "2 messages to classify, in 2 model calls" in artifacts["trident-estimate"]
    assert "new messages: 2" in artifacts["trident-backfill"]
    assert float(re.search(r"Cost: \$([\d.]+)", artifacts["trident-backfill"])[1]) > 0


def test_a_failed_run_is_retried_to_success_without_paying_twice(api, deployed, transcript, model, prefect_home):
    model.fails_on = "order 12"
    parameters = {"paths": orders(transcript, 11, 12), "since": "2026-03-11", "until": "2026-03-12", "reclassify": True}
    run = api.ended(api.trigger("backfill", parameters=parameters))
    assert (run["state_type"], run["state_name"]) == ("FAILED", "Incomplete")
    assert (model.read["order 11"], model.read["order 12"]) == (1, 0)

    model.fails_on = None
    retry = [sys.executable, "-m", "prefect", "flow-run", "retry", run["id"]]
    subprocess.run(retry, env=prefect_environment(deployed, api.endpoint), check=True, capture_output=True)

    assert api.ended(run["id"], attempts=2)["state_name"] == "Completed"
    assert (model.read["order 11"], model.read["order 12"]) == (1, 1)
    logged = [log["message"] for log in api.post("/logs/filter", logs={"flow_run_id": {"any_": [run["id"]]}})]
    assert logged and not any("Traceback" in line for line in logged)
    for private in (b"ship order", KEY.encode()):
        assert files_holding(private, prefect_home.path, deployed.prefect, deployed.logs) == []


def test_runs_missed_during_a_sleep_run_once(api):
    def missed(hours):
        due = (datetime.now(UTC) - timedelta(hours=hours)).isoformat()
        state = {"type": "SCHEDULED", "state_details": {"scheduled_time": due}}
        return api.trigger("decay", state=state, tags=["catch-up"])

    runs = [missed(hours) for hours in (18, 12, 6)]
    assert sorted(api.ended(run)["state_name"] for run in runs) == ["Completed", "Skipped", "Skipped"]


def test_a_scheduled_run_completes(api):
    def completed():
        return [run for run in api.runs("backup", state={"name": {"any_": ["Completed"]}}) if run["auto_scheduled"]]

    [summary] = api.artifacts(eventually(completed)[0]["id"])
    assert "| Back up |" in summary["data"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_run_is_triggered_and_retried_in_the_ui(api, prefect_endpoint, transcript, model, tmp_path):
    from playwright.sync_api import sync_playwright

    api.ended(api.trigger("ingest", parameters={"paths": orders(transcript, 21)}))
    model.fails_on = "order 21"
    earlier = {run["id"] for run in api.runs("backfill")}
    shots = os.environ.get("SCREENSHOTS", tmp_path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(60_000)
        page.route(lambda url: not url.startswith(prefect_endpoint.ui_url), lambda route: route.abort())
        page.goto(prefect_endpoint.ui_url)
        page.locator("input[type=password]").fill(prefect_endpoint.auth)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Deployments").first.click()
        page.get_by_role("link", name="backfill", exact=True).wait_for()
        page.screenshot(path=f"{shots}/deployments.png")

        page.get_by_role("link", name="backfill", exact=True).click()
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_role("menuitem", name="Custom run").click()
        page.get_by_text("The last day or time.").wait_for()
        page.screenshot(path=f"{shots}/parameters.png", full_page=True)
        page.get_by_role("button", name="Submit").click()
        page.get_by_text("View run").click()
        [run] = [run for run in api.runs("backfill") if run["id"] not in earlier]
        assert api.ended(run["id"])["state_name"] == "Incomplete"

        model.fails_on = None
        page.reload()
        page.get_by_text("Incomplete").first.wait_for()
        page.locator("main button[aria-haspopup=menu]").first.click()
        page.screenshot(path=f"{shots}/incomplete.png")
        page.get_by_role("menuitem", name="Retry").click()
        with page.expect_response("**/set_state"):
            page.get_by_role("alertdialog").or_(page.get_by_role("dialog")).get_by_role("button", name="Retry").click()
        assert api.ended(run["id"], attempts=2)["state_name"] == "Completed"

        page.reload()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("trident-backfill").last.wait_for()
        page.screenshot(path=f"{shots}/completed.png")
        summary = next(each for each in api.artifacts(run["id"]) if each["key"] == "trident-backfill")
        page.goto(f"{prefect_endpoint.ui_url}/artifacts/artifact/{summary['id']}")
        page.get_by_test_id("markdown-display").get_by_text("Cost: $").wait_for()
        page.screenshot(path=f"{shots}/artifact.png")
    assert model.read["order 21"] == 1
