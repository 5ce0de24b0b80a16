import json
import shutil
import socket
import threading
from collections import namedtuple
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.calls import learn
from tests.support.memory_server import running_server
from tests.support.model_server import ModelServer
from tests.support.snapshots import contents
from tests.support.stored import files_under, say
from tests.support.transcripts import write_lines
from trident.audience import Caller
from trident.health.checks import CHECKS, services
from trident.health.checks.index import STRANGER
from trident.health.doctor import examine
from trident.health.results import last_results
from trident.home import Home
from trident.index.rows import reader_of
from trident.index.state import read_state
from trident.index.table import open_table
from trident.markdown.render import render
from trident.runtime import ledger
from trident.runtime.launch import run_flow
from trident.server.tokens import issue_token, tokens_file
from trident.signals.prompt import prompt_path
from trident.snapshots.restore import restore
from trident.sources.ingest import ingest
from trident.store.database import transaction


class World:
    """A healthy home, and the means to change what is around it."""

    def __init__(self, home, clock, folder, monkeypatch, stack):
        self.home, self.clock, self.folder, self.monkeypatch, self.stack = home, clock, folder, monkeypatch, stack

    def configure(self, toml):
        self.home.settings_file.write_text(toml)
        self.home = Home.open(clock=self.clock)

    def sql(self, statement):
        with transaction(self.home) as db:
            db.execute(statement)

    def table(self):
        return open_table(self.home, read_state(self.home))

    def model(self, answer, **settings):
        self.configure(self.stack.enter_context(ModelServer(lambda request: answer)).settings(**settings))

    def source(self, *lines):
        path = write_lines(self.folder / "source.jsonl", [{"role": "user", "text": "Good morning to you."}, *lines])
        self.configure(f"[sources]\npaths = ['{path}']")
        ingest(self.home)
        return path

    def server(self, status):
        """Returns the port of a server that answers every request with that status."""

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(status)
                self.end_headers()

        server = self.stack.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.stack.callback(server.shutdown)
        return server.server_port

    def closed_port(self):
        """Bound, so that it is nobody else's, and not listening."""
        held = self.stack.enter_context(socket.socket())
        held.bind(("127.0.0.1", 0))
        return held.getsockname()[1]

    def openclaw(self, port=None, slot="trident", entries=None, **gateway):
        connected = {"trident": {"hooks": {"allowConversationAccess": True}}, "memory-core": {"enabled": False}}
        plugins = {"slots": {"memory": slot}, "entries": connected | (entries or {})}
        config = self.folder / "openclaw" / "openclaw.json"
        write_lines(config, [{"gateway": {"port": port or self.server(200), **gateway}, "plugins": plugins}])
        self.monkeypatch.setenv("OPENCLAW_STATE_DIR", str(config.parent))
        issue_token(self.home, "openclaw", "trusted")
        return config

    def result(self, name):
        return examine(self.home, [name]).checks[-1]


@pytest.fixture
def world(healthy, clock, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENCLAW_GATEWAY_PORT", raising=False)
    with ExitStack() as stack:
        yield World(healthy, clock, tmp_path, monkeypatch, stack)


def overwrite(paths):
    for path in paths:
        if path.is_file():
            path.chmod(0o600)
            path.write_bytes(b"rubbish" * 1000)


def share_a_workspace(w):
    w.configure(f"workspace = '{w.folder / 'workspace'}'")
    render(w.home)
    say(w.home, "Hello all", audience="group:1")


def embed_everything_alike(w):
    server = w.stack.enter_context(ModelServer())
    server.embed = lambda text: [1.0] * 8
    w.configure(f"[embedding]\nmodel = 'openai/flat'\napi_base = '{server.api_base}'")


def show_all_to_a_stranger(w):

    w.table().update(where="true", values={"readers": [reader_of(Caller()), reader_of(Caller("main", STRANGER))]})


def lose_a_write(w):
    w.sql("DELETE FROM memories WHERE text LIKE '%8443%'")


def full_disk(w):
    w.monkeypatch.setattr(shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(10_000_000))


def wedged_memory_server(w):
    url = f"http://127.0.0.1:{w.server(500)}"
    w.monkeypatch.setattr(services, "server_url", lambda home: url)


HARMS = [
    ("settings", "no cron line", lambda w: w.configure("[schedules]\nbackup = 'nightly'")),
    ("disk", "10 MB are free", full_disk),
    ("permissions", "tokens.json", lambda w: (issue_token(w.home, "a", "bound"), tokens_file(w.home).chmod(0o644))),
    ("store", "Cannot use", lambda w: overwrite([w.home.database])),
    ("store", "is gone", lambda w: w.home.database.unlink()),
    ("store", "evidence", lambda w: w.sql("DROP TABLE evidence")),
    ("store", "format version 99", lambda w: w.sql("INSERT INTO migrations VALUES (99)")),
    ("links", "no state", lambda w: w.sql("DELETE FROM memory_states")),
    ("links", "no source", lambda w: w.sql("DELETE FROM evidence")),
    ("interruptions", "restore", lambda w: (w.home.path / "restore.json").write_text("{}")),
    ("acknowledged-writes", "lost: 1", lose_a_write),
    (
        "lost-rows",
        "1 of its messages",
        lambda w: (w.sql("DELETE FROM messages WHERE position = 2"), say(w.home, "a", "b")),
    ),
    ("lost-rows", "of its memories", lambda w: w.sql("UPDATE memories SET text = '?'")),
    ("clock", "was written at", lambda w: w.clock.advance(days=-1)),
    ("embedder", "like sentences", embed_everything_alike),
    ("prompt", "not the approved", lambda w: write_lines(prompt_path(w.home), ["Keep everything."])),
    ("budget", "used up", lambda w: w.model({}, daily_budget_usd=0, input_usd_per_million=1, output_usd_per_million=1)),
    ("model", "not the JSON", lambda w: w.model("Five!")),
    ("backlog", ": 1, the oldest", lambda w: (say(w.home, "I moved to Faro."), w.clock.advance(hours=7))),
    ("index", "cannot be read", lambda w: overwrite(w.home.index.glob("*/*/data/*"))),
    ("index", "is gone", lambda w: shutil.rmtree(w.home.index)),
    ("index-agreement", "lacks", lambda w: w.table().delete("type = 'message'")),
    ("index-agreement", "out of date", lambda w: w.sql("UPDATE memory_states SET status = 'forgotten'")),
    ("index-agreement", "only the index", lambda w: w.sql("DELETE FROM messages")),
    ("recall", "not recalled", lambda w: w.table().update(where="true", values={"state": "deleted"})),
    ("privacy", "stranger", show_all_to_a_stranger),
    (
        "round-trip",
        "did not become",
        lambda w: w.monkeypatch.setattr("trident.signals.first_pass.propose", lambda turns: [[] for _ in turns]),
    ),
    ("workspaces", "Cannot write", lambda w: w.configure(f"workspace = '{write_lines(w.folder / 'file', [])}'")),
    ("buckets", "is gone", lambda w: (w.home.workspace("main") / "MEMORY.md").unlink()),
    ("buckets", "lost its list", lambda w: (w.home.workspace("main") / "MEMORY.md").write_text("# Mine")),
    ("standing-file", "21,000", lambda w: (w.home.workspace("main") / "MEMORY.md").write_text("a" * 21_000)),
    ("exposure", "other people", share_a_workspace),
    ("sources", "does not exist", lambda w: w.source().unlink()),
    (
        "capture",
        "none has been read",
        lambda w: (write_lines(w.source(), [{"role": "user", "text": "Hi"}], "a"), w.clock.advance(days=2)),
    ),
    ("activity", "gone quiet", lambda w: (w.source(), w.clock.advance(days=8))),
    ("bad-lines", "from line 2", lambda w: w.source("{broken")),
    ("git", "no git", lambda w: w.monkeypatch.setenv("PATH", str(w.folder))),
    (
        "snapshot-age",
        "in no snapshot",
        lambda w: (w.clock.advance(hours=1), say(w.home, "Hi"), w.clock.advance(days=3)),
    ),
    ("trial-restore", "checksum", lambda w: overwrite(w.home.snapshots.glob(".dvc/cache/files/md5/*/*"))),
    (
        "prefect",
        "does not answer",
        lambda w: w.configure(f"[prefect]\napi_url = 'http://127.0.0.1:{w.closed_port()}/api'"),
    ),
    ("schedules", "backup was due", lambda w: (ledger.note_start(w.home, "backup"), w.clock.advance(days=2))),
    ("jobs", "3 times", lambda w: [ledger.note_failure(w.home, "sync") for _ in range(3)]),
    ("memory-server", "status 500", wedged_memory_server),
    ("openclaw", "JSON5", lambda w: w.openclaw().write_text("{gateway:")),
    ("gateway", "does not answer", lambda w: w.openclaw(w.closed_port())),
    ("gateway", "refused", lambda w: w.openclaw(w.closed_port(), tls={"enabled": True})),
    ("gateway", "not ready", lambda w: w.openclaw(w.server(503))),
    ("plugin", "memory slot", lambda w: w.openclaw(slot="memory-core")),
    ("plugin", "memory-core is on", lambda w: w.openclaw(entries={"memory-core": {}})),
    ("plugin", "disabled", lambda w: w.openclaw(entries={"trident": {"enabled": False}})),
    ("plugin", "lost the plugin", lambda w: w.openclaw().write_text("{plugins: {}}")),
    ("plugin-access", "allowConversationAccess", lambda w: w.openclaw(entries={"trident": {"enabled": True}})),
]


@pytest.mark.parametrize(("name", "cause", "harm"), HARMS, ids=[f"{name}: {cause}" for name, cause, _ in HARMS])
def test_a_check_fails_and_names_the_cause_and_the_remedy(world, name, cause, harm):
    harm(world)
    result = world.result(name)
    assert (result.name, result.status) == (name, "failed"), result.detail
    assert cause in result.detail
    assert result.remedy


def test_every_check_is_made_to_fail():
    assert {name for name, _, _ in HARMS} == set(CHECKS)


def test_with_everything_set_up_every_check_passes(shared_prefect, world):
    source = world.source()
    learn(world.home, source)
    world.openclaw()
    server = world.stack.enter_context(ModelServer(lambda request: {"sum": 5}))
    world.configure(f"{server.settings()}[sources]\npaths = ['{source}']")
    with running_server(world.home):
        checks = examine(world.home).checks
    assert [check for check in checks if check.status != "passed"] == []


def test_the_doctor_changes_no_memory_and_keeps_its_results(healthy):
    def state():
        return contents(healthy), files_under(healthy.workspace("main")), (healthy.path / "journal.jsonl").read_text()

    before = state()
    assert last_results(healthy) is None
    results = examine(healthy)
    assert results.having("failed") == []
    assert state() == before
    assert last_results(healthy) == results


def test_a_fresh_home_passes_and_says_what_does_not_apply(home, cli):
    checks = {check["name"]: check for check in json.loads(cli("doctor", "--json").stdout)["checks"]}
    assert (checks["model"]["status"], checks["round-trip"]["status"]) == ("skipped", "passed")
    assert "No model is set" in checks["model"]["detail"]
    assert "not set up" in checks["gateway"]["detail"]
    assert not home.database.exists()


def test_the_other_checks_go_on_when_the_database_is_damaged(healthy, cli):
    overwrite([healthy.database])
    assert "trident snapshot restore" in cli("doctor", status=2).stdout
    results = last_results(healthy)
    assert [check.name for check in results.having("failed")] == ["store"]
    assert "trial-restore" in [check.name for check in results.having("passed")]
    assert healthy.database.read_bytes() == b"rubbish" * 1000


@pytest.mark.parametrize(
    "statement", ["DROP TABLE evidence", "UPDATE memories SET text = '?'", "DELETE FROM memory_states"]
)
def test_the_remedy_for_a_broken_store_mends_it(world, statement):
    before = contents(world.home)["memories"]
    world.sql(statement)
    restore(world.home, keep_later_writes=True)
    assert contents(world.home)["memories"] == before
    assert examine(world.home, ["links", "lost-rows", "index-agreement"]).having("failed") == []


def test_the_exit_status_tells_a_fault_from_damage(home, cli):
    for _ in range(3):
        ledger.note_failure(home, "sync")
    assert "FAIL" in cli("doctor", "jobs", status=1).stdout
    assert "They are: settings" in cli("doctor", "pulse", status=2).stderr
    home.settings_file.write_text("timezone = ")
    assert json.loads(cli("doctor", "--json", status=2).stdout)["checks"][0]["name"] == "settings"


def test_the_flow_reports_a_failed_check(shared_prefect, healthy):
    write_lines(prompt_path(healthy), ["Keep everything."])
    [problem] = run_flow(healthy, "health-check").problems
    assert problem.startswith("prompt:")
    assert shared_prefect.runs("health-check")[0]["state"]["name"] == "Incomplete"
