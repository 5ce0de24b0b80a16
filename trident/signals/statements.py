"""What a classifier found, before it is compared with what is known."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from trident.entities.vocabulary import Entity, Link
from trident.erasure.tombstones import Tombstones
from trident.home import Home
from trident.ids import make_id
from trident.items import FILLER
from trident.signals.timing import resolve_dates
from trident.store.memories import MemoryRecord, Origin, new_memory

BUILTIN = "builtin"


class Message(NamedTuple):
    id: str
    agent: str
    audience: str
    conversation: str
    conversation_kind: str
    position: int
    role: str
    speaker: str
    by_owner: bool
    time: datetime
    text: str
    ingested_at: datetime

    @property
    def said_at(self) -> datetime:
        """Nothing was said after it was stored, whatever a wrong zone or a mistyped year claims."""
        return min(self.time, self.ingested_at)

    @property
    def origin(self) -> Origin:
        return "assistant" if self.role == "assistant" else "owner" if self.by_owner else "other"


class Source(NamedTuple):
    message_id: str
    start: int
    end: int

    def overlap(self, other: "Source") -> int:
        shared = min(self.end, other.end) - max(self.start, other.start)
        return max(shared, 0) if self.message_id == other.message_id else 0


@dataclass(frozen=True, slots=True)
class Statement:
    memory: MemoryRecord  # as it would be stored if it were new
    sources: tuple[Source, ...] = ()  # the first is where it is said
    conversation_kind: str | None = None  # sets its tier, unless the memory's own is meant
    only_as_update: bool = False  # unless it is confident, it is kept only if it replaces something
    entities: tuple[Entity, ...] = ()
    links: tuple[Link, ...] = ()
    repeats: str | None = None  # what a model says of it, as memory ids
    replaces: tuple[str, ...] = ()


def draft_memory(home: Home, message: Message, text: str, kind: str, salt: object, **fields: Any) -> MemoryRecord:
    """The memory that this statement of the message would be. `salt` tells one reading of it from another."""
    dated = resolve_dates(text, kind, message.said_at, home.zone)
    memory_id = make_id("statement", message.id, salt, dated.text)
    return new_memory(
        home.now(),
        id=memory_id,
        thread=memory_id,
        agent=message.agent,
        audience=message.audience,
        text=dated.text,
        valid_from=message.said_at,
        kind=kind,
        origin=message.origin,
        speaker=message.speaker,
        memory_type=home.settings.kinds[kind].memory_type,
        **fields | {"due_on": dated.due_on or fields.get("due_on")},
    )


def was_erased(memory: MemoryRecord, tombstones: Tombstones) -> bool:
    return FILLER in memory.text or memory.id in tombstones.ids or bool(tombstones.spans(memory.text))
