"""The heartbeat, notifications and the guard."""

from datetime import time
from zoneinfo import ZoneInfo

from pydantic import Field, PositiveInt, SecretStr

from trident.settings.section import Section


class Domain(Section):
    kind: str = ""
    """Tracks the memories of this kind."""
    words: tuple[str, ...] = ()
    """Tracks the memories that hold one of these words."""
    follow_up_days: PositiveInt = 7
    """A follow-up is due after this many days without news, unless the memory names a date."""


class Heartbeat(Section):
    urgent_days: PositiveInt = 3
    """A deadline is urgent with fewer days than this left."""
    expire_days: PositiveInt = 7
    """A deadline or follow-up expires when it is this many days overdue."""
    job_follow_up_days: PositiveInt = 7
    """A job lead's follow-up is due after this many days without news."""
    trading_hours: tuple[time, time] = (time(9, 30), time(16))
    """Positions and trades are reviewed once a day, between these times."""
    trading_days: tuple[int, ...] = (1, 2, 3, 4, 5)
    """The days of that review. Monday is 1."""
    trading_timezone: ZoneInfo = ZoneInfo("America/New_York")
    """The market's time zone."""
    subagent_idle_minutes: PositiveInt = 30
    """A running subagent is flagged after this long without activity."""
    cancel_idle_subagents: bool = False
    """Also cancel it, through OpenClaw."""
    costly_models: tuple[str, ...] = ("opus", "-pro")
    """A cheaper model is suggested when a subagent does a routine task on a model whose name holds one of these."""
    domains: dict[str, Domain] = Field(default_factory=dict)
    """Your own things to follow up, such as `[heartbeat.domains.invoices]`."""


class Notify(Section):
    urls: tuple[SecretStr, ...] = ()
    """Apprise URLs (Telegram, Discord, Slack and others) that get briefings and alerts."""


class Guard(Section):
    rollback_command: str = ""
    """A shell command that `trident guard` runs when a check newly fails."""
