"""Tells whether anything changed since the last snapshot, usually from file sizes and times alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Self

import orjson

from trident.files import save_atomic
from trident.home import Home
from trident.ids import make_id
from trident.markdown.disk import signature
from trident.snapshots import repository, tables
from trident.snapshots.documents import documents
from trident.store.database import reading


@dataclass(frozen=True)
class Stamp:
    """What the last snapshot was made from."""

    store: str
    rows: str
    agents: list[str]
    documents: str = ""
    taken_at: str = ""

    @classmethod
    def of_store(cls, home: Home, partitions: list[tables.Partition], agents: Iterable[str]) -> Self:
        """Call it inside the visit that found the partitions."""
        rows = make_id(*((partition.path, partition.fingerprint) for partition in partitions))
        return cls(_store_stamp(home), rows, list(agents))

    def with_documents(self, files: Mapping[str, Path]) -> Self:
        return replace(self, documents=make_id(*((name, signature(files[name])) for name in sorted(files))))


def save_stamp(home: Home, stamp: Stamp) -> None:
    save_atomic(_path(home), orjson.dumps(stamp))


def taken_today(home: Home) -> bool:
    stamp = _load(home)
    return stamp is not None and home.day_of(datetime.fromisoformat(stamp.taken_at)) == home.day_of(home.now())


def has_changed(home: Home) -> bool:
    stamp = _load(home)
    if stamp is None:
        return home.database.exists()
    if stamp.with_documents(documents(home, stamp.agents)) != stamp:
        return True
    if stamp.store == _store_stamp(home):
        return False
    with reading(home) as db:  # it was written to, but perhaps only in the queue, which is not exported
        now = Stamp.of_store(home, tables.partitions(db), stamp.agents)
    if now.rows == stamp.rows:
        save_stamp(home, replace(stamp, store=now.store))
    return now.rows != stamp.rows


def _store_stamp(home: Home) -> str:
    return f"{signature(home.database)} {signature(home.database.with_suffix('.duckdb.wal'))}"


def _load(home: Home) -> Stamp | None:
    return Stamp(**orjson.loads(_path(home).read_bytes())) if _path(home).exists() else None


def _path(home: Home) -> Path:
    return repository.local_folder(home) / "stamp.json"
