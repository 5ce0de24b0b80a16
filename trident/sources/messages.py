"""What a reader hands over: messages, and changes in which of them count."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from trident.audience import MAIN_AGENT, OWNER

Visibility = Literal["current", "retracted", "deleted"]


@dataclass(slots=True, kw_only=True)
class Message:
    """A message as its transcript has it. Masking and cleaning come later, in one place."""

    session: str
    role: str  # user, assistant, tool, system or summary
    text: str
    time: datetime | None = None
    source_id: str | None = None
    parent_source_id: str | None = None
    detail: str = ""  # thinking, tool calls and attachments: kept in the raw text only
    cleaned: str | None = None  # where the format knows better than the general cleaning; "" for noise
    agent: str = MAIN_AGENT
    audience: str = OWNER
    speaker: str = ""
    by_owner: bool = False
    tool: str | None = None
    session_key: str = ""
    first_session: str = ""  # of its line of conversations, if that is not this session
    conversation_kind: str = "main"
    visibility: Visibility = "current"
    scope: str | None = None  # where its id is unique, if not in its conversation; "" is the whole agent


@dataclass(frozen=True, slots=True)
class VisibilityChange:
    agent: str
    sessions: tuple[str, ...]
    visibility: Visibility
    source_ids: tuple[str, ...] | None = None  # None is every message of those sessions


@dataclass(frozen=True, slots=True)
class BadLine:
    source: str
    line: int
    reason: str
    raw: str


Entry = Message | VisibilityChange
