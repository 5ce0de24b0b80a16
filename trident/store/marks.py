"""Small named values that outlive a run, such as when a job last ran."""

import json
from typing import Any

from trident.store.database import Database


def get_mark(db: Database, name: str, default: Any = None) -> Any:
    stored = db.value("SELECT value FROM marks WHERE name = ?", [name])
    return default if stored is None else json.loads(stored)


def set_mark(db: Database, name: str, value: object) -> None:
    """None removes the mark."""
    db.execute("DELETE FROM marks WHERE name = ?", [name])
    if value is not None:
        db.execute("INSERT INTO marks VALUES (?, ?)", [name, json.dumps(value, sort_keys=True)])
