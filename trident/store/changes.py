"""The queue that tells each derived layer what changed, written in the same transaction as the change."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from trident.items import ItemType
from trident.store.database import Database

Layer = Literal["index", "markdown", "summaries"]

LAYERS: dict[ItemType, list[Layer]] = {
    "message": ["index", "summaries"],
    "memory": ["index", "markdown"],
    "note": ["index"],
    "summary": ["index"],
}


class Change(NamedTuple):
    number: int
    type: ItemType
    id: str


def announce(db: Database, item_type: ItemType, ids: Collection[str], only: Layer | None = None) -> None:
    """Say that these items were added, changed or removed."""
    if ids:
        db.changed[item_type].update(ids)
        db.execute(
            "INSERT INTO changes (layer, type, id) "
            "SELECT layer, ?, unnest(?::VARCHAR[]) FROM unnest(?::VARCHAR[]) AS layers (layer)",
            [item_type, list(ids), [only] if only else LAYERS[item_type]],
        )


def waiting(db: Database, layer: Layer, limit: int | None = None, after: int = 0) -> list[Change]:
    """The oldest changes that the layer has not taken in. An item may appear more than once."""
    rows = db.rows(
        "SELECT number, type, id FROM changes WHERE layer = ? AND number > ? ORDER BY number LIMIT ?",
        [layer, after, limit],
    )
    return [Change(**row) for row in rows]


def count_waiting(db: Database, layer: Layer) -> int:
    return int(db.value("SELECT count(*) FROM changes WHERE layer = ?", [layer]))


def settle(db: Database, changes: Collection[Change]) -> None:
    """Drop changes that were taken in. Later changes to the same items stay."""
    if changes:
        numbers = [change.number for change in changes]
        db.execute("DELETE FROM changes WHERE number IN (SELECT unnest(?))", [numbers])
