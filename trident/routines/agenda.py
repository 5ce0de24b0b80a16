"""All that is being tracked for one agent's owner, as the heartbeat and the briefing see it."""

import re
from dataclasses import dataclass, field

from trident.audience import OWNER
from trident.errors import TridentError
from trident.home import Home
from trident.markdown.blocks import as_text
from trident.markdown.priorities import priorities
from trident.routines.due import OPEN, Due, deadlines, follow_ups
from trident.routines.subagents import Subagent, running_subagents
from trident.store.database import reading
from trident.store.memories import MemoryRecord, select_memories

MOST_TRADES = 20
MOST_PRIORITIES = 10

_OPEN_ITEM = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+(?!\[[xX]\])(?:\[ \]\s*)?(\S.*)$", re.MULTILINE)


@dataclass
class Agenda:
    priorities: list[str]
    deadlines: list[Due]
    follow_ups: dict[str, list[Due]]
    trades: list[MemoryRecord]
    subagents: list[Subagent] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def priority_lines(self) -> list[str]:
        return [f"- {as_text(priority)}" for priority in self.priorities]

    @property
    def follow_up_sections(self) -> dict[str, list[str]]:
        return {
            f"Follow up on {as_text(domain)}": [due.line for due in dues if due.pressing]
            for domain, dues in self.follow_ups.items()
        }


def load_agenda(home: Home, agent: str) -> Agenda:
    standing = _OPEN_ITEM.findall(priorities(home, agent, ["HEARTBEAT.md"]))[:MOST_PRIORITIES]
    recent_trades = f"{OPEN} AND kind = 'trade' AND tier != 'archive' ORDER BY valid_from DESC, id LIMIT {MOST_TRADES}"
    with reading(home) as db:
        trades = select_memories(db, recent_trades, [agent, OWNER])
        agenda = Agenda(standing, deadlines(db, agent), follow_ups(db, agent), trades)
    try:
        agenda.subagents = running_subagents(home, agent)
    except TridentError as error:  # the deadlines matter all the same
        agenda.problems.append(str(error))
    return agenda
