"""Opens the LanceDB table, and runs the few kinds of query that Trident needs."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from trident.errors import TridentError, is_disk_full
from trident.home import Home
from trident.index.embedder import Floats
from trident.index.library import import_lancedb
from trident.index.state import IndexState

Table = Any  # lancedb.table.LanceTable, whose import takes a second

NAME = "passages"
PROBES = 6
WIDE_PROBES = 48
INDEX_CACHE_BYTES = 320 << 20
METADATA_CACHE_BYTES = 32 << 20


class DamagedIndexError(TridentError):
    """The index cannot be read. It holds nothing that the store cannot give again."""


@contextmanager
def explained() -> Iterator[None]:
    """Turn LanceDB's failures, whose messages may quote text, into errors that a user can act on."""
    try:
        yield
    except (RuntimeError, ValueError, OSError, pa.ArrowException) as error:
        if is_disk_full(error):
            raise TridentError("The disk under the index is full. Free some space, and run `trident sync`.") from None
        raise DamagedIndexError(
            f"The search index cannot be read ({type(error).__name__}). Nothing is lost: `trident sync` rebuilds it."
        ) from error


def connect(folder: Path) -> Any:
    lancedb = import_lancedb()
    # By default a handle never sees other processes' writes, and the caches may grow to 7 GB.
    session = lancedb.Session(INDEX_CACHE_BYTES, METADATA_CACHE_BYTES)
    return lancedb.connect(folder, read_consistency_interval=timedelta(0), session=session)


def open_table(home: Home, state: IndexState) -> Table:
    return _open(home.index / state.generation)


def close_tables() -> None:
    """Drop the handles and what they cached, so that the next read sees what is on disk."""
    _open.cache_clear()


@lru_cache(maxsize=4)
def _open(folder: Path) -> Table:
    if not folder.exists():  # connecting would create it
        raise FileNotFoundError(folder)
    return connect(folder).open_table(NAME)


def literal(value: str | int) -> str:
    return str(value) if isinstance(value, int) else "'" + value.replace("'", "''") + "'"


def one_of(column: str, values: Collection[str] | Collection[int]) -> str:
    return f"{column} IN ({','.join(map(literal, values))})" if values else "false"


def select(table: Table, where: str, columns: Sequence[str], limit: int | None = None) -> pa.Table:
    return _narrowed(table.search(), where, columns, limit).to_arrow()


def by_keywords(table: Table, terms: Collection[str], where: str, columns: Sequence[str], limit: int) -> pa.Table:
    from lancedb.query import MatchQuery

    query = table.search(MatchQuery(" ".join(terms), "terms"))
    return _narrowed(query, where, [*columns, "_score"], limit).to_arrow()


def by_vector(
    table: Table, vector: Floats, where: str, columns: Sequence[str], limit: int, *, narrow: bool = False
) -> pa.Table:
    """`narrow` says that the filter leaves few rows, which makes it cheap to look in many partitions."""
    query = table.search(vector, vector_column_name="vector").distance_type("dot")
    query = _narrowed(query, where, [*columns, "_distance"], limit)
    if not narrow and len(found := query.nprobes(PROBES).to_arrow()) == limit:
        return found
    # A narrow filter can empty the nearest partitions. An open upper bound on probes would slow every search.
    return query.nprobes(WIDE_PROBES).to_arrow()


def _narrowed(query: Any, where: str, columns: Sequence[str], limit: int | None) -> Any:
    """Declining row ids spares LanceDB two walks through the schema."""
    return query.where(where, prefilter=True).select(list(columns)).limit(limit).with_row_id(False)
