"""Who is asking, and what they may see."""

import re
from dataclasses import dataclass

from trident.errors import TridentError

MAIN_AGENT = "main"
OWNER = "owner"
NOBODY = "none"  # a turn whose sender is unknown: stored, and given no recall

_AUDIENCE = re.compile(r"owner|none|(group|sender):.+")


@dataclass(frozen=True, slots=True)
class Caller:
    agent: str = MAIN_AGENT
    audience: str = OWNER

    def __post_init__(self) -> None:
        if not _AUDIENCE.fullmatch(self.audience):
            raise TridentError(f"{self.audience!r} is not an audience. Use owner, group:<id> or sender:<id>.")

    @property
    def is_owner(self) -> bool:
        return self.audience == OWNER

    def sees(self, agent: str, audience: str) -> bool:
        """The owner sees all of an agent's memory, and any other audience only its own."""
        return agent == self.agent and (self.is_owner or audience == self.audience != NOBODY)
