"""What changed between two snapshots, or since one."""

from starlette.responses import Response

from trident.server.page.visit import Visit
from trident.snapshots.diff import Statement, diff
from trident.snapshots.history import list_snapshots

PAGE_SIZE = 50
PRESENT = "now"


def changes(visit: Visit) -> Response:
    snapshots = list_snapshots(visit.home)
    if not snapshots:
        return visit.page("changes", snapshots=[])
    # A sync ends in a snapshot, so little has changed since the last one.
    old, new = visit.field("old") or snapshots[:2][-1].id, visit.field("new") or PRESENT
    found = diff(visit.home, old, None if new == PRESENT else new)
    groups: dict[str, list[Statement]] = {
        "added": found.added,
        "changed": [*found.changed],
        "forgotten": found.forgotten,
    }
    own = {name: [each for each in reversed(group) if each.agent == visit.agent] for name, group in groups.items()}
    last = visit.page_number * PAGE_SIZE
    return visit.page(
        "changes",
        snapshots=snapshots,
        old=found.old,
        new=found.new or PRESENT,
        totals={name: len(group) for name, group in own.items()},
        groups={name: group[last - PAGE_SIZE : last] for name, group in own.items()},
        more=any(len(group) > last for group in own.values()),
    )
