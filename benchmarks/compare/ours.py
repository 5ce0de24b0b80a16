"""Trident's side of the comparison, through its public interfaces with default settings."""

import json
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pyarrow as pa
from filelock import FileLock

from benchmarks import corpus
from benchmarks.page import time_views
from benchmarks.recall.quality_sets import History
from benchmarks.timing import milliseconds, owner_client, prefect_up, run_trident
from trident import Memory
from trident.home import Home
from trident.index.embedder import DIMENSIONS
from trident.snapshots.create import create_snapshot
from trident.store.database import WRITABLE, quoted

LIMIT = 10
WARM_UP = 20
WRITES = 60
SYNCS = 3
NEW_MESSAGES = 20


def ingest_rate(histories: list[History]) -> float:
    """Messages a second, all into one home. Loading the model is not timed."""
    turns = [
        turn | {"session": f"{history.name} {turn['session']}", "id": f"{history.name} {turn['id']}"}
        for history in histories
        for turn in corpus.turns_in(history)
    ]
    with TemporaryDirectory() as scratch:
        Memory(Path(scratch, "first")).ingest(corpus.save_turns(Path(scratch, "first.jsonl"), turns[:WARM_UP]))
        memory, transcript = Memory(Path(scratch, "home")), corpus.save_turns(Path(scratch, "all.jsonl"), turns)
        [spent] = milliseconds(memory.ingest, [transcript])
        if memory.stats()["messages"] != len(turns):
            raise RuntimeError("Not every message was stored.")
    return 1000 * len(turns) / spent


def time_searches(folder: Path, questions: list[str]) -> tuple[list[float], int]:
    """Each search's milliseconds, and the process's peak memory."""
    memory = Memory(folder)

    def search(question: str) -> None:
        if not memory.search(question, scope="messages", limit=LIMIT):
            raise RuntimeError(f"Nothing was found for {question!r}.")

    return milliseconds(search, questions)[WARM_UP:], corpus.peak_mb()


def time_server(size: int, questions: list[str]) -> dict[str, float]:
    """The medians of two tools over HTTP, and of each view of the page."""
    with corpus.copy_of(size) as home, owner_client(home) as client:
        recalls = milliseconds(lambda query: client.post("/tools/memory_recall", json={"query": query}), questions)
        statements = [corpus.statement_at(number) for number in range(WRITES + 2)]
        stores = milliseconds(lambda text: client.post("/tools/memory_store", json={"text": text}), statements[1:])
        create_snapshot(home)
        client.post("/tools/memory_store", json={"text": statements[0]})  # so that there are changes to show
        views = {f"view {name}": spent for name, spent in time_views(home).items()}
    return {"memory_recall": median(recalls[WARM_UP:]), "memory_store": median(stores[1:])} | views


def time_bare_write(size: int) -> float:
    """The least that a write to both stores costs: no embedding, no check, no index and no server."""
    import lancedb

    vectors = pa.FixedSizeListArray.from_arrays(np.ones(size * DIMENSIONS, dtype=np.float32), DIMENSIONS)
    rows = pa.table({"text": [corpus.statement_at(number) for number in range(size)], "vector": vectors})
    with TemporaryDirectory() as scratch, duckdb.connect() as connection:
        table, lock = lancedb.connect(scratch).create_table("rows", rows), FileLock(Path(scratch, "lock"))
        attach = f"ATTACH {quoted(Path(scratch, 'rows.duckdb'))} AS store ({WRITABLE})"
        connection.execute(f"{attach}; CREATE TABLE store.kept (id VARCHAR PRIMARY KEY, text VARCHAR)")
        connection.register("texts", rows.select(["text"]))
        connection.execute("INSERT INTO store.kept SELECT uuid(), text FROM texts; DETACH store")

        def write(number: int) -> None:
            with lock:
                connection.execute(attach)
                connection.execute("INSERT INTO store.kept VALUES (uuid(), ?)", [corpus.statement_at(number)])
                connection.execute("DETACH store")
            table.add(rows.slice(number, 1))

        return median(milliseconds(write, range(WRITES + 1))[1:])


def time_sync(size: int) -> float:
    """The median of `trident sync` for 20 new messages, after a first one that hashes the copied snapshot."""
    with corpus.copy_of(size) as home, prefect_up(home):
        return median([sync_more(home, number) for number in range(SYNCS + 1)][1:])


def sync_more(home: Home, number: int) -> float:
    ran = run_trident(home, "sync", "--json", corpus.new_transcript(home, number, NEW_MESSAGES))
    if json.loads(ran.output)["new_messages"] != NEW_MESSAGES:
        raise RuntimeError(f"The sync did not take in {NEW_MESSAGES} messages: {ran.output}")
    return ran.total_ms
