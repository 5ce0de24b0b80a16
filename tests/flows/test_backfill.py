import os
import socket

import pytest

from tests.support.model_server import ModelServer
from trident.errors import TridentError
from trident.home import Home
from trident.index.state import read_state
from trident.index.table import open_table
from trident.runtime.launch import run_flow
from trident.store.database import reading

CHOICES = ["PostgreSQL for billing", "Redis for sessions", "Caddy as the proxy", "Rust for the parser"]


def keep_everything(request):
    if "statements" not in request.text:
        return {"summary": "A choice was made."}
    turns = [turn for talk in request.data["conversations"] for turn in talk if "n" in turn]
    statement = {"kind": "decision", "importance": 0.9}
    return {"statements": [statement | {"message": t["n"], "quote": t["text"], "text": t["text"]} for t in turns]}


def contents(home):
    with reading(home) as db:
        memories = db.rows("SELECT * FROM memories ORDER BY id")
    index = open_table(home, read_state(home)).to_arrow().sort_by([("id", "ascending"), ("text", "ascending")])
    workspaces = home.path / "workspaces"
    markdown = {path.relative_to(workspaces): path.read_text() for path in workspaces.rglob("*.md")}
    return memories, index.select(["id", "text", "vector"]).to_pylist(), markdown


def test_a_backfill_on_two_dask_workers_equals_a_local_one(shared_prefect, transcript, tmp_path, clock, monkeypatch):
    from trident.tasks.runners import DaskRunner

    turns = [{"text": f"We decided to use {choice}.", "agent": f"agent{n}"} for n, choice in enumerate(CHOICES)]
    paths, computed, on_dask = [str(transcript(*turns))], set(), DaskRunner.map

    def watch(self, compute, batches):
        assert len(set(self._client.run(os.getpid).values()) - {os.getpid()}) == 2
        computed.add(compute.__name__)
        return on_dask(self, compute, batches)

    monkeypatch.setattr(DaskRunner, "map", watch)
    results = []
    with ModelServer(keep_everything) as model:
        for workers in (0, 2):
            (folder := tmp_path / f"on-{workers}").mkdir()
            (folder / "trident.toml").write_text(model.settings(concurrency=1))
            home = Home.open(folder, clock)
            assert run_flow(home, "backfill", paths=paths, dask_workers=workers).problems == []
            results.append(contents(home))

    assert computed >= {"embed_batch", "send_together"}
    assert sum(memory["classifier"] == "openai/scripted" for memory in results[0][0]) == len(CHOICES)
    assert results[0] == results[1]


def test_a_cluster_that_does_not_answer_is_named(shared_prefect, home):
    import dask

    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(TridentError, match="Dask cluster does not answer"):
            run_flow(home, "backfill", dask_address=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
