"""A rest is what stays true of a statement that was outdated in part. The whole statement still says it."""

from collections.abc import Collection

from trident.ids import make_id
from trident.store.database import Database
from trident.store.memories import MemoryRecord, select_memories, set_state


def rest_id_of(whole_id: str) -> str:
    return make_id("rest", whole_id)


def follow_rests(db: Database, ids: Collection[str]) -> list[MemoryRecord]:
    """After these were forgotten or restored, hide each whole just while its rest or its own thread is forgotten.

    Returns the wholes. They are found by the sources that they share with their rests.
    """
    related = select_memories(
        db,
        """
        status != 'withdrawn' AND thread IN (
            SELECT thread FROM memories JOIN evidence ON memory_id = id
            WHERE message_id IN (SELECT message_id FROM evidence WHERE memory_id IN (SELECT unnest(?::VARCHAR[]))))
        """,
        [list(ids)],
    )
    by_id = {version.id: version for version in related}
    forgotten = {version.thread for version in related if version.status == "forgotten" and not version.valid_until}

    def is_hidden(version: MemoryRecord) -> bool:
        rest = by_id.get(rest_id_of(version.id))
        return version.thread in forgotten or (rest is not None and is_hidden(rest))

    wholes = [version for version in related if version.valid_until and rest_id_of(version.id) in by_id]
    set_state(db, [whole.id for whole in wholes if is_hidden(whole)], status="forgotten")
    set_state(db, [whole.id for whole in wholes if not is_hidden(whole)], status="active")
    return wholes
