"""A memory stands only while a message that says it does."""

from collections.abc import Collection

from trident.store.audit import Event, record_events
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
