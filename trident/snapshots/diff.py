"""What happened to the memories between two snapshots, or since one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache as memoised
from functools import partial

import pyarrow as pa
from pyarrow.compute import is_in

from trident.home import Home
from trident.recall.block import SHORT_ID_CHARS
from trident.snapshots import cache, repository, tables
from trident.snapshots.history import Snapshot, find_snapshot
from trident.snapshots.loading import open_snapshot
from trident.store.database import reading

_SHOWN = ["id", "agent", "kind", "text", "pinned"]
_COLUMNS = {
    "memories": ["id", "thread", "agent", "kind", "text", "valid_from", "ingested_at"],
    "memory_states": ["id", "pinned", "status"],
}
_VERSIONS = pa.schema(
    dict.fromkeys(["id", "thread", "agent", "kind", "text", "status"], pa.string())
    | dict.fromkeys(["valid_from", "ingested_at"], pa.timestamp("us", "UTC"))
    | {"pinned": pa.bool_()}
)

Statements = dict[str, tuple[str, str, str, str, bool]]  # by thread


@dataclass(frozen=True)
class Statement:
    id: str
    agent: str
    kind: str
    text: str
    pinned: bool

    def describe(self) -> str:
        printable = "".join(character if character.isprintable() else " " for character in self.text)
        return f"{self.id[:SHORT_ID_CHARS]}  {self.kind}{', pinned' if self.pinned else ''}: {printable}"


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
        read = memoised(partial(_read, home))  # two snapshots share most of their files
        earlier = _versions_in(home, first, read)
        later = _versions_in(home, last, read) if last else _present_versions(home)
    before, after = map(_newest, _of_changed_threads(earlier, later))
    result = Diff(first.id, last.id if last else None)
    for thread, fields in after.items():
        if thread not in before:
            result.added.append(Statement(*fields))
        elif fields != before[thread]:
            result.changed.append(Changed(*fields, before=Statement(*before[thread])))
    result.forgotten.extend(Statement(*fields) for thread, fields in before.items() if thread not in after)
    return result


def _read(home: Home, table: str, checksum: str) -> pa.Table:
    rows = tables.from_parquet(cache.read(home, checksum), _COLUMNS[table])
    return rows.cast(pa.schema([_VERSIONS.field(name) for name in rows.column_names]))


def _versions_in(home: Home, snapshot: Snapshot, read: Callable[[str, str], pa.Table]) -> pa.Table:
    """Straight from the Parquet files: loading them into a store first takes several times as long."""
    listing = open_snapshot(home, snapshot)
    memories, states = (
        [read(table, checksum) for path, checksum in listing.items() if tables.table_of(path) == table]
        for table in _COLUMNS
    )
    if not memories:
        return _VERSIONS.empty_table()
    return pa.concat_tables(memories).join(pa.concat_tables(states), "id", use_threads=False)


def _present_versions(home: Home) -> pa.Table:
    with reading(home) as db:
        return db.arrow(f"SELECT {', '.join(_VERSIONS.names)} FROM memory_versions").cast(_VERSIONS)


def _of_changed_threads(earlier: pa.Table, later: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Only these are then looked at row by row."""
    compared = ["thread", "status", *_SHOWN]
    changed = pa.concat_tables(
        one.select(compared).join(other.select(compared), compared, join_type="left anti", use_threads=False)
        for one, other in ((earlier, later), (later, earlier))
    )["thread"].unique()
    return earlier.filter(is_in(earlier["thread"], changed)), later.filter(is_in(later["thread"], changed))


def _newest(versions: pa.Table) -> Statements:
    """Each thread's newest version that was not withdrawn, unless it is forgotten. The oldest come first."""
    ordered = versions.sort_by([(name, "ascending") for name in ("valid_from", "ingested_at", "id")])
    threads, statuses = ordered["thread"].to_pylist(), ordered["status"].to_pylist()
    shown = zip(*(ordered[name].to_pylist() for name in _SHOWN), strict=True)
    statements: Statements = {}
    for thread, status, fields in zip(threads, statuses, shown, strict=True):
        if status != "withdrawn":
            statements.pop(thread, None)
        if status == "active":
            statements[thread] = fields
    return statements
