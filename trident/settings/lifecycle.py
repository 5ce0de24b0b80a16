"""Tiers, their tuning, and what each kind of conversation contributes."""

from typing import Annotated, Any, Literal, cast

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from trident.settings.kinds import MemoryType
from trident.settings.section import Section

Never = Literal["never"]
Importance = Annotated[float, Field(ge=0, le=1)]


class TierRules(Section):
    hot_idle_hours: PositiveFloat | Never = 72
    """HOT falls to COLD after this long unused."""
    warm_idle_days: PositiveFloat | Never = 60
    """WARM falls to COLD after this long unused."""
    cold_idle_days: PositiveFloat | Never = 60
    """COLD goes to ARCHIVE after this long unused."""
    uses_to_warm: PositiveInt | Never = 3
    """COLD rises to WARM after this many uses."""
    days_to_warm: PositiveInt = 2
    """Those uses fall on at least this many days."""
    uses_to_hot: PositiveInt | Never = 3
    """WARM rises to HOT after this many more uses, or a restatement."""


class Tiers(TierRules):
    never_archive: tuple[str, ...] = ("correction", "decision", "preference", "fact", "deadline")
    """Kinds that stay out of ARCHIVE while they are current and not done."""
    types: dict[MemoryType, TierRules] = Field(default_factory=dict)
    """The rules above for one memory type, such as `[tiers.types.episodic]`."""

    def of(self, memory_type: str) -> TierRules:
        own = self.types.get(cast(MemoryType, memory_type))
        return self.model_copy(update=own.model_dump(exclude_unset=True)) if own else self


class Tuning(Section):
    mode: Literal["auto", "manual", "hybrid"] = "hybrid"
    """`manual` only suggests. `hybrid` is `auto`, except for what `trident tune lock` holds."""
    importance_threshold: Importance = 0.3
    """The importance needed to enter HOT, until tuning moves it."""
    threshold_range: tuple[Importance, Importance] = (0.1, 0.9)
    """Tuning keeps the threshold between these."""
    hot_size: tuple[PositiveInt, PositiveInt] = (10, 50)
    """The number of HOT memories that tuning aims for, in the agent that has most."""
    lock_days: PositiveFloat = 7
    """How long `trident tune lock` holds."""
    report: Literal["on_change", "daily", "weekly", "never"] = "on_change"
    """When tuning reports."""
    report_to: Literal["log", "apprise"] = "log"
    """`apprise` also sends each report to `notify.urls`."""

    @field_validator("threshold_range", "hot_size")
    @classmethod
    def _start_at_the_lower_end(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if ends[0] > ends[1]:
            raise ValueError(f"the lower end comes first. Write {sorted(ends)}")
        return ends


class ConversationRules(Section):
    capture: bool = True
    """Whether its messages may become memories."""
    inject: bool = True
    """Whether its turns get recall."""
    tier: Literal["hot", "warm", "cold"] = "hot"
    """The tier that its memories start in."""


_KIND_DEFAULTS: dict[str, dict[str, object]] = {
    "main": {},
    "group": {"tier": "warm"},
    "subagent": {"tier": "warm"},
    "heartbeat": {"capture": False, "tier": "cold"},
    "cron": {"capture": False, "inject": False, "tier": "cold"},
}
CONVERSATION_KINDS = tuple(_KIND_DEFAULTS)


class Conversations(Section):
    capture: bool = True
    """False turns capture off for every kind of conversation."""
    inject: bool = True
    """False turns injection off for every kind of conversation."""
    main: ConversationRules
    """Private chats."""
    group: ConversationRules
    """Groups, channels and rooms. They start WARM."""
    subagent: ConversationRules
    """Subagents. They start WARM."""
    heartbeat: ConversationRules
    """Heartbeat turns. Capture is off."""
    cron: ConversationRules
    """Scheduled turns. Capture and injection are off, and they start COLD."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_each_kind(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        tables = {kind: given.get(kind, {}) for kind in _KIND_DEFAULTS}
        return given | {kind: _KIND_DEFAULTS[kind] | own for kind, own in tables.items() if isinstance(own, dict)}

    def of(self, conversation_kind: str) -> ConversationRules:
        rules: ConversationRules = getattr(self, conversation_kind)
        return rules.model_copy(
            update={"capture": self.capture and rules.capture, "inject": self.inject and rules.inject}
        )
