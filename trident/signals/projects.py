"""Files a statement under a project that an earlier one named."""

import re
from dataclasses import replace

from trident.home import Home
from trident.settings.kinds import PROJECT_KINDS
from trident.store.database import reading
from trident.store.memories import MemoryRecord


class Projects:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._names: dict[tuple[str, str], dict[str, str]] = {}  # by agent and audience, then by folded name

    def filed(self, memory: MemoryRecord) -> MemoryRecord:
        """Call it outside a visit to the store."""
        if memory.kind not in PROJECT_KINDS:
            return memory
        names = self._names_for(memory.agent, memory.audience)
        if memory.topic:
            return replace(memory, topic=names.setdefault(memory.topic.casefold(), memory.topic))
        words = re.findall(r"[\w-]+", memory.text.casefold())
        return replace(memory, topic=next((names[word] for word in words if word in names), ""))

    def _names_for(self, agent: str, audience: str) -> dict[str, str]:
        if (agent, audience) not in self._names:
            with reading(self.home) as db:
                topics = db.column(
                    "SELECT topic FROM memories WHERE agent = ? AND audience = ? AND kind IN ? AND topic != '' "
                    "GROUP BY topic ORDER BY min(rowid) DESC",
                    [agent, audience, list(PROJECT_KINDS)],
                )
            self._names[agent, audience] = {topic.casefold(): topic for topic in topics}
        return self._names[agent, audience]
