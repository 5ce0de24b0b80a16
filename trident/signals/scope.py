"""Which messages a run of the stage is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from trident.home import Home
from trident.settings.lifecycle import Conversations
from trident.signals.history import SPOKEN
from trident.store.database import Row, quoted

# Held from reading what is known until the decisions are stored, so that two writers of one statement do not both
# find it new. Never held across a model call.
LOCK = "signals"


def owed_to_model(home: Home, arrivals: Sequence[Row]) -> list[bool]:
    """Decided on arrival, so that setting a model later never sends it what was stored before."""
    has_model = bool(home.settings.llm.model)
    return [has_model and row["role"] in ("user", "assistant") and bool(row["text"]) for row in arrivals]


@dataclass(frozen=True, slots=True)
class Scope:
    """Conditions on the messages table."""

    sql: str
    captured: str

    @classmethod
    def of(cls, home: Home, since: datetime | None = None, until: datetime | None = None) -> "Scope":
        bounds = [f"time {sign} {quoted(time.isoformat())}" for sign, time in ((">=", since), ("<=", until)) if time]
        conversations = home.settings.conversations
        kinds = [name for name in Conversations.model_fields if name not in ("capture", "inject")]
        captured = ", ".join(quoted(kind) for kind in ["", *kinds] if not kind or conversations.of(kind).capture)
        return cls(" AND ".join(bounds) or "true", f"conversation_kind IN ({captured})")

    @property
    def readable(self) -> str:
        return f"{SPOKEN} AND {self.sql} AND {self.captured}"

    @property
    def owed(self) -> str:
        """The built-in classifier reads a message first."""
        return f"owed_to_model AND classification != 'pending' AND {self.readable}"

    def due(self, now: datetime) -> str:
        """Owed to the model, and not resting after repeated failures."""
        resting = f"SELECT message_id FROM model_failures WHERE retry_at > {quoted(now.isoformat())}"
        return f"{self.owed} AND id NOT IN ({resting})"
