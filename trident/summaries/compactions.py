"""The summaries that an agent wrote itself when it compacted a conversation."""

from collections.abc import Collection
from datetime import date

from trident.ids import make_id
from trident.store.database import Database, Row
from trident.store.items import load_items
from trident.summaries.records import Summary


def load_compactions(db: Database, agent: str, audience: str, sittings: Collection[tuple[str, date]]) -> list[Summary]:
    rows = db.rows(
        """
        SELECT id, conversation, conversation_kind, time, position FROM messages
        WHERE role = 'summary' AND visibility = 'current' AND agent = ? AND audience = ?
            AND conversation IN (SELECT unnest(?::VARCHAR[])) ORDER BY time, position
        """,
        [agent, audience, sorted({conversation for conversation, _ in sittings})],
    )
    home = db.home
    rows = [
        row
        for row in rows
        if (row["conversation"], home.day_of(row["time"])) in sittings
        and home.settings.conversations.of(row["conversation_kind"]).capture
    ]
    texts = {item.id: item.text for item in load_items(db, "message", [row["id"] for row in rows])}
    return [
        Summary(
            id=make_id("summary", "compaction", row["id"]),
            agent=agent,
            audience=audience,
            level="compaction",
            conversation=row["conversation"],
            day=home.day_of(row["time"]),
            text=texts[row["id"]],
            writer="agent",
            children=covered,
            time=row["time"],
            ingested_at=home.now(),
            digest=make_id(texts[row["id"]]),
            model_due=None,
        )
        for row in rows
        if row["id"] in texts and (covered := _covered(db, row, audience))
    ]


def _covered(db: Database, compaction: Row, audience: str) -> list[str]:
    """Its messages since the last compaction, and itself.

    None if it may retell what was forgotten or what another audience said: it cannot be written again without that.
    """
    earlier = db.rows(
        """
        SELECT id, role, audience, id IN (
            SELECT message_id FROM evidence JOIN memory_states ON id = memory_id WHERE status = 'forgotten'
        ) AS forgotten
        FROM messages WHERE conversation = ? AND (time, position) < (?::TIMESTAMPTZ, ?::INTEGER)
            AND role IN ('user', 'assistant', 'summary') AND visibility = 'current' AND text != ''
        ORDER BY time, position
        """,
        [compaction["conversation"], compaction["time"], compaction["position"]],
    )
    if any(row["forgotten"] or row["audience"] != audience for row in earlier):
        return []
    start = max((n + 1 for n, row in enumerate(earlier) if row["role"] == "summary"), default=0)
    return [*(row["id"] for row in earlier[start:]), compaction["id"]]
