"""A write that is acknowledged only once the store, the journal and the index have it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from trident.home import Home
from trident.index.batch import Loaded, load_batch
from trident.index.update import update_index
from trident.items import Item
from trident.snapshots import journal
from trident.store.database import Database, transaction
from trident.store.items import load_items


@contextmanager
def acknowledged(home: Home) -> Iterator[Database]:
    with transaction(home) as db:
        yield db
        loaded = _close(db)
    update_index(home, only=db.changed, loaded=loaded)


def write_memory(home: Home, write: Callable[[Database], str]) -> Item:
    """An acknowledged write. Returns the memory whose id `write` gives, as the write left it."""
    with transaction(home) as db:
        memory_id = write(db)
        loaded = _close(db)
        [item] = [item for item in loaded.items if item.id == memory_id] or load_items(db, "memory", [memory_id])
    update_index(home, only=db.changed, loaded=loaded)
    return item


def _close(db: Database) -> Loaded:
    loaded = load_batch(db, db.changed)
    journal.record(db)
    return loaded
