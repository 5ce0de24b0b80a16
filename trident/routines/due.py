"""What falls due: deadlines, and follow-ups on job leads and on the user's own domains."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from trident.audience import OWNER
from trident.home import Home
from trident.routines.mentions import mention
from trident.settings.routines import Domain
from trident.store.database import Database
from trident.store.memories import CURRENT, MemoryRecord, select_memories

Stage = Literal["upcoming", "urgent", "overdue", "expired"]

OPEN = f"agent = ? AND audience = ? AND {CURRENT} AND done_at IS NULL"

_CLOSED_LEAD = re.compile(r"\b(reject\w*|withdr[ae]w\w*|declined|accepted|signed|turned (\w+ )?down)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Due:
    memory: MemoryRecord
    day: date
    days_left: int
    stage: Stage

    @property
    def pressing(self) -> bool:
        return self.stage in ("urgent", "overdue")

    @property
    def countdown(self) -> str:
        days = abs(self.days_left)
        if self.days_left < 0:
            return f"{days} {'day' if days == 1 else 'days'} overdue"
        return {0: "due today", 1: "due tomorrow"}.get(days, f"due in {days} days")

    @property
    def line(self) -> str:
        return mention(self.memory, f"{self.day}, {self.countdown}")


def deadlines(db: Database, agent: str) -> list[Due]:
    """The owner's open deadlines, soonest first."""
    memories = select_memories(db, f"{OPEN} AND kind = 'deadline' ORDER BY due_on, id", [agent, OWNER])
    urgent_days = db.home.settings.heartbeat.urgent_days
    return [_due(db.home, memory, memory.due_on, urgent_days) for memory in memories if memory.due_on]


def follow_ups(db: Database, agent: str) -> dict[str, list[Due]]:
    """By domain, soonest first. One that was left until it expired is no longer listed."""
    settings = db.home.settings.heartbeat
    domains = {"job leads": Domain(kind="job", follow_up_days=settings.job_follow_up_days), **settings.domains}
    return {name: _follow_ups_in(db, agent, domain) for name, domain in domains.items()}


def _follow_ups_in(db: Database, agent: str, domain: Domain) -> list[Due]:
    tracked = select_memories(
        db,
        f"{OPEN} AND (kind = ? OR list_bool_or([contains(lower(text), word) FOR word IN ?::VARCHAR[]]))",
        [agent, OWNER, domain.kind, [word.lower() for word in domain.words]],
    )
    wait = timedelta(days=domain.follow_up_days)
    dues = [
        _due(db.home, memory, memory.due_on or db.home.day_of(memory.valid_from) + wait, urgent_days=1)
        for memory in tracked
        if not (memory.kind == "job" and _CLOSED_LEAD.search(memory.text))
    ]
    return sorted((due for due in dues if due.stage != "expired"), key=lambda due: (due.day, due.memory.id))


def _due(home: Home, memory: MemoryRecord, day: date, urgent_days: int) -> Due:
    days_left = (day - home.day_of(home.now())).days
    stage: Stage = "upcoming"
    if -days_left >= home.settings.heartbeat.expire_days:
        stage = "expired"
    elif days_left < 0:
        stage = "overdue"
    elif days_left < urgent_days:
        stage = "urgent"
    return Due(memory, day, days_left, stage)
