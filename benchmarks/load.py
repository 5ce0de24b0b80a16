"""Clients search and store over HTTP, first alone and then during a backfill.

    python -m benchmarks.load --seconds 300

It fails on an error, a lost write, or a search p95 over three times that without the backfill.
"""

import argparse
import json
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np

from benchmarks.ingest import SAMPLE
from benchmarks.timing import owner_client, run_trident
from trident.home import Home
from trident.index.update import indexed_ids
from trident.store.database import reading

SEARCHES_A_STORE = 4
CONVERSATION_MESSAGES = 50
MOST_SLOWDOWN = 3
SAID = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]


@dataclass
class Tally:
    searches: list[float] = field(default_factory=list)
    stores: list[float] = field(default_factory=list)
    stored: dict[str, str] = field(default_factory=dict)  # the word that only this write holds, and its id
    errors: list[str] = field(default_factory=list)

    def figures(self) -> dict[str, int]:
        figures = {}
        for name, seconds in (("search", self.searches), ("store", self.stores)):
            figures[f"{name}_calls"] = len(seconds)
            figures |= {f"{name}_p{rank}_ms": round(1000 * np.percentile(seconds, rank)) for rank in (50, 95)}
        return figures


def write_history(path: Path, numbers: range) -> Path:
    """The sample's turns, shuffled and numbered, so that each has to be embedded."""
    dice = random.Random(numbers.start)
    with path.open("w", encoding="utf-8") as file:
        for number in numbers:
            turn, when = dice.choice(SAID), datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=10 * number)
            line = {"session": f"s{number // CONVERSATION_MESSAGES}", "id": f"m{number}", "time": when.isoformat()}
            print(json.dumps(line | {"role": turn["role"], "text": f"{turn['text']} ({number})"}), file=file)
    return path


def call(http: httpx.Client, tally: Tally, times: list[float], tool: str, **arguments: object) -> Any:
    started = time.perf_counter()
    try:
        reply = http.post(f"/tools/{tool}", json=arguments)
    except httpx.HTTPError as error:
        tally.errors.append(f"{tool}: {error}")
        return None
    times.append(time.perf_counter() - started)
    return reply.json()["result"]


def client(http: httpx.Client, tally: Tally, seed: str, deadline: float, pause: float) -> None:
    """Each store is followed by a search that must find it."""
    dice = random.Random(seed)
    while time.monotonic() < deadline:
        word = "".join(dice.choices("bcdfghklmnprtvz", k=10))
        text = f"Parcel {word} is on shelf {dice.randrange(10_000)}."
        if stored := call(http, tally, tally.stores, "memory_store", text=text):
            tally.stored[word] = stored["id"]
        for query in [word, *(dice.choice(SAID)["text"][:120] for _ in range(SEARCHES_A_STORE - 1))]:
            time.sleep(dice.uniform(0, 2 * pause))
            hits = call(http, tally, tally.searches, "memory_search", query=query)
            if query == word and stored and hits is not None and not any(word in hit["text"] for hit in hits):
                tally.errors.append(f"memory_search: {stored['id']} was acknowledged, and is not found")


def run_clients(http: httpx.Client, name: str, seconds: float, given: argparse.Namespace) -> Tally:
    tally, deadline = Tally(), time.monotonic() + seconds
    with ThreadPoolExecutor(given.clients) as pool:
        list(pool.map(lambda n: client(http, tally, f"{name} {n}", deadline, given.pause), range(given.clients)))
    return tally


def backfill_until(home: Home, done: threading.Event, stored: int, size: int) -> int:
    """One backfill after another, each of new messages. Returns how many the home then has to hold."""
    while not done.is_set():
        run_trident(home, "backfill", write_history(home.path.parent / f"{stored}.jsonl", range(stored, stored + size)))
        stored += size
    return stored


def count_lost(home: Home, stored: dict[str, str]) -> int:
    with reading(home) as db:
        texts = {row["id"]: row["text"] for row in db.rows("SELECT id, text FROM current_memories")}
    indexed = indexed_ids(home)
    return sum(word not in texts.get(id, "") or id not in indexed for word, id in stored.items())


def measure(scratch: Path, given: argparse.Namespace) -> dict[str, Any]:
    home, done = Home.open(scratch / "home"), threading.Event()
    run_trident(home, "sync", write_history(scratch / "first.jsonl", range(given.messages)))
    with owner_client(home) as http, ThreadPoolExecutor(1) as background:
        warming = run_clients(http, "warming", 1, given)
        alone = run_clients(http, "alone", given.seconds / 5, given)
        backfills = background.submit(backfill_until, home, done, given.messages, given.backfill)
        try:
            loaded = run_clients(http, "loaded", given.seconds, given)
        finally:
            done.set()
        messages = backfills.result()
    with reading(home) as db:
        missing = messages - db.value("SELECT count(*) FROM messages")
    errors = warming.errors + alone.errors + loaded.errors
    return {
        "alone": alone.figures(),
        "during_backfill": loaded.figures(),
        "search_p95_ratio": round(float(np.percentile(loaded.searches, 95) / np.percentile(alone.searches, 95)), 2),
        "backfilled_messages": messages - given.messages,
        "lost_messages": missing,
        "lost_writes": count_lost(home, warming.stored | alone.stored | loaded.stored),
        "errors": len(errors),
        "first_errors": errors[:5],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=300, help="during the backfill; a fifth of it alone")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--pause", type=float, default=0, help="the mean seconds that a client waits before a search")
    parser.add_argument("--messages", type=int, default=1000, help="stored beforehand")
    parser.add_argument("--backfill", type=int, default=3000, help="messages in each backfill")
    with TemporaryDirectory() as folder:
        result = measure(Path(folder), parser.parse_args())
    print(json.dumps(result, indent=2))
    faults = result["errors"] + result["lost_writes"] + result["lost_messages"]
    sys.exit(bool(faults) or result["search_p95_ratio"] > MOST_SLOWDOWN)
