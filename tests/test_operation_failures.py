"""Faults that only show when the whole pipeline runs: a slow or broken model, a huge result, a month of runs."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.support.calls import learn
from tests.support.model_server import ModelServer, Raw
from tests.support.snapshots import contents, current_texts, found
from tests.support.transcripts import stored
from trident import Memory
from trident.health.doctor import examine
from trident.index.update import maintain_index
from trident.llm.budget import spend
from trident.routines.heartbeat import heartbeat
from trident.runtime.backlog import sync_has_work
from trident.runtime.pipeline import sync
from trident.signals.classify import classify
from trident.snapshots.create import create_snapshot
from trident.snapshots.history import list_snapshots
from trident.snapshots.retention import prune
from trident.store.database import reading

RULE = "From now on, always answer in British English."


def test_remember_and_search_answer_while_a_flow_waits_on_the_model(shared_prefect, configure, transcript):
    asked, answered = threading.Event(), threading.Event()

    def stall(request):
        asked.set()
        answered.wait(300)
        return {"statements": []}

    def use_memory():
        try:
            assert asked.wait(300)
            Memory(home).remember("The backup disk is called Osprey.")
            return found(home, "Osprey"), len(server.requests)
        finally:
            answered.set()

    with ModelServer(stall) as server, ThreadPoolExecutor() as pool:
        home = configure(server.settings())
        user = pool.submit(use_memory)
        sync(home, [transcript(RULE)])
    texts, requests_by_then = user.result()
    assert (texts[0], requests_by_then) == ("The backup disk is called Osprey.", 1)


def test_a_huge_tool_result_and_a_failing_model_cost_little_and_stop_nothing(configure, transcript):
    huge = {"role": "tool", "text": "GET /index.html 200 OK\n" * 46_000}
    prices = {"input_usd_per_million": 1, "output_usd_per_million": 1}
    with ModelServer(lambda request: Raw(status=400)) as server:
        home = configure(server.settings(send_tool_results=True, **prices))
        chats = [transcript("Please read the access log for me.", huge), transcript(RULE, name="later")]
        Memory(home).ingest(*chats)
        assert classify(home).problems
        for _ in range(3):
            classify(home)
    assert 1 <= len(server.requests) <= 5
    assert max(len(json.dumps(request.body)) for request in server.requests) < 50_000
    with reading(home) as db:
        assert sum(day.cost_usd for day in spend(db)) < 0.05
    assert RULE in current_texts(home)


def test_invalid_json_makes_the_run_incomplete_and_shows_the_backlog(shared_prefect, configure, transcript, clock):
    with ModelServer(lambda request: "Certainly! Here you are:") as server:
        home = configure(server.settings())
        report = sync(home, [transcript(RULE)])
    assert report.counts["pending"] == 1
    assert any("oldest" in problem for problem in report.problems), report.problems
    assert stored(home, "owed_to_model") == [True]
    clock.advance(days=1)
    assert "1, the oldest since 2026-03-10" in examine(home, ["backlog"]).having("failed")[0].detail


@pytest.mark.slow
def test_a_month_of_runs_leaves_a_home_that_is_bounded_by_its_data(home, transcript, clock, monkeypatch):
    """A day's other runs are idle ones like these. Prefect's own database has its test among the routines'."""
    # LanceDB ages its versions by the real clock, on which this month takes seconds.
    monkeypatch.setattr("trident.index.upkeep.KEEP_VERSIONS_FOR", timedelta(0))
    for day in range(30):
        learn(home, transcript(f"Locker {day} holds crate {day * 7}.", name=f"day-{day}", start=clock()))
        heartbeat(home)
        create_snapshot(home, once_a_day=True)
        maintain_index(home)
        prune(home)
        before = contents(home)
        for _ in range(3):
            clock.advance(minutes=15)
            heartbeat(home)
            assert not sync_has_work(home, snapshot_daily=True)
        assert contents(home) == before
        clock.advance(days=1, minutes=-45)
    assert len(list_snapshots(home)) <= 14 + 3
    assert len(before["audit"]) <= 3 * 30
    index_files = [path for path in home.index.rglob("*") if path.is_file()]
    assert len(index_files) < 100
    assert sum(path.stat().st_size for path in index_files) < 2_000_000
