"""Applies one change to a memory that the caller names."""

from collections.abc import Callable

from trident.lifecycle import manage
from trident.lifecycle.writes import write_memory
from trident.operations.definition import Call
from trident.operations.finding import entry
from trident.operations.lookup import memory_to_change
from trident.operations.results import Entry
from trident.store.database import Database
from trident.store.memories import MemoryRecord

__all__ = ["change", "manage"]


def change(call: Call, given: str, apply: Callable[[Database, MemoryRecord], MemoryRecord | None]) -> Entry:
    """Returns the memory as it now is, or the version that `apply` made."""

    def write(db: Database) -> str:
        memory = memory_to_change(db, call.caller, given)
        return (apply(db, memory) or memory).id

    return entry(call, write_memory(call.home, write))
