"""Times each view of the memory page over HTTP."""

import re
import time
from itertools import cycle, islice
from statistics import median
from typing import Any

import httpx

from benchmarks.timing import serving
from trident.audience import MAIN_AGENT
from trident.home import Home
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


def time_views(home: Home, rounds: int = ROUNDS, every: bool = False) -> dict[str, float]:
    """Each view's median in milliseconds, after one request to warm it. One with nothing to show is left out.

    `every` adds what a view asks for once it is open, and a button.
    """
    views = _requests(home, rounds + 1)
    if every:
        views["erasure plan"] = [(path, {"plan": "1"}) for path, _ in views["erase"]]
        views["pin button"] = [(f"{path}/pin", {}) for path, _ in views["memory"]]
    with serving(home) as url, httpx.Client(timeout=300, trust_env=False, follow_redirects=True) as client:
        landed = client.get(sign_in_link(home, url)).raise_for_status()
        client.base_url = landed.url
        [form_token, *_] = re.findall(r'name="form_token" value="(\w+)"', landed.text)

        def median_of(requests: Requests) -> float:
            _time(client, *requests[-1], form_token)
            return median(_time(client, *request, form_token) for request in islice(cycle(requests), rounds))

        return {view: median_of(requests) for view, requests in views.items() if requests}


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
    if path.endswith(("preview", "/pin")):
        request = {"method": "POST", "data": fields | {"form_token": form_token}}
    started = time.perf_counter()
    client.request(url=path, **request).raise_for_status()
    return 1000 * (time.perf_counter() - started)
