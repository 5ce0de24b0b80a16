"""What a format implements, and what it is told about the transcript."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, ClassVar

from trident.audience import OWNER
from trident.errors import TridentError
from trident.sources.claims import Claim
from trident.sources.dates import parse_time
from trident.sources.messages import Entry, Message

Json = dict[str, Any]

# Random ids mark the same message wherever a rewind, fork or migration has copied it.
RANDOM_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8}")


@dataclass(frozen=True, kw_only=True)
class Session:
    """What is known of a transcript before it is read. Most of it only OpenClaw provides."""

    agent: str
    id: str
    key: str = ""
    channel: str = ""
    parent_key: str = ""
    earlier: tuple[str, ...] = ()  # the sessions that it continues, oldest first
    created_at: datetime | None = None
    deleted: bool = False


@dataclass(frozen=True)
class Context:
    session: Session
    zone: tzinfo
    owner_ids: Collection[str]
    parent_audience: Callable[[Session, datetime], str | None]
    claim: Claim | None = None  # of the record at hand, if a host's turn named the file


class Reader(ABC):
    """Turns records into entries. A record that it cannot read raises `TridentError`, and is kept as a bad line.

    `state` is saved with the cursor, so that a later read goes on from there. It is JSON and holds no text.
    """

    name: ClassVar[str]

    def __init__(self, context: Context, state: Json) -> None:
        self.context = context
        self.state = state

    @staticmethod
    @abstractmethod
    def recognises(record: Json) -> bool: ...

    @abstractmethod
    def read(self, record: Json) -> Iterable[Entry]: ...

    def miss_record(self) -> None:  # noqa: B027  (most formats have one audience)
        """A record could not be parsed. It may have begun somebody else's turn."""

    def follow_claim(self, message: Message, claim: Claim) -> None:
        """What a format takes for the owner's is whoever's the turn says."""
        if message.audience == OWNER:
            message.audience, message.by_owner = claim.audience, message.by_owner and claim.by_owner
            if claim.audience.startswith("group:") and message.conversation_kind == "main":
                message.conversation_kind = "group"

    def first_time(self, *values: object) -> datetime | None:
        for value in filter(None, values):
            try:
                return parse_time(value, self.context.zone)
            except TridentError:
                continue
        return None


def unknown(what: str, name: object) -> TridentError:
    """Errors quote no conversation text, so only what looks like a type's name is shown."""
    shown = f" `{name}`" if re.fullmatch(r"[A-Za-z_.-]{1,40}", str(name)) and name else ""
    return TridentError(f"The {what}{shown} is unknown.")


def as_id(value: object) -> str | None:
    return None if value is None or value == "" else str(value)


def as_token(value: object) -> str | None:
    """An id that a program made up. Redacted transcripts hold the same phrase in place of every one."""
    return None if " " in str(value) else as_id(value)


def keep_recent(recent: Json, key: str, value: object, limit: int = 64) -> None:
    """Keep the latest entries only, so that a cursor stays small."""
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]
