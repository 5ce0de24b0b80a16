"""What a home holds and shows, in a form that two runs can be compared by."""

from tests.proof.jobs import SECRET
from tests.support.snapshots import places_holding
from trident import Memory
from trident.index.update import indexed_ids
from trident.snapshots.restore import trial_restore
from trident.store.database import reading

# The other tables say how the work went: cursors, file signatures, model calls and failures, and the audit trail.
TABLES = ("messages", "memories", "memory_states", "evidence", "shares", "notes", "summaries", "entities", "relations")
QUERIES = ("Where do I work?", "billing database", "spare key", "therapist", "boiler", "where does the club meet")


def state_of(home, ignored=()):
    """Sorted lines, each of which names its layer. `ignored` names columns and files."""
    return sorted([*_rows(home, ignored), *_markdown(home, ignored), *_searches(home), *_safety(home)])


def _rows(home, ignored):
    with reading(home) as db:
        for table in TABLES:
            for row in db.rows(f"SELECT * FROM {table}"):
                if row.get("status") == "withdrawn":  # nothing reads when such a version ended
                    del row["valid_until"]
                yield f"{table}: " + " ".join(f"{name}={value}" for name, value in row.items() if name not in ignored)


def _markdown(home, ignored):
    for path in (home.path / "workspaces").rglob("*"):
        if path.is_file() and path.name not in ignored:
            yield from (f"{path.relative_to(home.path)}: {line}" for line in path.read_text().splitlines() or [""])


def _searches(home):
    yield from (f"indexed: {id}" for id in indexed_ids(home))
    for query in QUERIES:
        for rank, hit in enumerate(Memory(home).search(query, limit=5)):
            yield f"search {query!r}: {rank} {hit.id} {hit.score:.2f} {hit.text}"


def _safety(home):
    yield f"the latest snapshot and the journal hold: {sorted(trial_restore(home).counts.items())}"
    if (home.path / "tombstones.json").exists():
        yield f"erased text stands in: {places_holding(home.path, SECRET)}"
