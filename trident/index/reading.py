"""Reads the index without any lock."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from trident.home import Home
from trident.index.rows import Row, item_from, keys_of
from trident.index.state import IndexState, read_state, suspect
from trident.index.table import DamagedIndexError, Table, close_tables, explained, one_of, open_table, select
from trident.items import Item

Answer = TypeVar("Answer")

ITEM_COLUMNS = ("key", "slot", "item", "text")


class OpenIndex(NamedTuple):
    table: Table
    state: IndexState


def read_index(home: Home, read: Callable[[OpenIndex], Answer]) -> Answer | None:
    """None when there is no index. A read is tried twice, since a rewrite can delete files under it."""

    def attempt() -> Answer | None:
        state = read_state(home)
        with explained():
            return read(OpenIndex(open_table(home, state), state)) if state else None

    try:
        return attempt()
    except DamagedIndexError:
        close_tables()
    try:
        return attempt()
    except DamagedIndexError:
        suspect(home)
        raise


def whole_items(table: Table, rows: Sequence[Row]) -> list[Item]:
    """The item of each row of ITEM_COLUMNS. The other passages of all long items take one more read."""
    keys = [keys_of(row["slot"], row["item"]) for row in rows]
    others = [key for some in keys if len(some) > 1 for key in some]
    passages = [*rows, *(select(table, one_of("key", others), ITEM_COLUMNS).to_pylist() if others else ())]
    texts = {(row["item"], row["key"]): row["text"] for row in passages}
    return [
        item_from(row["item"], (texts.get((row["item"], key), "") for key in some))
        for row, some in zip(rows, keys, strict=True)
    ]
