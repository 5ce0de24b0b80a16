"""A write that is acknowledged only once the store, the journal and the index have it."""

from collections.abc import Iterator
from contextlib import contextmanager

from trident.home import Home
from trident.index.update import update_index
from trident.snapshots import journal
from trident.store.database import Database, transaction


@contextmanager
def acknowledged(home: Home) -> Iterator[Database]:
    with transaction(home) as db:
        yield db
        journal.record(db)
    if db.changed:
        update_index(home, only=db.changed)
