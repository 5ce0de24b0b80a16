import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.prefect_server import PrefectApi, eventually
from tests.support.prefect_up import processes_of, trident_up
from trident.runtime.deployments import load_deployments
from trident.runtime.endpoint import Endpoint, lasting_endpoint, login, login_file, worker_is_up
from trident.runtime.prefect_server import start_lasting_server, start_temporary_server

ROOT = Path(__file__).parents[2]


def assert_guarded(endpoint, pid):
    listening = [each.laddr.ip for each in psutil.Process(pid).net_connections() if each.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    with httpx.Client(base_url=endpoint.api_url, timeout=120, trust_env=False) as http:
        assert http.get("/admin/settings").status_code == 401
        assert http.get("/admin/settings", auth=("trident", "wrong")).status_code == 401
        assert http.post("/flows/", json={"name": "x"}, auth=tuple(endpoint.auth.split(":"))).status_code == 403
        preflight = {"Origin": "http://127.0.0.1:1", "Access-Control-Request-Method": "POST"}
        assert http.options("/flows/", headers=preflight).status_code == 400


def test_the_lasting_server_is_guarded(prefect_home, prefect_endpoint):
    [server] = processes_of(prefect_home)
    assert_guarded(prefect_endpoint, server.pid)
    assert login_file(prefect_home).stat().st_mode & 0o077 == 0


def test_the_temporary_server_is_guarded_and_survives_a_damaged_database(home):
    home.prefect.mkdir()
    (home.prefect / "prefect.db").write_bytes(b"not a database" * 100)
    with start_temporary_server(home) as server:
        endpoint = Endpoint(server.wait_until_ready(), login(home))
        assert_guarded(endpoint, server.process.pid)
        assert PrefectApi(endpoint).runs("sync") == []
    assert processes_of(home) == []


def test_runs_from_before_the_first_up_outlast_the_move_into_migrated_tables(home, cli, transcript):
    def holds(table):
        with closing(sqlite3.connect(home.prefect / "prefect.db")) as connection:
            return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone())

    cli("sync", transcript("We decided to use PostgreSQL."))
    assert holds("flow_run") and not holds("alembic_version")
    with start_lasting_server(home, 0) as server:
        api = PrefectApi(Endpoint(server.wait_until_ready(), login(home)))
        [run] = api.runs("sync")
        assert run["state_name"] == "Completed" and api.artifacts(run["id"])
    assert holds("alembic_version")

    (home.prefect / "prefect.db.version").write_text("another")
    with start_temporary_server(home) as server:
        assert len(PrefectApi(Endpoint(server.wait_until_ready(), login(home))).runs("sync")) == 1
    assert (home.prefect / "prefect.db.version").read_text() == version("prefect")


def test_up_restarts_a_killed_worker_and_leaves_nothing_when_killed_itself(home, configure, cli):
    off = "".join(f'{name} = "off"\n' for name in load_deployments(home))  # a run that fell due would be a fourth child
    home = configure(f"[prefect]\nport = 0\n[server]\nport = 0\n[schedules]\n{off}")
    with trident_up(home) as (up, announced):
        assert announced["prefect_url"] == lasting_endpoint(home).ui_url
        assert "already running" in cli("up", status=2).stderr
        children = {process.cmdline()[3].rpartition(":")[2]: process for process in processes_of(home)}
        assert children.keys() == {"serve", "work", "serve_memory"}

        children["work"].kill()
        eventually(lambda: not children["work"].is_running() and worker_is_up(home))
        up.kill()
        eventually(lambda: not processes_of(home))
    # The system frees a dying process's locks some milliseconds after it stops showing its folder.
    eventually(lambda: lasting_endpoint(home) is None and not worker_is_up(home), seconds=30)


def test_up_says_when_its_port_is_taken(configure, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        home = configure(f"[prefect]\nport = {taken.getsockname()[1]}")
        assert "Set another as `port`" in cli("up", "--no-memory-server", status=2).stderr
    assert processes_of(home) == []


def test_a_wrong_login_for_the_users_server_is_named(shared_prefect, monkeypatch, cli):
    monkeypatch.setenv("TRIDENT_PREFECT__AUTH", "someone:wrong")
    assert "refused Trident's login" in cli("rebuild", status=2).stderr


@pytest.mark.slow
def test_up_works_from_an_installed_wheel(configure, tmp_path, transcript):
    source, site = tmp_path / "source", tmp_path / "site"
    subprocess.run(["git", "clone", "--quiet", ROOT, source], check=True)
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source], check=True)
    home = configure(f"[prefect]\nport = 0\n[sources]\npaths = ['{transcript('We decided to use PostgreSQL.')}']")
    with trident_up(home, "--no-memory-server", PYTHONPATH=str(site), PYTHONSAFEPATH="1") as (up, _):
        api = PrefectApi(lasting_endpoint(home))
        [first] = api.runs("sync", tags={"all_": ["catch-up"]})
        assert api.ended(first["id"])["state_name"] == "Completed"
        up.terminate()
        assert up.wait() == 0
    assert processes_of(home) == []
    assert "PostgreSQL" in (home.workspace("main") / "MEMORY.md").read_text()
