"""Memories rise through the tiers when they are used, and fall when they are not."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from trident.home import Home
from trident.items import Tier
from trident.lifecycle.tuning import importance_threshold
from trident.settings.lifecycle import TierRules
from trident.stages import Report
from trident.store.audit import Event, record_events
from trident.store.changes import announce
from trident.store.database import Database, transaction
from trident.store.memories import CURRENT, MemoryRecord, get_memories, select_memories, set_state

# Numbers, words of five letters or more, and pairs of Chinese or Japanese characters.
_DISTINCTIVE = re.compile(r"(?=([\u3040-\u30ff\u3400-\u9fff]{2}))|(\d[\d.:]*\d|[^\W\d_\u3040-\u9fff]{5,})")
_EVERYDAY = frozenset(
    {"about", "after", "always", "because", "before", "could", "every", "never", "other", "please", "really", "should"}
    | {"their", "there", "these", "thing", "think", "those", "today", "where", "which", "while", "would"}
)


def starting_tier(db: Database, conversation_kind: str, importance: float) -> Tier:
    tier = db.home.settings.conversations.of(conversation_kind).tier
    return "warm" if tier == "hot" and importance < importance_threshold(db) else tier


def used_in(reply: str, text: str, prompt: str = "") -> bool:
    """Whether the reply holds at least half of the memory's distinctive words that the prompt did not supply."""
    wanted = _distinctive_words(text) - _distinctive_words(prompt)
    return bool(wanted) and 2 * len(wanted & _distinctive_words(reply)) >= len(wanted)


def record_uses(db: Database, ids: Collection[str], restated: bool = False) -> None:
    """Count a real use: fetched, expanded, restated or found in a reply. Being returned is not one."""
    home, now = db.home, db.home.now()
    for memory in get_memories(db, ids):
        if not memory.current:
            continue
        first_today = memory.last_used_at is None or home.day_of(memory.last_used_at) != home.day_of(now)
        uses = memory.tier_uses + 1
        days = max(1, memory.tier_use_days + first_today)
        set_state(db, [memory.id], uses=memory.uses + 1, tier_uses=uses, tier_use_days=days, last_used_at=now)
        if risen := _risen_tier(db, memory, uses, days, restated):
            move_to_tier(db, [memory], risen, "restated" if restated else "used")


def move_to_tier(db: Database, memories: Sequence[MemoryRecord], tier: Tier, reason: str) -> None:
    ids = [memory.id for memory in memories]
    set_state(db, ids, tier=tier, tier_since=db.home.now(), tier_uses=0, tier_use_days=0)
    record_events(db, [_tier_event(memory, tier, reason) for memory in memories])


def decay(home: Home) -> Report:
    """Let idle memories fall. The result does not depend on how often this runs."""
    report = Report()
    with transaction(home) as db:
        falls = [(memory, *_fall(home, memory)) for memory in _idle_too_long(db)]
        if not falls:
            return report
        with db.registered("falls", [{"id": memory.id, "tier": tier, "since": since} for memory, tier, since in falls]):
            db.execute(
                "UPDATE memory_states SET tier = falls.tier, tier_since = since, tier_uses = 0, tier_use_days = 0 "
                "FROM falls WHERE memory_states.id = falls.id"
            )
        announce(db, "memory", [memory.id for memory, _, _ in falls])
        record_events(db, [_tier_event(memory, tier, "idle") for memory, tier, _ in falls])
    report.counts.update(f"moved_to_{tier}" for _, tier, _ in falls)
    return report


def _risen_tier(db: Database, memory: MemoryRecord, uses: int, days: int, restated: bool) -> Tier | None:
    rules = db.home.settings.tiers.of(memory.memory_type)
    if memory.tier == "archive":
        return "warm"
    if memory.tier == "cold" and rules.uses_to_warm != "never":
        return "warm" if uses >= rules.uses_to_warm and days >= rules.days_to_warm else None
    if memory.tier == "warm" and rules.uses_to_hot != "never" and (restated or uses >= rules.uses_to_hot):
        return "hot" if memory.importance >= importance_threshold(db) else None
    return None


def _idle_too_long(db: Database) -> list[MemoryRecord]:
    """Chosen in SQL, so that only those that fall are loaded."""
    tiers, now = db.home.settings.tiers, db.home.now()
    cutoffs = [
        row | {"cutoff": now - limit}
        for row in db.rows("SELECT DISTINCT memory_type, tier FROM current_memories WHERE tier != 'archive'")
        if (limit := _idle_limit(tiers.of(row["memory_type"]), row["tier"]))
    ]
    if not cutoffs:
        return []
    with db.registered("cutoffs", cutoffs):
        return select_memories(
            db,
            f"""
            {CURRENT} AND NOT pinned AND NOT (tier = 'cold' AND done_at IS NULL AND list_contains(?::VARCHAR[], kind))
            AND EXISTS (FROM cutoffs WHERE cutoffs.memory_type = memory_versions.memory_type
                        AND cutoffs.tier = memory_versions.tier AND greatest(tier_since, last_used_at) <= cutoff)
            ORDER BY id
            """,
            [list(tiers.never_archive)],
        )


def _fall(home: Home, memory: MemoryRecord) -> tuple[Tier, datetime]:
    """The tier that the memory has fallen to by now, and when it got there."""
    tiers = home.settings.tiers
    rules = tiers.of(memory.memory_type)
    lowest = "cold" if memory.kind in tiers.never_archive and memory.done_at is None else "archive"
    tier, since = memory.tier, max(memory.tier_since, memory.last_used_at or memory.tier_since)
    while tier != lowest and (limit := _idle_limit(rules, tier)) and since + limit <= home.now():
        tier, since = "archive" if tier == "cold" else "cold", since + limit
    return tier, since


def _idle_limit(rules: TierRules, tier: Tier) -> timedelta | None:
    amount = {"hot": rules.hot_idle_hours, "warm": rules.warm_idle_days, "cold": rules.cold_idle_days}[tier]
    if isinstance(amount, str):
        return None
    return timedelta(hours=amount) if tier == "hot" else timedelta(days=amount)


def _tier_event(memory: MemoryRecord, tier: Tier, reason: str) -> Event:
    return Event(memory.agent, "tier", memory.id, f"{memory.tier} to {tier}: {reason}")


def _distinctive_words(text: str) -> set[str]:
    return {pair or word for pair, word in _DISTINCTIVE.findall(text.lower())} - _EVERYDAY
