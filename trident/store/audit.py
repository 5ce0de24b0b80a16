"""The audit log: what Trident decided and why, by id and never by text."""

from collections.abc import Iterable
from typing import NamedTuple

from trident.store.database import Database


class Event(NamedTuple):
    agent: str
    event: str
    subject: str
    detail: str


def record_events(db: Database, events: Iterable[Event]) -> None:
    now = db.home.now()
    db.insert("audit", [event._asdict() | {"ingested_at": now} for event in events])
