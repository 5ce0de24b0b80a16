"""Walks from a summary or a memory down to the exact messages."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from trident.audience import Caller
from trident.items import Item, ItemType
from trident.store.database import Database
from trident.store.items import load_items

MOST_ITEMS = 2000

_BELOW: tuple[ItemType, ...] = ("summary", "message")


@dataclass
class Node:
    item: Item
    children: list["Node"] = field(default_factory=list)
    unopened: int = 0  # children beyond the depth or the size limit: expand this item to see them


def expand(db: Database, caller: Caller, items: Sequence[Item], max_depth: int) -> list[Node]:
    """Each item with up to `max_depth` levels below it, as far as the caller may see them."""
    roots = [Node(item) for item in items]
    level, room = roots, MOST_ITEMS
    for depth in range(max_depth + 1):
        below = _children(db, [node.item for node in level])
        opened = []
        for node in level:
            size = len(below[node.item.id])
            if depth < max_depth and (size <= room or depth == 0):
                opened.append(node)
                room -= size
            else:
                node.unopened = size
        visible = _visible(db, caller, {child for node in opened for child in below[node.item.id]})
        for node in opened:
            node.children = [Node(visible[child]) for child in below[node.item.id] if child in visible]
        level = [child for node in opened for child in node.children]
        if not level:
            break
    return roots


def _visible(db: Database, caller: Caller, ids: Collection[str]) -> dict[str, Item]:
    items = (item for item_type in _BELOW for item in load_items(db, item_type, ids))
    return {item.id: item for item in items if caller.sees(item.agent, item.audience)}


def _children(db: Database, items: Sequence[Item]) -> defaultdict[str, list[str]]:
    children: defaultdict[str, list[str]] = defaultdict(list)
    if summaries := [item.id for item in items if item.type == "summary"]:
        children.update(db.column("SELECT (id, children) FROM summaries WHERE id IN (SELECT unnest(?))", [summaries]))
    if memories := [item.id for item in items if item.type == "memory"]:
        for row in db.rows(
            """
            SELECT DISTINCT memory_id, id, time, position FROM evidence JOIN messages ON id = message_id
            WHERE NOT echo AND memory_id IN (SELECT unnest(?)) ORDER BY time, position
            """,
            [memories],
        ):
            children[row["memory_id"]].append(row["id"])
    return children
