"""Marks a task as done. What is done leaves MEMORY.md and the standing block, so nothing else may be."""

from trident.errors import TridentError
from trident.operations.changing import change, manage
from trident.operations.definition import Call
from trident.operations.results import Entry
from trident.routines.due import follow_ups
from trident.store.database import Database
from trident.store.memories import MemoryRecord, get_versions

TASK_KINDS = ("deadline", "job", "subagent")
LASTING_KINDS = ("correction", "decision", "preference", "self", "lesson")


def finish(call: Call, given: str) -> Entry:
    finished = change(call, given, _mark_done)
    call.report.notices.append("It is marked as done. Restoring it opens it again.")
    return finished


def _mark_done(db: Database, memory: MemoryRecord) -> None:
    newest = [version for version in get_versions(db, [memory.thread]) if version.status != "withdrawn"][-1]
    if not _may_be_a_task(db, newest):
        what = f"a pinned {newest.kind}" if newest.pinned else f"a {newest.kind}"
        raise TridentError(f"Memory {memory.id} is {what}, and no deadline or task. If it no longer holds, forget it.")
    manage.mark_done(db, memory)


def _may_be_a_task(db: Database, memory: MemoryRecord) -> bool:
    """A task with no date, such as "Call the plumber", is stored as a fact or a project."""
    if memory.due_on or memory.kind in TASK_KINDS or not (memory.pinned or memory.kind in LASTING_KINDS):
        return True
    return any(due.memory.id == memory.id for dues in follow_ups(db, memory.agent).values() for due in dues)
