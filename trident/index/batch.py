"""One batch on its way from the store to the index."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from trident.index.encoding import Stored
from trident.index.rows import Row, matrix_of, rows_of
from trident.index.slots import TURN_MASK, slots_of
from trident.index.state import write_stamp
from trident.index.table import Table, one_of, select
from trident.items import Item, ItemType
from trident.store.database import Database
from trident.store.items import load_items

Ids = Mapping[ItemType, Collection[str]]


class Loaded(NamedTuple):
    items: list[Item]
    rows: list[Row]  # what the index should hold for them
    stamp: bytes  # while the index still has this one, it holds no newer state


def load_batch(db: Database, ids: Ids) -> Loaded:
    items = [item for item_type, some in ids.items() for item in load_items(db, item_type, some)]
    slots = slots_of(db, items)
    return Loaded(items, [row for item in items for row in rows_of(item, slots[item.id])], write_stamp(db.home))


@dataclass
class Difference:
    """How the index differs from the store, for some ids."""

    ids: Ids
    rows: list[Row]  # all that it should hold
    held: list[Row]  # all that it holds
    stored: dict[str, Stored] = field(default_factory=dict)  # vectors by text, reused or new

    @classmethod
    def find(cls, table: Table, ids: Ids, rows: list[Row]) -> "Difference":
        where = one_of("id", [each for some in ids.values() for each in some])
        held = select(table, where, ["id", "key", "digest", "text", "tokens", "vector"])
        listed = held.drop_columns("vector").to_pylist()
        stored = {
            row["text"]: Stored(vector, row["tokens"])
            for row, vector in zip(listed, matrix_of(held["vector"]), strict=True)
            if row["tokens"] is not None
        }
        return cls(ids, rows, listed, stored)

    def to_embed(self) -> list[str]:
        texts = (row["text"] for row in self.rows if row["embedded"] and row["text"] not in self.stored)
        return list(dict.fromkeys(texts))

    def to_write(self) -> list[Row]:
        held = {(row["key"], row["digest"], row["tokens"] is not None) for row in self.held}
        return [
            row
            for row in self.rows
            if (row["key"], row["digest"], row["embedded"] and row["text"] in self.stored) not in held
        ]

    def apply(self, table: Table, written: pa.Table) -> None:
        """A changed item is replaced in one commit, so that no search misses it meanwhile."""
        wanted = {(row["id"], row["key"]) for row in self.rows}
        held = {(row["id"], row["key"]) for row in self.held}
        if gone := held - wanted:
            keys, ids = {key for _, key in gone}, {item_id for item_id, _ in gone}
            # When turns move, one item's old key is another's new one.
            kept = " OR ".join(
                f"({one_of('id', [each])} AND key = {key})" for each, key in wanted & held if key in keys
            )
            table.delete(f"{one_of('key', keys)} AND {one_of('id', ids)}" + (f" AND NOT ({kept})" if kept else ""))
        if not len(written):
            return
        if held.isdisjoint(zip(written["id"].to_pylist(), written["key"].to_pylist(), strict=True)):
            table.add(written, on_bad_vectors="null")
        else:
            upsert = table.merge_insert(["id", "key"]).when_matched_update_all().when_not_matched_insert_all()
            upsert.execute(written, on_bad_vectors="null")

    def displaced(self, table: Table) -> list[str]:
        """Messages whose numbers are out of date, because an earlier turn has arrived."""
        held = {(row["id"], row["key"]) for row in self.held}
        new = {row["key"]: row["id"] for row in self.rows if _is_turn(row) and (row["id"], row["key"]) not in held}
        if not new:
            return []
        firsts: dict[int, int] = {}
        for row in select(table, one_of("key", new), ["key", "id"]).to_pylist():
            if new[row["key"]] != row["id"]:
                firsts[row["key"] | TURN_MASK] = min(row["key"], firsts.get(row["key"] | TURN_MASK, row["key"]))
        ranges = [f"key BETWEEN {first} AND {last}" for last, first in firsts.items()]
        return [each for where in ranges for each in select(table, where, ["id"])["id"].to_pylist()]


def _is_turn(row: Row) -> bool:
    return bool(row["type"] == "message" and row["key"] == row["slot"])
