"""Summaries as the store holds them."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from typing import NamedTuple

from trident.store.changes import announce
from trident.store.database import Database, Parameters

LEVELS = ("part", "compaction", "conversation", "day", "week")  # any other was imported, and is never rebuilt
EXTRACT = "extract"

# An agent's own summary also retells the ones before it.
_RETELLERS = """
    SELECT id FROM (SELECT id, unnest(children) AS child FROM summaries) WHERE child IN (SELECT unnest($ids))
    UNION
    SELECT later.id FROM summaries AS later JOIN summaries AS earlier USING (level, conversation)
    WHERE level = 'compaction' AND earlier.id IN (SELECT unnest($ids)) AND earlier.time < later.time
"""


class Summary(NamedTuple):
    id: str
    agent: str
    audience: str
    level: str
    conversation: str
    day: date
    text: str
    writer: str
    children: list[str]
    time: datetime
    ingested_at: datetime
    digest: str
    model_due: datetime | None


def select_summaries(db: Database, condition: str, parameters: Parameters = ()) -> list[Summary]:
    return [Summary(**row) for row in db.arrow(f"SELECT * FROM summaries WHERE {condition}", parameters).to_pylist()]


def replace_summaries(db: Database, written: Sequence[Summary], removed: Collection[str]) -> None:
    from trident.schemas.checking import checked_rows
    from trident.schemas.summaries import SUMMARIES

    ids = [*removed, *(summary.id for summary in written)]
    if ids:
        db.execute("DELETE FROM summaries WHERE id IN (SELECT unnest(?))", [ids])
        announce(db, "summary", ids)
    if written:
        db.insert("summaries", checked_rows(SUMMARIES, [summary._asdict() for summary in written]))


def summaries_above(db: Database, message_ids: Collection[str]) -> set[str]:
    """Every summary that retells one of these messages, at any level."""
    above: set[str] = set()
    below = set(message_ids)
    while below:
        below = set(db.column(_RETELLERS, {"ids": list(below)})) - above
        above |= below
    return above


def drop_summaries_of(db: Database, message_ids: Collection[str]) -> None:
    """Empty every summary above these messages, at once. The next run builds them again from what is left."""
    if above := summaries_above(db, message_ids):
        listed = "FROM summaries WHERE id IN (SELECT unnest(?))"
        emptied = db.arrow(f"SELECT * REPLACE ('' AS text, '' AS digest) {listed}", [list(above)])
        db.execute(f"DELETE {listed}", [list(above)])
        db.insert("summaries", emptied)
        announce(db, "summary", above)
