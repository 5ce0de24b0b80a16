"""Packs the messages that the model is to read into as few requests as fit."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from trident.signals.model.reader import Reader
from trident.signals.scope import Scope
from trident.store.database import Database, quoted

MAX_MESSAGES = 64
MAX_PAGES = 16
FRAME_TOKENS = 24  # of JSON round a message


@dataclass(slots=True)
class Batch:
    agent: str
    audience: str
    failures: int
    ids: list[str] = field(default_factory=list)
    tokens: int = 0
    corrects: bool = False

    def pages(self, reader: Reader) -> int:
        return -(-self.tokens // reader.message_room)


def unread_by(reader: Reader, scope: Scope) -> str:
    """A backfill that is asked for by hand also tries what was set aside."""
    latest = f"GROUP BY message_id HAVING arg_max(reader, (ingested_at, rowid)) = {quoted(reader.id)}"
    return f"id NOT IN (SELECT message_id FROM model_reads {latest}) AND {scope.readable}"


def plan_batches(db: Database, reader: Reader, condition: str) -> list[Batch]:
    """Short conversations share a request, and audiences never do. Corrections go first, and what has failed last."""
    table = db.arrow(
        f"""
        SELECT id, agent, audience, coalesce(failures, 0) AS failures, strlen(text) // 3 + {FRAME_TOKENS} AS tokens,
               id IN (SELECT message_id FROM evidence JOIN memories ON memories.id = memory_id
                      WHERE kind = 'correction' AND NOT echo) AS corrects
        FROM messages LEFT JOIN model_failures ON message_id = id WHERE {condition}
        ORDER BY failures, agent, audience, min(time) OVER (PARTITION BY conversation), conversation, time, position
        """
    )
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return sorted(_packed(rows, reader.message_room), key=lambda batch: (batch.failures, not batch.corrects))


def _packed(rows: Iterator[tuple[str, str, str, int, int, bool]], room: int) -> list[Batch]:
    batches: list[Batch] = []
    filling: Batch | None = None
    for message_id, agent, audience, failures, tokens, corrects in rows:
        # Each failure after the first halves the batch, which isolates a message that the model cannot take.
        limit = max(MAX_MESSAGES >> max(failures - 1, 0), 1)
        batch = filling
        if (
            batch is None
            or (batch.agent, batch.audience, batch.failures) != (agent, audience, failures)
            or len(batch.ids) >= limit
            or batch.tokens + tokens > room
        ):
            batches.append(batch := Batch(agent, audience, failures))
        if tokens <= room:
            filling = batch
        batch.ids.append(message_id)
        batch.tokens += tokens
        batch.corrects |= corrects
    return batches
