"""Times ingest from OpenClaw's store: a whole history, then 20 more messages at a time.

Run `python -m benchmarks.ingest 1000 500000`. Times are CPU time, so that a busy machine changes them little.
"""

import json
import random
import resource
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from uuid import UUID

from trident.home import Home
from trident.sources.ingest import ingest

SAMPLE = Path(__file__).parents[1] / "data/sample/history.jsonl"
SESSION_MESSAGES = 200
TURNS = 15
TABLES = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, PRIMARY KEY (session_id, seq));
    CREATE TABLE session_windows (session_id PRIMARY KEY, session_key, previous_session_id, channel, spawned_by,
                                  created_at);
    CREATE TABLE transcript_rewrite_watermarks (session_id PRIMARY KEY, generation);
"""


def append(store: sqlite3.Connection, numbers: range) -> None:
    texts = [json.loads(line)["text"] for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
    dice = random.Random(numbers.start)
    for number in numbers:
        session, seq = divmod(number, SESSION_MESSAGES)
        if seq == 0:
            window = [str(session), f"agent:main:{session}", number]
            store.execute("INSERT INTO session_windows VALUES (?, ?, NULL, NULL, NULL, ?)", window)
        event = {
            "type": "message",
            "id": str(UUID(int=number + 1)),
            "parentId": str(UUID(int=number)) if seq else None,
            "timestamp": (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=number)).isoformat(),
            "message": {"role": ("user", "assistant")[number % 2], "content": f"{dice.choice(texts)} ({number})"},
        }
        store.execute("INSERT INTO transcript_events VALUES (?, ?, ?, NULL)", [str(session), seq, json.dumps(event)])
    store.commit()


def seconds_to_ingest(home: Home, database: Path, expected: int, session_key: str | None = None) -> float:
    start = time.process_time()
    added = ingest(home, [database], session_key=session_key).counts["new_messages"]
    if added != expected:
        raise SystemExit(f"Stored {added} messages in place of {expected}.")
    return time.process_time() - start


def measure(size: int, scratch: Path) -> dict[str, int]:
    home, database = Home.open(scratch / "home"), scratch / "openclaw-agent.sqlite"
    with closing(sqlite3.connect(database)) as store:
        store.executescript(TABLES)
        append(store, range(size))
        whole = seconds_to_ingest(home, database, size)
        syncs, captures = [], []
        for start in range(size, size + 40 * TURNS, 40):
            append(store, range(start, start + 20))
            syncs.append(seconds_to_ingest(home, database, 20))
            append(store, range(start + 20, start + 40))
            captures.append(seconds_to_ingest(home, database, 20, f"agent:main:{(start + 20) // SESSION_MESSAGES}"))
    return {
        "messages": size,
        "messages_per_second": round(size / whole),
        "twenty_more_ms": round(1000 * median(syncs)),
        "twenty_captured_ms": round(1000 * median(captures)),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps(measure(int(argument), Path(folder))), flush=True)
