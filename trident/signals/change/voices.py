"""Whose word may repeat or replace whose."""

from trident.store.memories import MemoryRecord

_AGENT = ("assistant", "tool")


def same_voice(first: MemoryRecord, second: MemoryRecord) -> bool:
    """Whether both speak for one person, to one audience. An agent speaks for the one person it talks to."""
    if (first.agent, first.audience) != (second.agent, second.audience):
        return False
    origins = {first.origin, second.origin}
    if "other" not in origins:
        speakers = {memory.speaker.casefold() for memory in (first, second) if memory.origin not in _AGENT}
        return len(speakers - {""}) <= 1
    if origins == {"other"}:
        return first.speaker == second.speaker
    return first.audience.startswith("sender:") and not origins.isdisjoint(_AGENT)


def standing(memory: MemoryRecord) -> int:
    return 2 if memory.trusted else int(memory.origin == "other")


def may_replace(newer: MemoryRecord, older: MemoryRecord) -> bool:
    unnamed_stranger = newer.origin == "other" and not newer.speaker and not newer.audience.startswith("sender:")
    return same_voice(newer, older) and standing(newer) >= standing(older) and not unnamed_stranger
