"""Erases from the search index, without comparing every item with the store."""

from typing import get_args

from trident.erasure.tombstones import Tombstones
from trident.home import Home
from trident.index import upkeep
from trident.index.state import LOCK, read_state
from trident.index.table import DamagedIndexError, explained, open_table
from trident.index.update import rebuild_index, update_index
from trident.items import ItemType
from trident.stages import Report
from trident.store.changes import announce
from trident.store.database import transaction


def erase_from_index(home: Home, tombstones: Tombstones) -> Report:
    try:
        _queue_suspects(home, tombstones)
        report = update_index(home)
        with home.lock(LOCK), explained():
            if state := read_state(home):
                upkeep.rewrite(home, state)
    except DamagedIndexError:
        return rebuild_index(home)
    return report


def _queue_suspects(home: Home, tombstones: Tombstones) -> None:
    """The index may hold what the store does not, as after the database was replaced by an older copy."""
    suspects: dict[str, str] = {}
    with home.lock(LOCK), explained():
        if (state := read_state(home)) is None:
            return
        scan = open_table(home, state).search().select(["id", "type", "speaker", "text"]).limit(None)
        for rows in scan.to_batches(upkeep.ROWS_PER_FILE):
            ids = rows["id"].to_pylist()
            places = {at for at, item_id in enumerate(ids) if item_id in tombstones.ids}
            places.update(tombstones.suspects(rows["speaker"]), tombstones.suspects(rows["text"]))
            suspects |= {ids[at]: rows["type"][at].as_py() for at in places}
    with transaction(home) as db:
        for item_type in get_args(ItemType):
            announce(db, item_type, [each for each in suspects if suspects[each] == item_type], only="index")
