"""What operations return. The fields are those of `--json`."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from trident.items import Item, ItemType, State


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A message, memory, note or summary."""

    id: str
    type: ItemType
    kind: str
    text: str
    time: datetime
    score: float  # how well it matches; where there is no query, a memory's importance
    sources: list[str]
    agent: str
    audience: str
    speaker: str
    trusted: bool
    state: State
    outdated_at: datetime | None
    tier: str
    pinned: bool
    importance: float
    uses: int
    path: str  # a note's file
    passage: str = ""  # the part of a long text that matches best
    shares: dict[str, float] = field(default_factory=dict)  # each ranking feature's part in the score

    @classmethod
    def of(cls, item: Item, **changes: Any) -> "Entry":
        copied = {name: getattr(item, name) for name in cls.__dataclass_fields__ if hasattr(item, name)}
        path = item.conversation if item.type == "note" else ""
        derived: dict[str, Any] = {"score": item.importance, "sources": list(item.sources), "path": path}
        return cls(**copied | derived | changes)


@dataclass(frozen=True)
class Recalled:
    text: str  # the block for the prompt, or "" when nothing is relevant
    items: list[Entry]  # each with its text as the block shows it
    tokens: int
    standing: str = ""


@dataclass(frozen=True)
class Excerpt:
    """Lines of a memory file, or of an entry's text."""

    text: str
    first_line: int
    next_line: int | None  # where to go on, if there is more
    path: str = ""
    entry: Entry | None = None


@dataclass(frozen=True)
class Branch:
    entry: Entry
    children: list["Branch"]  # what it was made from; for a message, its conversation around it
    unopened: int = 0  # children that are not shown: expand this entry to see them


@dataclass(frozen=True)
class Explanation:
    entry: Entry
    details: dict[str, Any]
    sources: list[Entry] = field(default_factory=list)  # the messages that a memory came from
    memories: list[Entry] = field(default_factory=list)  # the memories that came from a message
    versions: list[Entry] = field(default_factory=list)
    events: list[dict[str, Any]] = field(default_factory=list)
    rank: int | None = None  # for the query, if one was given and found it


@dataclass(frozen=True)
class Forgetting:
    outcome: str
    changed: bool
    memory: Entry | None = None
    candidates: list[Entry] = field(default_factory=list)
    plan: dict[str, Any] | None = None  # what an erasure takes, and the copies that it cannot reach


@dataclass(frozen=True)
class Context:
    text: str = ""
    expires_at: datetime | None = None
