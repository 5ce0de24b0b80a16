"""Walks from a summary or a memory down to the exact messages."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from trident.audience import Caller
from trident.errors import NotFoundError, TridentError
from trident.home import Home
from trident.items import Item, ItemType
from trident.store.database import Database, reading
from trident.store.items import load_items

SHORTEST_PREFIX = 4
FULL_ID = 16
MOST_ITEMS = 2000

_TABLES: dict[ItemType, str] = {"summary": "summaries", "memory": "memories", "message": "messages", "note": "notes"}


@dataclass
class Node:
    item: Item
    children: list["Node"] = field(default_factory=list)
    unopened: int = 0  # children beyond the depth or the size limit: expand this item to see them


def expand(home: Home, caller: Caller, ids: Sequence[str], max_depth: int) -> list[Node]:
    """The items with these ids or id prefixes, each with up to `max_depth` levels below it."""
    with reading(home) as db:
        roots = [Node(_find(db, caller, prefix)) for prefix in dict.fromkeys(ids)]
        level, room = roots, MOST_ITEMS
        for depth in range(max(max_depth, 0) + 1):
            below = _children(db, [node.item for node in level])
            opened = []
            for node in level:
                size = len(below[node.item.id])
                if depth < max_depth and (size <= room or depth == 0):
                    opened.append(node)
                    room -= size
                else:
                    node.unopened = size
            wanted = {child for node in opened for child in below[node.item.id]}
            items = {item.id: item for item in _visible(db, caller, wanted, ("summary", "message"))}
            for node in opened:
                node.children = [Node(items[child]) for child in below[node.item.id] if child in items]
            level = [child for node in opened for child in node.children]
            if not level:
                break
    return roots


def _find(db: Database, caller: Caller, prefix: str) -> Item:
    prefix = prefix.strip()
    ids = set(db.column("SELECT id FROM messages WHERE source_id = ?", [prefix])) if len(prefix) != FULL_ID else set()
    if len(prefix) >= SHORTEST_PREFIX:
        test = "id = ?" if len(prefix) == FULL_ID else "starts_with(id, ?)"
        for table in _TABLES.values():
            ids.update(db.column(f"SELECT id FROM {table} WHERE {test}", [prefix.lower()]))
    found = _visible(db, caller, ids or db.column("SELECT id FROM messages WHERE source_id = ?", [prefix]), _TABLES)
    if not found:
        raise NotFoundError(f"Nothing has an id that starts with {prefix!r}. A search shows the ids.")
    if len(found) > 1:
        raise TridentError(f"{prefix!r} fits several items ({', '.join(item.id for item in found[:10])}). Name one.")
    return found[0]


def _visible(db: Database, caller: Caller, ids: Collection[str], types: Collection[ItemType]) -> list[Item]:
    return [
        item
        for item_type in types
        for item in load_items(db, item_type, ids)
        if item.state != "forgotten"
        and (caller.sees(item.agent, item.audience) or (caller.is_owner and caller.agent in item.shared_with))
    ]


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
