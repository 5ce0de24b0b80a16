"""How far each transcript has been read."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple

from trident.store.database import Database


class Cursor(NamedTuple):
    source: str
    signature: str  # changes whenever the transcript does, or the settings that it is read by
    session: str
    session_key: str
    messages: int

    @property
    def transcript(self) -> str:
        return self.source.rpartition(" for ")[0]

    @property
    def agent(self) -> str:
        return self.source.rpartition(" for ")[2]


def load_cursors(db: Database, only_key: str | None = None) -> dict[str, Cursor]:
    query = f"SELECT {', '.join(Cursor._fields)} FROM cursors WHERE session_key IN (coalesce(?, session_key), '')"
    rows = db.connection.execute(query, [only_key]).fetchall()
    return {row[0]: Cursor(*row) for row in rows}


def load_states(db: Database, sources: Collection[str]) -> dict[str, str]:
    rows = db.rows("SELECT source, state FROM cursors WHERE source IN (SELECT unnest(?::VARCHAR[]))", [list(sources)])
    return {row["source"]: row["state"] for row in rows}


def cursor_row(cursor: Cursor, state: dict[str, Any]) -> dict[str, Any]:
    return cursor._asdict() | {"state": json.dumps(state, separators=(",", ":"))}


def save_cursors(db: Database, rows: Collection[dict[str, Any]]) -> None:
    if rows:
        sources = [row["source"] for row in rows]
        db.execute("DELETE FROM cursors WHERE source IN (SELECT unnest(?::VARCHAR[]))", [sources])
        db.insert("cursors", [row | {"ingested_at": db.home.now()} for row in rows])
