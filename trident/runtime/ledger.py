"""When each flow last started, and whether it keeps failing.

It is a file, so that it works with any Prefect server and a damaged store, and makes no change to snapshot.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter, ValidationError

from trident.files import save_atomic
from trident.home import Home


@dataclass
class Entry:
    started: datetime | None = None
    watched_since: datetime | None = None  # a job that never ran is due at its first time after this
    failures: int = 0  # in a row
    failing_since: datetime | None = None


@contextmanager
def ledger(home: Home) -> Iterator[defaultdict[str, Entry]]:
    """The entries by deployment. Changes are saved when the block ends."""
    path, form = home.prefect / "ledger.json", TypeAdapter(dict[str, Entry])
    with home.lock("ledger"):
        try:
            entries = defaultdict(Entry, form.validate_json(path.read_bytes()))
        except (FileNotFoundError, ValidationError):
            entries = defaultdict(Entry)
        yield entries
        save_atomic(path, form.dump_json(entries, indent=2))


def note_start(home: Home, name: str) -> None:
    with ledger(home) as entries:
        entries[name].started = home.now()


def started_since(home: Home, name: str, time: datetime) -> bool:
    with ledger(home) as entries:
        started = entries[name].started
    return started is not None and started >= time


def note_failure(home: Home, name: str) -> Entry:
    with ledger(home) as entries:
        entry = entries[name]
        entry.failures += 1
        entry.failing_since = entry.failing_since or home.now()
    return entry


def note_success(home: Home, name: str) -> None:
    with ledger(home) as entries:
        entries[name].failures, entries[name].failing_since = 0, None
