"""What the store remembers about the files that it rendered."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from trident.home import Home
from trident.markdown.entries import revision_of
from trident.markdown.location import folder_of
from trident.store.database import Database

REVISIONS_KEPT = 8  # how many rewrites an open editor may miss, and still have its deletions count


class Bucket(NamedTuple):
    agent: str
    folder: str
    path: str
    series: str
    plan: str = ""
    signature: str = ""
    checksum: str = ""
    alone: bool = False

    def file(self, home: Home) -> Path:
        return folder_of(home, self.agent, self.folder) / self.path


def load_buckets(db: Database, agent: str) -> list[Bucket]:
    return [Bucket(**row) for row in db.rows("SELECT * FROM buckets WHERE agent = ? ORDER BY folder, path", [agent])]


def save_buckets(db: Database, kept: Sequence[Bucket], removed: Sequence[Bucket] = ()) -> None:
    if kept or removed:
        with db.registered("replaced", [bucket._asdict() for bucket in (*kept, *removed)]):
            db.execute(
                "DELETE FROM buckets WHERE (agent, folder, path) IN (SELECT (agent, folder, path) FROM replaced)"
            )
        db.insert("buckets", [bucket._asdict() for bucket in kept])
    if removed:
        db.execute("DELETE FROM bucket_revisions WHERE (agent, path) NOT IN (SELECT (agent, path) FROM buckets)")


def load_revisions(db: Database, agent: str, paths: Collection[str]) -> Mapping[str, dict[str, list[str]]]:
    """For each path, the ids in each recent revision, oldest first."""
    revisions: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for row in db.rows(
        "SELECT * FROM bucket_revisions WHERE agent = ? AND path IN (SELECT unnest(?::VARCHAR[])) ORDER BY number",
        [agent, list(paths)],
    ):
        revisions[row["path"]][row["revision"]] = row["memory_ids"].split()
    return revisions


def save_revisions(db: Database, agent: str, ids_by_path: Mapping[str, Sequence[str]]) -> None:
    if not ids_by_path:
        return
    rows = [
        {"agent": agent, "path": path, "revision": revision_of(ids), "memory_ids": " ".join(ids)}
        for path, ids in ids_by_path.items()
    ]
    with db.registered("written", rows):
        db.execute(
            """
            INSERT INTO bucket_revisions BY NAME
            SELECT written.*, coalesce(last, 0) + 1 AS number FROM written LEFT JOIN (
                SELECT agent, path, max(number) AS last, arg_max(revision, number) AS newest
                FROM bucket_revisions GROUP BY ALL
            ) USING (agent, path) WHERE newest IS DISTINCT FROM revision
            """
        )
    db.execute(
        "DELETE FROM bucket_revisions WHERE rowid IN (SELECT rowid FROM bucket_revisions "
        "QUALIFY row_number() OVER (PARTITION BY agent, path ORDER BY number DESC) > ?)",
        [REVISIONS_KEPT],
    )
