"""Erases from Prefect's record of runs. Its messages quote no conversation, but may name a file after a topic."""

import sqlite3
from contextlib import closing

from trident.erasure.tombstones import Tombstones
from trident.home import Home

WAIT_SECONDS = 60  # for a running server's transactions

_WITH_MESSAGES = ("flow_run_state", "task_run_state", "log")
# Covering a match in JSON could break an id or a number, so such a row goes whole.
_WITH_JSON = {
    "artifact": ("data",),
    "artifact_collection": ("data",),
    "events": ("resource", "payload"),
    "event_resources": ("resource",),
}


def erase_from_runs(home: Home, tombstones: Tombstones) -> list[str]:
    """Returns what could not be done. Prefect's API can neither edit a message nor clear a deleted row's bytes."""
    if not home.prefect_database.exists():
        return []
    try:
        with closing(sqlite3.connect(home.prefect_database, timeout=WAIT_SECONDS, isolation_level=None)) as runs:
            _erase_rows(runs, tombstones)
            runs.execute("VACUUM")
            if runs.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("it is being read")
    except sqlite3.Error as error:
        return [f"Cannot erase from the history of runs: {error}. Stop `trident up`, and delete {home.prefect}."]
    return []


def _erase_rows(runs: sqlite3.Connection, tombstones: Tombstones) -> None:
    """The search holds no write lock, so the server can go on."""
    for table in _WITH_MESSAGES:
        for row_id, message in _holding(runs, table, "message", tombstones):
            runs.execute(f"UPDATE {table} SET message = ? WHERE id = ?", [tombstones.scrub(message), row_id])
    for table, columns in _WITH_JSON.items():
        for column in columns:
            for row_id, _ in _holding(runs, table, column, tombstones):
                runs.execute(f"DELETE FROM {table} WHERE id = ?", [row_id])


def _holding(runs: sqlite3.Connection, table: str, column: str, tombstones: Tombstones) -> list[tuple[str, str]]:
    rows = runs.execute(f"SELECT id, {column} FROM {table} WHERE typeof({column}) = 'text'")
    return [(row_id, text) for row_id, text in rows if tombstones.spans(text)]
