"""What happened to the memories between two snapshots, or since one."""

from dataclasses import dataclass, field

import pyarrow as pa

from trident.home import Home
from trident.snapshots import cache, repository, tables
from trident.snapshots.history import Snapshot, find_snapshot
from trident.snapshots.loading import open_snapshot
from trident.store.database import reading

_SHOWN = ["id", "agent", "kind", "text", "pinned"]
_COLUMNS = {
    "memories": ["id", "thread", "agent", "kind", "text", "valid_from", "ingested_at"],
    "memory_states": ["id", "pinned", "status"],
}

Statements = dict[str, tuple[str, str, str, str, bool]]  # by thread; plain tuples, since most are only compared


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
        first, last = find_snapshot(home, old), find_snapshot(home, new) if new else None
        before = _statements_in(home, first)
        after = _statements_in(home, last) if last else _present_statements(home)
    result = Diff(first.id, last.id if last else None)
    for thread, fields in after.items():
        if thread not in before:
            result.added.append(Statement(*fields))
        elif fields != before[thread]:
            result.changed.append(Changed(*fields, before=Statement(*before[thread])))
    result.forgotten.extend(Statement(*fields) for thread, fields in before.items() if thread not in after)
    return result


def _statements_in(home: Home, snapshot: Snapshot) -> Statements:
    """Straight from the Parquet files: loading them into a store first takes several times as long."""
    listing = open_snapshot(home, snapshot)
    memories, states = (
        [
            tables.from_parquet(cache.read(home, listing[path]), columns)
            for path in listing
            if tables.table_of(path) == name
        ]
        for name, columns in _COLUMNS.items()
    )
    return _newest(pa.concat_tables(memories).join(pa.concat_tables(states), "id")) if memories else {}


def _present_statements(home: Home) -> Statements:
    with reading(home) as db:
        versions = db.arrow(f"SELECT {', '.join(_COLUMNS['memories'])}, pinned, status FROM memory_versions")
    return _newest(versions)


def _newest(versions: pa.Table) -> Statements:
    """Each thread's newest version that was not withdrawn, unless it is forgotten. The oldest come first."""
    ordered = versions.sort_by([(name, "ascending") for name in ("valid_from", "ingested_at", "id")])
    threads, statuses = ordered["thread"].to_pylist(), ordered["status"].cast(pa.string()).to_pylist()
    shown = zip(*(ordered[name].to_pylist() for name in _SHOWN), strict=True)
    statements: Statements = {}
    for thread, status, fields in zip(threads, statuses, shown, strict=True):
        if status != "withdrawn":
            statements.pop(thread, None)
        if status == "active":
            statements[thread] = fields
    return statements
