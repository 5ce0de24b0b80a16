"""What a search is asked, what it answers, and which rows it may look at."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from trident.audience import Caller
from trident.index.rows import SUPERSEDED, reader_of
from trident.index.table import one_of
from trident.items import Item

Mode = Literal["hybrid", "full_text", "regex"]
Scope = Literal["messages", "memories", "summaries", "all"]

_TYPES = {"messages": ("message",), "memories": ("memory", "note"), "summaries": ("summary",)}


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    mode: Mode = "hybrid"
    scope: Scope = "all"
    limit: int = 10
    kinds: tuple[str, ...] = ()
    tiers: tuple[str, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    deep: bool = False  # adds archived memories and deleted conversations
    include_forgotten: bool = False
    context: str = ""  # what the caller is working on; it steers the order
    relevant_only: bool = False


@dataclass(frozen=True, slots=True)
class Hit:
    item: Item
    score: float  # 0 to 1
    shares: dict[str, float]  # each feature's part of the score
    passage: str  # the best part of a long text


@dataclass(frozen=True, slots=True)
class Results:
    hits: list[Hit] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def visible_to(caller: Caller) -> str:
    return f"array_has(readers, '{reader_of(caller)}')"


def row_filter(caller: Caller, query: Query) -> str:
    """The SQL condition on every read of a search, neighbouring turns included."""
    states = ["current"] + ["deleted"] * query.deep + ["forgotten"] * query.include_forgotten
    states += [SUPERSEDED] if query.as_of else []
    conditions = [visible_to(caller), one_of("state", states)]
    if query.scope != "all":
        conditions.append(one_of("type", _TYPES[query.scope]))
    if query.kinds:
        conditions.append(one_of("kind", query.kinds))
    if query.tiers:
        conditions.append(one_of("tier", query.tiers))
    elif not query.deep:
        conditions.append("tier != 'archive'")
    if query.as_of or query.include_forgotten:
        still_held = f" OR outdated_at > {timestamp(query.as_of)}" if query.as_of else ""
        conditions.append(f"(type != 'memory' OR outdated_at IS NULL{still_held})")
    bounds = ((">=", query.since), ("<=", query.until), ("<=", query.as_of))
    return " AND ".join(conditions + [f"time {relation} {timestamp(time)}" for relation, time in bounds if time])


def timestamp(time: datetime) -> str:
    return f"timestamp '{time.astimezone(UTC).replace(tzinfo=None).isoformat(' ')}'"
