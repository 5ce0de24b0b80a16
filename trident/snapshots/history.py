"""The snapshots, as git records them.

Each is a tagged commit with no parent, so that one can be pruned, rewritten by an erasure or pushed without the
others. The branch `main` points at the last one that this machine took.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime

import orjson

from trident.errors import NotFoundError
from trident.home import Home
from trident.snapshots import repository

TAGS = "refs/tags/snapshots/"
LATEST_WORDS = ("latest", "head")
_BRANCH = "refs/heads/main"


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    id: str
    time: datetime
    number: int  # orders those taken at the same time
    name: str = ""
    before_restore: bool = False
    format: int
    messages: int
    memories: int
    checksum: str  # of the listing that holds every file's checksum


def list_snapshots(home: Home, under: str = TAGS) -> list[Snapshot]:
    """Newest first."""
    if not repository.exists(home):
        return []
    bodies = repository.git(home, "for-each-ref", "--format=%(contents:body)", under)
    found = [orjson.loads(line) for line in bodies.split("\n") if line]
    snapshots = [_parsed(fields) for fields in found]
    return sorted(snapshots, key=lambda snapshot: (snapshot.time, snapshot.number), reverse=True)


def last_taken(home: Home) -> Snapshot | None:
    """The last snapshot of this machine's store."""
    ids = {snapshot.id for snapshot in list_snapshots(home, _BRANCH)}
    return next((snapshot for snapshot in list_snapshots(home) if snapshot.id in ids), None)


def latest(home: Home) -> Snapshot | None:
    """The last that was taken here, or else the newest that was pulled."""
    return last_taken(home) or next((each for each in list_snapshots(home) if not each.before_restore), None)


def find_snapshot(home: Home, revision: str | None) -> Snapshot:
    """By name, by the start of its id, or by day. A name or day with several means the newest."""
    wanted = (revision or "").strip().casefold() or "latest"
    if wanted in LATEST_WORDS and (last := latest(home)):
        return last
    snapshots = list_snapshots(home)
    for snapshot in snapshots:
        if wanted in (snapshot.name.casefold(), home.day_of(snapshot.time).isoformat()):
            return snapshot
    matches = [snapshot for snapshot in snapshots if snapshot.id.startswith(wanted)]
    if len(matches) == 1:
        return matches[0]
    if not snapshots:
        raise NotFoundError("There is no snapshot yet. Run `trident snapshot create`, or `pull` from a remote.")
    found = "Several snapshots match" if matches else "No snapshot matches"
    raise NotFoundError(f"{found} {revision!r}. `trident snapshot list` shows their ids and names.")


def save(home: Home, locks: Mapping[Snapshot, bytes], last: Snapshot | None = None) -> None:
    """Commit each snapshot with its dvc.lock, in place of any with its id. `last` becomes the latest."""
    tracked = {name: (home.snapshots / name).read_bytes() for name in repository.TRACKED if name != "dvc.lock"}
    script = [_commit(snapshot, tracked | {"dvc.lock": lock}) for snapshot, lock in locks.items()]
    if last:
        script.append(f"reset {_BRANCH}\nfrom {TAGS}{last.id}\n".encode())
    repository.git(home, "fast-import", "--quiet", "--force", "--done", stdin=b"\n".join([*script, b"done\n"]))
    if last:
        repository.git(home, "read-tree", _BRANCH)  # so that git's and DVC's own commands see a clean folder


def lock_of(home: Home, snapshot: Snapshot, under: str = TAGS) -> bytes:
    return repository.git(home, "cat-file", "blob", f"{under}{snapshot.id}:dvc.lock").encode()


def delete(home: Home, snapshots: Iterable[Snapshot], under: str = TAGS) -> None:
    if script := "".join(f"delete {under}{snapshot.id}\n" for snapshot in snapshots):
        repository.git(home, "update-ref", "--stdin", stdin=script.encode())


def _parsed(fields: dict[str, object]) -> Snapshot:
    """A newer release may add fields. Its snapshots are still listed, and refused when they are read."""
    known = {name: fields[name] for name in Snapshot.__dataclass_fields__}
    return Snapshot(**known | {"time": datetime.fromisoformat(str(fields["time"]))})  # type: ignore[arg-type]


def _commit(snapshot: Snapshot, tracked: Mapping[str, bytes]) -> bytes:
    message = f"Snapshot {snapshot.id}\n\n".encode() + orjson.dumps(asdict(snapshot)) + b"\n"
    header = (
        f"commit {TAGS}{snapshot.id}\ncommitter Trident <trident@localhost> {snapshot.time.timestamp():.0f} +0000\n"
    )
    changes = [f"M 100644 inline {name}\n".encode() + _data(content) for name, content in tracked.items()]
    return b"".join([header.encode(), _data(message), *changes])


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
