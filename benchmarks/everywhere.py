"""Time every command, tool, route and flow, in homes of several sizes.

python -m benchmarks.everywhere locomo10.json 1000 50000 500000
"""

import argparse
import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import tomlkit

from benchmarks import corpus
from benchmarks.compare.ours import NEW_MESSAGES, sync_more
from benchmarks.compare.targets import duration, markdown_table
from benchmarks.page import time_views
from benchmarks.timing import compile_trident, milliseconds, owner_client, prefect_up, run_trident
from trident import Memory, TridentError
from trident.home import Home
from trident.operations.registry import OPERATIONS
from trident.runtime.deployments import load_deployments
from trident.runtime.launch import run_flow
from trident.server.tokens import issue_token
from trident.snapshots.history import list_snapshots

ROUNDS = 7
WHOLE_STORE_UP_TO = 50_000  # above it, what rewrites the whole store takes minutes
STAGES = ("ingest", "classify", "summarise", "render", "embed", "snapshot")
HOST_HEADERS = {"Accept": "application/json, text/event-stream", "Trident-Agent": "main", "Trident-Audience": "owner"}

Timed = Iterator[tuple[str, float]]


def operation_steps(question: str, number: int, memory: str) -> dict[str, dict[str, Any]]:
    """Arguments for every operation, in an order that leaves each something to do. `memory` is an id."""
    texts = (corpus.statement_at(3 * number + at) for at in range(3))
    return {
        "search": {"query": question},
        "recall": {"prompt": question},
        "list": {},
        "get": {"id_or_path": memory},
        "explain": {"id": memory},
        "expand": {"ids": [memory]},
        "graph": {"entity": "Owner"},
        "stats": {},
        "remember": {"text": next(texts)},
        "log": {"text": next(texts)},
        **{command: {"id": memory} for command in ("pin", "unpin", "forget", "restore", "confirm", "done")},
        "share": {"id": memory, "with_agent": "second"},
        "edit": {"id": memory, "text": next(texts)},
        "context set": {"text": question},
        "context clear": {},
    }


def rounds_of(home: Home, questions: list[str], first: int, count: int) -> list[dict[str, dict[str, Any]]]:
    """Each round has a question and a memory of its own."""
    memories = Memory(home).list(limit=count, tier=["cold"])
    rounds = [operation_steps(questions[at], at, memory.id) for at, memory in enumerate(memories, first)]
    if missing := {operation.command for operation in OPERATIONS.values()} - rounds[0].keys():
        raise SystemExit(f"Give these operations their arguments in {__file__}: {sorted(missing)}")
    return rounds


def warm(call: Callable[[Any], object], inputs: Any) -> float:
    return attempt(lambda: median(milliseconds(call, inputs)[1:]))


def attempt(timed: Callable[[], float]) -> float:
    """One failure must not lose the rest of a long run."""
    try:
        return timed()
    except (RuntimeError, TridentError, httpx.HTTPError) as error:
        print(error, file=sys.stderr)
        return math.nan


def time_http(home: Home, questions: list[str]) -> Timed:
    """An operation that is a tool is called as one. The others are the owner's routes."""
    rounds = rounds_of(home, questions, 1, ROUNDS + 1)
    with owner_client(home) as client:
        post = partial(_post, client)
        operations = {operation.command: operation for operation in OPERATIONS.values()}
        for command in rounds[0]:
            tool = operations[command].tool
            path = f"/tools/{tool}" if tool else f"/owner/{command}"
            yield f"POST {path}", warm(partial(post, path), [steps[command] for steps in rounds])
        for path in ("/health", "/tools", "/openapi.json"):
            yield f"GET {path}", warm(client.get, [path] * (ROUNDS + 1))
        yield from time_turns(home, client, questions[-ROUNDS - 1 :])
        yield from ((f"page: {view}", spent) for view, spent in time_views(home, ROUNDS).items())


def time_turns(home: Home, client: httpx.Client, questions: list[str]) -> Timed:
    client.headers.update(HOST_HEADERS | {"Authorization": f"Bearer {issue_token(home, 'host', 'trusted')}"})
    turn, transcript = {"session": "agent:main:main"}, str(corpus.new_transcript(home, 9, 2))
    searches = [{"name": "memory_search", "arguments": {"query": question}} for question in questions]
    bodies: dict[str, list[dict[str, Any]]] = {
        "/mcp": [{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search} for search in searches],
        "/turns/audience": [{"turn": turn} for _ in questions],
        "/turns/before": [{"turn": turn, "prompt": question} for question in questions],
        "/turns/tools/memory_search": [{"turn": turn, "arguments": search["arguments"]} for search in searches],
        "/turns/after": [{"turn": turn, "transcript": transcript} for _ in questions],
    }
    for path, each in bodies.items():
        yield f"POST {path}", warm(partial(_post, client, path), each)


def time_commands(home: Home, questions: list[str]) -> Timed:
    [steps] = rounds_of(home, questions, 0, 1)
    for command, arguments in steps.items():
        values = [each[0] if isinstance(each, list) else each for each in arguments.values()]
        yield _command(home, command, *values)
    yield f"trident sync, {NEW_MESSAGES} new messages", sync_more(home, 1)
    yield "trident sync, nothing new", run_trident(home, "sync").total_ms
    yield _command(home, "backfill", str(corpus.new_transcript(home, 2, NEW_MESSAGES)))
    for command in ("--help", "tools", "briefing", "heartbeat", "decay", "reflect", "prompt verify", "token list"):
        yield _command(home, command)
    yield from (_command(home, f"snapshot {command}") for command in ("create", "list", "push"))
    newest, older, *_ = list_snapshots(home)
    yield _command(home, "snapshot diff", older.id, newest.id)
    yield _command(home, "doctor")


def time_flows(home: Home) -> Timed:
    """In one process, which has imported Prefect. The stages share 20 new messages."""
    first, second, third = ([str(corpus.new_transcript(home, number, NEW_MESSAGES))] for number in (3, 4, 5))
    run_flow(home, "sync", paths=first)
    given: dict[str, dict[str, Any]] = {name: {} for name in (*STAGES, *load_deployments(home))}
    given |= {"ingest": {"paths": second}, "sync": {"paths": third}}
    del given["rebuild"]  # timed as a command
    for name, parameters in given.items():
        yield f"flow: {name}", _flow(home, name, parameters)


def time_whole_store(home: Home) -> Timed:
    yield _command(home, "rebuild")
    yield _command(home, "snapshot restore", list_snapshots(home)[0].id)
    yield _command(home, "forget --hard --confirm", Memory(home).remember(corpus.statement_at(-1)).id)


def measure(path: Path, size: int, whole_store: bool) -> Timed:
    questions = corpus.questions_of(path)
    with corpus.copy_of(size) as copy:
        remotes = {name: str(copy.path.with_name(name)) for name in ("git_remote", "dvc_remote")}
        copy.settings_file.write_text(tomlkit.dumps({"snapshots": remotes}))
        home = Home.open(copy.path)
        with prefect_up(home):
            sync_more(home, 0)  # the first sync hashes the copied snapshot
            yield from time_commands(home, questions)
            yield from time_http(home, questions)
            yield from time_flows(home)
            if whole_store:
                yield from time_whole_store(home)


def table(sizes: list[int]) -> str:
    """From the last run at each size."""
    runs = [json.loads(_results(size).read_bytes()) for size in sizes]
    names = dict.fromkeys(name for run in runs for name in run["times"])
    rows = [[f"`{name}`", *(_shown(run["times"].get(name)) for run in runs)] for name in names]
    loads = ["Load average", *(f"{min(run['load']):.1f} to {max(run['load']):.1f}" for run in runs)]
    return markdown_table(["Messages", *(f"{size:,}" for size in sizes)], [*rows, loads])


def _post(client: httpx.Client, path: str, body: dict[str, Any]) -> None:
    if '"isError":true' in client.post(path, json=body).text:  # MCP reports a failure with status 200
        raise RuntimeError(f"{path} failed.")


def _command(home: Home, command: str, *values: str) -> tuple[str, float]:
    return f"trident {command}", attempt(lambda: run_trident(home, *command.split(), *values).total_ms)


def _flow(home: Home, name: str, parameters: dict[str, Any]) -> float:
    return attempt(lambda: milliseconds(lambda flow: run_flow(home, flow, **parameters), [name])[0])


def _shown(spent: float | None) -> str:
    return "not run" if spent is None else "failed" if math.isnan(spent) else duration(spent)


def _results(size: int) -> Path:
    return corpus.CACHE / f"everywhere-{size}.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("locomo", type=Path, help="locomo10.json of snap-research/locomo")
    parser.add_argument("messages", type=int, nargs="*", default=corpus.SIZES)
    parser.add_argument("--whole-store-up-to", type=int, default=WHOLE_STORE_UP_TO, help="for rebuild, restore, erase")
    arguments = parser.parse_args()
    compile_trident()
    for size in arguments.messages:
        corpus.ensure(arguments.locomo, size)
        times, load = {}, []
        for name, spent in measure(arguments.locomo, size, size <= arguments.whole_store_up_to):
            print(f"{size:>9,}  {name:<44}{_shown(spent):>9}", file=sys.stderr)
            times[name] = spent
            load.append(os.getloadavg()[0])
            _results(size).write_text(json.dumps({"times": times, "load": load}, indent=1))
    print(table(arguments.messages))


if __name__ == "__main__":
    main()
