"""The one shape in which a message, memory, note or summary is indexed and shown."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

FILLER = "█"  # covers each erased character, so that the spans round it keep their places

ItemType = Literal["message", "memory", "note", "summary"]
# "deleted" is from a conversation deleted in its agent: a deep search finds it, and it is never injected.
State = Literal["current", "forgotten", "deleted"]
Tier = Literal["hot", "warm", "cold", "archive"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    id: str
    type: ItemType
    kind: str  # a memory's kind, a message's role, a summary's level, or "note"
    text: str
    time: datetime
    sources: tuple[str, ...]  # message ids, as the transcript gave them
    agent: str
    audience: str
    state: State = "current"
    outdated_at: datetime | None = None  # when a newer statement replaced it, or replaced what it says
    speaker: str = ""
    trusted: bool = True  # False for other people's words and for tool output
    conversation: str = ""  # for a note, its file
    position: int = 0
    tier: str = ""
    pinned: bool = False
    importance: float = 0.0
    memory_type: str = ""
    uses: int = 0
    last_used_at: datetime | None = None
    shared_with: tuple[str, ...] = ()  # other agents whose owner sees it too
