"""Finds an item of any type by its id, among those that the caller may see."""

from trident.audience import Caller
from trident.errors import NotFoundError, TridentError
from trident.items import Item, ItemType
from trident.lifecycle.manage import SHORTEST_PREFIX, find_memory
from trident.store.database import Database
from trident.store.items import load_items
from trident.store.memories import MemoryRecord, select_memories
from trident.store.visibility import own_rows, visible_memories

MAX_CANDIDATES = 5


def find_item(db: Database, caller: Caller, given: str) -> Item:
    """`given` is an id, the start of one, or a message's id in its transcript, as `sources` shows it."""
    given = given.strip()
    found = _by_prefix(db, caller, given.lower()) if len(given) >= SHORTEST_PREFIX else []
    if [item.id for item in found] != [given.lower()]:  # a transcript's "1234" may also start one of Trident's ids
        named = _matching(db, "message", "messages", own_rows(caller), "source_id = ?", given)
        found += [item for item in named if item not in found]
    if not found:
        raise NotFoundError(
            f"Nothing has the id {given[:80]!r}. A search shows the ids; give at least {SHORTEST_PREFIX} characters."
        )
    if len(found) > 1:
        raise TridentError(f"{given!r} fits several ids ({', '.join(item.id for item in found)}). Give one in full.")
    return found[0]


def memory_to_change(db: Database, caller: Caller, given: str) -> MemoryRecord:
    """A search also shows the ids of messages, notes and summaries, so the error says which this is."""
    try:
        return find_memory(db, caller, given)
    except TridentError as error:
        try:
            item = find_item(db, caller, given)
        except TridentError:
            raise error from None
        if item.type == "memory":
            raise
    raise NotFoundError(f"{given.strip()!r} is a {item.type}, not a memory. {_next_step(db, caller, item)}")


def _next_step(db: Database, caller: Caller, item: Item) -> str:
    made = select_memories(
        db,
        "status = 'active' AND id IN (SELECT memory_id FROM evidence WHERE message_id = ? AND NOT echo) ORDER BY id",
        [item.id],
    )
    if ids := [memory.id for memory in made if caller.sees(memory.agent, memory.audience)]:
        return f"Give the id of a memory that came from it: {', '.join(ids)}."
    if item.type == "note":
        return f"To change or remove it, edit {item.conversation}."
    return "A list shows the memories. The owner erases other text with `trident forget --matching TEXT --hard`."


def visible_items(db: Database, caller: Caller, item_type: ItemType, ids: list[str]) -> list[Item]:
    return [item for item in load_items(db, item_type, ids) if caller.sees(item.agent, item.audience)]


def _by_prefix(db: Database, caller: Caller, prefix: str) -> list[Item]:
    tables: list[tuple[ItemType, str, tuple[str, list[object]]]] = [
        ("memory", "memories", visible_memories(caller)),
        ("message", "messages", own_rows(caller)),
        ("summary", "summaries", own_rows(caller)),
    ]
    if caller.is_owner:
        tables.append(("note", "notes", own_rows(caller)))
    return [item for table in tables for item in _matching(db, *table, "starts_with(id, ?)", prefix)]


def _matching(
    db: Database, item_type: ItemType, table: str, visible: tuple[str, list[object]], condition: str, value: str
) -> list[Item]:
    sql = f"SELECT id FROM {table} WHERE {condition} AND {visible[0]} LIMIT {MAX_CANDIDATES}"
    return load_items(db, item_type, db.column(sql, [value, *visible[1]]))
