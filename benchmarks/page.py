"""Times each view of the memory page over HTTP: `python -m benchmarks.page HOME`."""

import argparse
import json
import re
import statistics
import time
from contextlib import nullcontext
from itertools import cycle, islice
from typing import Any, NamedTuple

import httpx
import psutil

from benchmarks.timing import serving
from trident.audience import MAIN_AGENT
from trident.home import Home
from trident.runtime.locks import WORKER_LOCK, is_held
from trident.server.address import address_file
from trident.server.page.sessions import sign_in_link
from trident.snapshots.history import list_snapshots
from trident.store.database import reading

ROUNDS = 15
QUERY_WORDS = 8

Requests = list[tuple[str, dict[str, str]]]  # a path with its fields, for each round

# Each gives one value a round. They favour the costly cases: the most sources, and the most mentions.
_SUBJECTS = {
    "memory": "SELECT id FROM current_memories LEFT JOIN evidence ON id = memory_id WHERE agent = $agent "
    "GROUP BY id ORDER BY count(*) DESC, id",
    "message": "SELECT message_id FROM evidence JOIN current_memories ON id = memory_id "
    "WHERE agent = $agent ORDER BY 1",
    "summary": "SELECT id FROM summaries WHERE agent = $agent AND text != '' ORDER BY id",
    "entity": "SELECT name FROM entities JOIN current_memories ON id = memory_id WHERE agent = $agent "
    "GROUP BY name ORDER BY count(*) DESC, name",
    "said": "SELECT text FROM messages WHERE agent = $agent AND role = 'user' AND length(text) > 40 ORDER BY id",
}


class Timing(NamedTuple):
    median_ms: float
    cpu_ms: float  # the server's, as a mean; other work on the machine inflates it far less


def time_views(home: Home, rounds: int = ROUNDS) -> dict[str, float]:
    """Each view's median in milliseconds. A view with nothing to show is left out."""
    return {view: timing.median_ms for view, timing in measure(home, _requests(home, rounds + 1), rounds).items()}


def measure(home: Home, views: dict[str, Requests], rounds: int) -> dict[str, Timing]:
    """Each view gets one request first, to warm it."""
    # While the worker's lock is held, the server starts no flow.
    no_flows = nullcontext() if is_held(home, WORKER_LOCK) else home.lock(WORKER_LOCK)
    with no_flows, serving(home) as url, httpx.Client(timeout=300, trust_env=False) as client:
        server = psutil.Process(json.loads(address_file(home).read_bytes())["pid"])
        landed = client.get(sign_in_link(home, url), follow_redirects=True).raise_for_status()
        client.base_url = landed.url
        [form_token, *_] = re.findall(r'name="form_token" value="(\w+)"', landed.text)
        timings = {}
        for view, requests in views.items():
            if requests:
                _time(client, *requests[-1], form_token)
                spent = sum(server.cpu_times()[:4])  # its children's too, such as git
                times = [_time(client, *request, form_token) for request in islice(cycle(requests), rounds)]
                timings[view] = Timing(statistics.median(times), 1000 * (sum(server.cpu_times()[:4]) - spent) / rounds)
    return timings


def _requests(home: Home, most: int) -> dict[str, Requests]:
    with reading(home) as db:
        found = {name: db.column(f"{sql} LIMIT {most}", {"agent": MAIN_AGENT}) for name, sql in _SUBJECTS.items()}
    queries = [" ".join(text.split()[:QUERY_WORDS]) for text in found["said"]]
    snapshots = [snapshot.id for snapshot in list_snapshots(home)]
    return {
        "overview": [("", {})],
        "memories": [("memories", {})],
        "search": [("search", {"query": query}) for query in queries],
        "preview": [("preview", {"prompt": query}) for query in queries],
        **{view: [(f"items/{each}", {}) for each in found[view]] for view in ("memory", "message", "summary")},
        "erase": [(f"items/{each}/erase", {}) for each in found["memory"]],
        "entities": [("entities", {})],
        "entity": [("entities", {"entity": name}) for name in found["entity"]],
        "changes since a snapshot": [("changes", {"old": old}) for old in snapshots[:1]],
        "changes between snapshots": [("changes", {"old": old, "new": snapshots[0]}) for old in snapshots[1:2]],
    }


def _time(client: httpx.Client, path: str, fields: dict[str, str], form_token: str) -> float:
    request: dict[str, Any] = {"method": "GET", "params": fields}
    if path == "preview":
        request = {"method": "POST", "data": fields | {"form_token": form_token}}
    started = time.perf_counter()
    client.request(url=path, **request).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", help="A home with classified messages and two snapshots.")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--erasure-plan", action="store_true", help="Also time the dry run that Erase asks for.")
    arguments = parser.parse_args()
    home = Home.open(arguments.home)
    views = _requests(home, arguments.rounds + 1)
    if arguments.erasure_plan:
        views["erasure plan"] = [(path, {"plan": "1"}) for path, _ in views["erase"]]
    for view, timing in measure(home, views, arguments.rounds).items():
        print(f"{view:28}{timing.median_ms:8.0f} ms{timing.cpu_ms:8.0f} ms of CPU")


if __name__ == "__main__":
    main()
