"""A memory follows the messages that say it: it stands only while one does, and belongs to whoever they do."""

from collections.abc import Collection

from trident.audience import OWNER
from trident.entities.records import OWNER_NAME
from trident.store.audit import Event, record_events
from trident.store.changes import announce
from trident.store.database import Database
from trident.store.memories import set_state

_OUTCOMES = {True: "back in force", False: "withdrawn: its sources are retracted or deleted"}


def follow_visibility(db: Database, message_ids: Collection[str]) -> None:
    """Withdraw memories whose sources are all retracted or deleted, and bring back those that have one again.

    What somebody wrote by hand, pinned or forgot stays as it is. A version that a better classification
    replaced has no evidence left, so it never comes back.
    """
    if not message_ids:
        return
    changed = db.rows(
        """
        SELECT memory.id, memory.agent, memory.status = 'withdrawn' AS is_back
        FROM memory_versions AS memory
        JOIN evidence ON memory_id = memory.id AND NOT echo
        JOIN messages ON messages.id = message_id
        WHERE memory.id IN (SELECT memory_id FROM evidence WHERE message_id IN (SELECT unnest(?::VARCHAR[])))
          AND classifier != '' AND (status = 'withdrawn' OR (status = 'active' AND NOT pinned))
        GROUP BY ALL HAVING bool_or(visibility = 'current') = is_back ORDER BY 1
        """,
        [list(message_ids)],
    )
    back = [row["id"] for row in changed if row["is_back"]]
    forgotten = db.column(
        "SELECT id FROM memories WHERE id IN (SELECT unnest(?::VARCHAR[])) "
        "AND thread IN (SELECT thread FROM memory_versions WHERE status = 'forgotten')",
        [back],
    )
    set_state(db, [row["id"] for row in changed if not row["is_back"]], status="withdrawn")
    set_state(db, sorted(set(back) - set(forgotten)), status="active")
    set_state(db, forgotten, status="forgotten")
    record_events(db, [Event(row["agent"], "source changed", row["id"], _OUTCOMES[row["is_back"]]) for row in changed])
    # A message that was out of sight when its turn came has not been read.
    db.execute(
        "UPDATE messages SET classification = 'pending' WHERE id IN (SELECT unnest(?::VARCHAR[])) "
        "AND visibility = 'current' AND classification = 'done' AND id NOT IN (SELECT message_id FROM model_reads)",
        [list(message_ids)],
    )


def follow_owner(db: Database, message_ids: Collection[str]) -> None:
    """These messages turned out to be the owner's, so their memories are too. A thread moves as a whole.

    The messages are classified again, which relates those threads to the owner's own.
    """
    if not message_ids:
        return
    links = db.rows(
        """
        SELECT memory_id, thread, by_owner, messages.audience = $owner AS is_private
        FROM evidence JOIN memories ON memories.id = memory_id JOIN messages ON messages.id = message_id
        WHERE message_id IN (SELECT unnest($ids)) AND NOT echo
        """,
        {"ids": list(message_ids), "owner": OWNER},
    )
    said = db.column(
        "UPDATE memories SET origin = 'owner' WHERE origin = 'other' AND id IN (SELECT unnest(?::VARCHAR[])) "
        "RETURNING id",
        [[link["memory_id"] for link in links if link["by_owner"]]],
    )
    moved = db.column(
        "UPDATE memories SET audience = ? WHERE thread IN (SELECT unnest(?::VARCHAR[])) RETURNING id",
        [OWNER, [link["thread"] for link in links if link["is_private"]]],
    )
    for table, column in (("entities", "name"), ("relations", "subject"), ("relations", "object")):
        db.execute(  # a sender who gave no name went by the audience
            f"UPDATE {table} SET {column} = ? WHERE starts_with({column}, 'sender:') "
            "AND memory_id IN (SELECT unnest(?::VARCHAR[]))",
            [OWNER_NAME, moved],
        )
    # Keys are made from the audience. The next classification makes the missing ones.
    db.execute("DELETE FROM memory_keys WHERE memory_id IN (SELECT unnest(?::VARCHAR[]))", [moved])
    announce(db, "memory", sorted({*said, *moved}))
