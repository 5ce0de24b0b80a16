"""What happened to the memories between two snapshots, or since one."""

from dataclasses import dataclass, field

from trident.home import Home
from trident.snapshots import repository
from trident.snapshots.history import find_snapshot
from trident.snapshots.loading import draft_home, load_tables, open_snapshot
from trident.store.database import reading

# A thread's newest version, unless all of them were withdrawn.
_NEWEST = """
    SELECT thread, id, agent, kind, text, pinned, status FROM memory_versions WHERE status != 'withdrawn'
    QUALIFY row_number() OVER (PARTITION BY thread ORDER BY valid_from DESC, ingested_at DESC, id DESC) = 1
    ORDER BY valid_from, id
"""


@dataclass(frozen=True)
class Statement:
    id: str
    agent: str
    kind: str
    text: str
    pinned: bool

    def describe(self) -> str:
        printable = "".join(character if character.isprintable() else " " for character in self.text)
        return f"{self.id[:8]}  {self.kind}{', pinned' if self.pinned else ''}: {printable}"


@dataclass(frozen=True)
class Changed(Statement):
    before: Statement


@dataclass(frozen=True)
class Diff:
    old: str
    new: str | None  # None is the present state
    added: list[Statement] = field(default_factory=list)
    changed: list[Changed] = field(default_factory=list)
    forgotten: list[Statement] = field(default_factory=list)

    def describe(self) -> str:
        return "\n".join(
            [
                f"From {self.old} to {self.new or 'now'}: "
                f"{len(self.added)} added, {len(self.changed)} changed, {len(self.forgotten)} forgotten.",
                *(f"+ {statement.describe()}" for statement in self.added),
                *(f"~ {change.describe()}\n  was {change.before.describe()}" for change in self.changed),
                *(f"- {statement.describe()}" for statement in self.forgotten),
            ]
        )


def diff(home: Home, old: str | None = None, new: str | None = None) -> Diff:
    """From `old`, by default the latest snapshot, to `new`, by default the present state."""
    with home.lock(repository.LOCK):
        result = Diff(find_snapshot(home, old).id, find_snapshot(home, new).id if new else None)
        before = _statements_in(home, result.old)
        after = _statements_in(home, result.new) if result.new else _statements(home)
    for thread, statement in after.items():
        if thread not in before:
            result.added.append(statement)
        elif statement != before[thread]:
            result.changed.append(Changed(**vars(statement), before=before[thread]))
    result.forgotten.extend(statement for thread, statement in before.items() if thread not in after)
    return result


def _statements_in(home: Home, snapshot_id: str) -> dict[str, Statement]:
    with draft_home(home) as draft:
        load_tables(home, open_snapshot(home, find_snapshot(home, snapshot_id)), draft, ("memories", "memory_states"))
        return _statements(draft)


def _statements(home: Home) -> dict[str, Statement]:
    with reading(home) as db:
        rows = db.arrow(_NEWEST).to_pylist()
    return {row.pop("thread"): Statement(**row) for row in rows if row.pop("status") == "active"}
