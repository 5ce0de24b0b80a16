"""The routes of `trident serve`."""

import time
from functools import partial
from typing import Any

import httpx

from benchmarks import corpus
from benchmarks.everywhere.steps import BY_COMMAND, ROUNDS, Timed, rounds_of, warm
from benchmarks.page import time_views
from benchmarks.timing import owner_client
from trident.home import Home
from trident.server.tokens import issue_token

HOST_HEADERS = {"Accept": "application/json, text/event-stream", "Trident-Agent": "main", "Trident-Audience": "owner"}
TURN = {"session": "timer"}
POLL_SECONDS = 0.05
PATIENCE_SECONDS = 60


def time_routes(home: Home, questions: list[str]) -> Timed:
    """An operation that is a tool is called as one. The others are the owner's routes."""
    rounds = rounds_of(home, questions, 1, ROUNDS + 1)
    with owner_client(home) as client:
        for command in rounds[0]:
            tool = BY_COMMAND[command].tool
            path = f"/tools/{tool}" if tool else f"/owner/{command}"
            yield f"POST {path}", warm(partial(_post, client, path), [steps[command] for steps in rounds])
        for path in ("/health", "/tools", "/openapi.json"):
            yield f"GET {path}", warm(client.get, [path] * (ROUNDS + 1))
        yield from ((f"page: {view}", spent) for view, spent in time_views(home, ROUNDS, every=True).items())
        yield from _time_turns(home, client, questions[-ROUNDS - 1 :])


def _time_turns(home: Home, client: httpx.Client, questions: list[str]) -> Timed:
    client.headers.update(HOST_HEADERS | {"Authorization": f"Bearer {issue_token(home, 'host', 'trusted')}"})
    transcript = str(corpus.new_transcript(home, 9, 2))
    searches = [{"name": "memory_search", "arguments": {"query": question}} for question in questions]
    bodies: dict[str, list[dict[str, Any]]] = {
        "/mcp": [{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search} for search in searches],
        "/turns/audience": [{"turn": TURN} for _ in questions],
        "/turns/before": [{"turn": TURN, "prompt": question} for question in questions],
        "/turns/tools/memory_search": [{"turn": TURN, "arguments": search["arguments"]} for search in searches],
        "/turns/after": [{"turn": TURN, "transcript": transcript} for _ in questions],
    }
    for path, each in bodies.items():
        yield f"POST {path}", warm(partial(_post, client, path), each)
    yield "POST /turns/after, until searchable", warm(partial(_capture, home, client), range(100, 101 + ROUNDS))


def _capture(home: Home, client: httpx.Client, number: int) -> None:
    """A turn of two messages, whose second states a fact."""
    _post(client, "/turns/after", {"turn": TURN, "transcript": str(corpus.new_transcript(home, number, 2))})
    search = {"query": corpus.new_fact(number), "mode": "full_text", "scope": "messages", "limit": 1}
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        hits = client.post("/tools/memory_search", json=search).json()["result"]
        if hits and hits[0]["sources"] == [f"new-{number}-1"]:
            return
    raise RuntimeError("A captured turn was not found.")


def _post(client: httpx.Client, path: str, body: dict[str, Any]) -> None:
    if '"isError":true' in client.post(path, json=body).text:  # MCP reports a failure with status 200
        raise RuntimeError(f"{path} failed.")
