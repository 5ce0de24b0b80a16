"""Cuts every table of the store into partitions, each a Parquet file that changes only when its rows do."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.parquet as pq

from trident.store.database import Database, Row

FOLDER = "tables/"
PARTITION_ROWS = 4096  # a backfill ingests everything on one day, so a day alone bounds nothing
ROWS_A_VISIT = 4 * PARTITION_ROWS  # writers wait while the store is read
DAILY_FOR_DAYS = 90  # older days share a file a month, which keeps the number of files small

# Work in progress, and the state of this machine's index and files, which a restore makes anew.
_NOT_EXPORTED = ("changes", "migrations", "model_answers", "buckets", "bucket_revisions", "note_files")
# Never updated in place, so a fingerprint can skip what is most of the store's bytes.
_WRITTEN_ONCE = {"messages": ("raw", "text"), "memories": ("text",)}
_PARTITIONS_A_VISIT = 16
_EPOCH = date(1970, 1, 1)
_DAY = "coalesce(epoch_us(ingested_at) // 86400000000, 0)"
_UNDATED = 0
# A week's summary is replaced every day, and must not make the day before be stored again.
_OWN_DAY = {"summaries": f"if(level = 'week', {_UNDATED}, {_DAY})"}


@dataclass(frozen=True)
class Partition:
    path: str
    table: str
    condition: str
    total: str  # SQL for the sum of its rows' hashes
    rows: int
    fingerprint: str


def catalogue(db: Database) -> dict[str, list[str]]:
    """The columns of each table that holds data, so that a new table needs no change here."""
    tables = db.rows(
        """
        SELECT table_name, list(column_name ORDER BY column_index) AS columns
        FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (database_name, table_name)
        WHERE database_name = current_database() GROUP BY ALL ORDER BY ALL
        """
    )
    return {row["table_name"]: row["columns"] for row in tables if row["table_name"] not in _NOT_EXPORTED}


def partitions(db: Database) -> list[Partition]:
    return [partition for table, columns in catalogue(db).items() for partition in _partitions(db, table, columns)]


def read_partition(db: Database, partition: Partition, columns: str = "*") -> pa.Table:
    return db.arrow(f"SELECT {columns} FROM {partition.table} WHERE {partition.condition} ORDER BY rowid")


def in_visits(partitions: list[Partition]) -> Iterator[list[Partition]]:
    """As many at a time as writers can wait for."""
    visit: list[Partition] = []
    for partition in partitions:
        if len(visit) == _PARTITIONS_A_VISIT or sum(each.rows for each in visit) + partition.rows > ROWS_A_VISIT:
            yield visit
            visit = []
        visit.append(partition)
    yield visit


def read_unchanged(db: Database, partitions: list[Partition]) -> dict[Partition, pa.Table]:
    return {partition: read_partition(db, partition) for partition in partitions if _is_unchanged(db, partition)}


def _is_unchanged(db: Database, partition: Partition) -> bool:
    sql = f"SELECT count(*) || ':' || {partition.total} FROM {partition.table} WHERE {partition.condition}"
    return bool(db.value(sql) == partition.fingerprint)


def to_parquet(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(
        rows, sink, compression="zstd", compression_level=6, use_dictionary=False, write_statistics=False,
        store_schema=False,
    )  # fmt: skip
    return bytes(sink.getvalue())


def from_parquet(content: bytes, columns: list[str] | None = None) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(columns)


def table_of(path: str) -> str | None:
    return path.split("/")[1] if path.startswith(FOLDER) else None


def in_row_order(paths: list[str]) -> list[str]:
    """Loading in this order gives the rows their old places, and so the same partitions."""
    return sorted(paths, key=lambda path: (table_of(path), path.split(".")[-2], path))


def _partitions(db: Database, table: str, columns: list[str]) -> list[Partition]:
    hashed = ", ".join(f'"{name}"' for name in columns if name not in _WRITTEN_ONCE.get(table, ()))
    total = f"sum(hash({hashed}))"
    day = _OWN_DAY.get(table, _DAY) if "ingested_at" in columns else str(_UNDATED)
    groups = db.rows(
        f"""
        SELECT {day} AS day, rowid // {PARTITION_ROWS} AS part, min(rowid) AS first, max(rowid) AS last,
               count(*) AS rows, {total} AS total
        FROM {table} GROUP BY 1, 2 ORDER BY 1, 2
        """
    )
    by_path: defaultdict[str, list[Row]] = defaultdict(list)
    for group in groups:
        period = _period(group["day"], newest=groups[-1]["day"])
        by_path[f"{FOLDER}{table}/{period}.{group['part']:06}.parquet"].append(group)
    return [_partition(path, table, day, total, members) for path, members in by_path.items()]


def _partition(path: str, table: str, day: str, total: str, groups: list[Row]) -> Partition:
    first, last = min(group["first"] for group in groups), max(group["last"] for group in groups)
    condition = f"rowid BETWEEN {first} AND {last} AND {day} BETWEEN {groups[0]['day']} AND {groups[-1]['day']}"
    rows, hashes = (sum(group[name] for group in groups) for name in ("rows", "total"))
    return Partition(path, table, condition, total, rows, f"{rows}:{hashes}")


def _period(day: int, newest: int) -> str:
    if day == _UNDATED:
        return "undated"
    daily_from = (_EPOCH + timedelta(newest - DAILY_FOR_DAYS)).replace(day=1)
    when = _EPOCH + timedelta(day)
    return when.isoformat() if when >= daily_from else f"{when:%Y-%m}"
