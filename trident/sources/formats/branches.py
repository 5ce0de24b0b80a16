"""Follows a transcript's tree of events, to tell which ones a rewind leaves behind."""

from trident.sources.formats.reader import Json, keep_recent
from trident.sources.messages import VisibilityChange

RECENT_EVENTS = 12


class HistoryNeededError(Exception):
    """A rewind leads to before the cursor, so the transcript must be read from its start."""


class Branches:
    def __init__(self, state: Json) -> None:
        self._recent: Json = state.setdefault("events", {})
        self._state = state
        self._is_partial = len(self._recent) >= RECENT_EVENTS or state.get("rewound", False)
        self._events: Json = dict(self._recent)  # id: [parent, is a prompt]
        self._left: set[str] = set()

    def add(self, event: str | None, parent: str | None, *, is_prompt: bool, is_tip: bool = True) -> None:
        if event and event not in self._events:
            self._events[event] = [parent, is_prompt]
            keep_recent(self._recent, event, self._events[event], RECENT_EVENTS)
            if is_tip:
                self._state["tip"] = event

    def rewind(self, target: str | None, agent: str, sessions: tuple[str, ...]) -> list[VisibilityChange]:
        """Make the target the tip. None is the very start."""
        if target == self._state.get("tip") or not (target is None or self._knows(target)):
            return []
        if self._is_partial and (target is None or self._state.get("rewound")):
            raise HistoryNeededError
        left, entered = self._fork(target)
        back = self._left.intersection(entered)
        self._left = self._left.union(left) - back
        self._state["tip"] = target
        self._state["rewound"] = bool(self._left)
        changes = [
            VisibilityChange(agent, sessions, "retracted", tuple(left)),
            VisibilityChange(agent, sessions, "current", tuple(sorted(back))),
        ]
        return [change for change in changes if change.source_ids]

    def replaces_a_prompt(self, event: str | None, parent: str | None) -> bool:
        """Whether this prompt takes an earlier one's place. Parallel tool calls fork the tree too, and undo nothing."""
        if not parent or event in self._events or parent == self._state.get("tip") or not self._knows(parent):
            return False
        return any(self._events[left][1] for left in self._fork(parent)[0])

    def _knows(self, event: str) -> bool:
        if event not in self._events and self._is_partial:
            raise HistoryNeededError
        return event in self._events

    def _fork(self, target: str | None) -> tuple[list[str], list[str]]:
        """The events on the way up from the tip to where the two branches meet, and from the target."""
        ends = [self._state.get("tip"), target]
        ways: list[dict[str, None]] = [{}, {}]
        while any(end in self._events and end not in way for end, way in zip(ends, ways, strict=True)):
            for side, way in enumerate(ways):
                if (event := ends[side]) in self._events and event not in way:
                    way[event] = None
                    if event in ways[1 - side]:
                        left, entered = (list(way)[: list(way).index(event)] for way in ways)
                        return left, entered
                    ends[side] = self._events[event][0]
        if self._is_partial:
            raise HistoryNeededError
        # Branches that never meet come from a broken chain, which proves no rewind.
        return (list(ways[0]) if target is None else []), list(ways[1])
