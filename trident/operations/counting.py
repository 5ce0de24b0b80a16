"""Counts what the store holds."""

from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

from trident.home import Home
from trident.lifecycle.tuning import importance_threshold
from trident.llm.budget import spend
from trident.settings.kinds import LOG_KIND
from trident.signals.classify import backlog
from trident.store.database import Database, reading

METRICS_DAYS = 30

KEPT = f"current_memories WHERE kind != '{LOG_KIND}'"  # what `list` shows
_COUNTED = {
    "messages": "messages",
    "memories": KEPT,
    "conversations": "(SELECT DISTINCT conversation FROM messages)",
    "notes": "notes WHERE valid_until IS NULL",
    "summaries": "summaries",
    "log_entries": f"current_memories WHERE kind = '{LOG_KIND}'",
    "pinned": "current_memories WHERE pinned",
    "forgotten": "memory_states WHERE status = 'forgotten' AND valid_until IS NULL",
    "erase_requested": "memory_states WHERE erase_requested AND valid_until IS NULL",
    "set_aside": "messages WHERE classification = 'set_aside'",
}


def count_store(home: Home, metrics: bool) -> dict[str, Any]:
    with reading(home) as db:
        counts = {name: db.value(f"SELECT count(*) FROM {rows}") for name, rows in _COUNTED.items()}
        pending, pending_since = backlog(db)
        days = spend(db)
        counts |= {
            "pending": pending,
            "pending_since": pending_since,
            "tokens": sum(day.tokens for day in days),
            "cost_usd": sum(day.cost_usd for day in days),
            "by_kind": _tally(db, "kind", KEPT),
            "by_tier": _tally(db, "tier", KEPT),
            "messages_by_agent": _tally(db, "agent", "messages"),
        }
        if not metrics:
            return counts
        counts |= _metrics(db) | {"spend_by_day": [asdict(day) for day in days[-METRICS_DAYS:]]}
    folders = {"database": home.database, "index": home.index, "snapshots": home.snapshots, "prefect": home.prefect}
    return counts | {"disk_bytes": {name: _size(path) for name, path in folders.items()}}


def _metrics(db: Database) -> dict[str, Any]:
    since = db.home.now() - timedelta(days=METRICS_DAYS)
    return {
        "uses": db.value("SELECT coalesce(sum(uses), 0) FROM current_memories"),
        "never_used": db.value(f"SELECT count(*) FROM {KEPT} AND uses = 0"),
        "importance_threshold": importance_threshold(db),
        "by_origin": _tally(db, "origin", KEPT),
        f"events_in_{METRICS_DAYS}_days": _tally(db, "event", "audit WHERE ingested_at >= ?", since),
        f"tier_moves_in_{METRICS_DAYS}_days": _tally(
            db, "detail", "audit WHERE event = 'tier' AND ingested_at >= ?", since
        ),
    }


def _tally(db: Database, column: str, rows: str, *values: object) -> dict[str, int]:
    counted = db.rows(f"SELECT {column} AS name, count(*) AS total FROM {rows} GROUP BY 1 ORDER BY 2 DESC, 1", values)
    return {row["name"]: row["total"] for row in counted}


def _size(path: Path) -> int:
    total = 0
    for file in [path, *path.rglob("*")]:
        try:
            total += file.stat().st_size if file.is_file() else 0
        except FileNotFoundError:  # the index is being compacted
            continue
    return total
