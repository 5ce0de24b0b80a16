"""Keeps the table fast, small and sound. Callers hold the index lock."""

import math
import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pyarrow as pa

from trident.home import Home
from trident.index.rows import arrow_schema, with_vectors
from trident.index.state import IndexState, has_altered_files, record_files, renew_stamp, save_state, suspect
from trident.index.table import NAME, Table, by_keywords, by_vector, close_tables, connect, open_table, select

VECTOR_INDEX = "vector_idx"
MAX_SEGMENTS = 2
VECTOR_INDEX_FROM_ROWS = 4000  # below it, comparing with every vector is as fast
ROWS_PER_PARTITION = 1000
ROWS_PER_FILE = 16_384  # bounds what one compaction rewrites
SCAN_ROWS = 2048
KEEP_VERSIONS_FOR = timedelta(seconds=20)  # longer than any search in flight

_AS_GIVEN = dict.fromkeys(("lower_case", "stem", "remove_stop_words", "ascii_folding"), False)
_COMPACTION = {"target_rows_per_fragment": ROWS_PER_FILE, "num_threads": 1, "batch_size": SCAN_ROWS}


def new_generation(home: Home, model: str, dimensions: int, batches: Iterable[pa.Table] = ()) -> IndexState:
    """Write a fresh table aside, switch to it, and delete every older file."""
    state = IndexState(os.urandom(8).hex(), model, dimensions)
    table = connect(home.index / state.generation).create_table(NAME, schema=arrow_schema(dimensions))
    from lancedb.index import FTS, Bitmap, BTree, LabelList  # after `connect`, which imports LanceDB faster

    for batch in batches:
        table.add(batch, on_bad_vectors="null")
    # Terms arrive already split and stemmed.
    terms = FTS(base_tokenizer="whitespace", max_token_length=None, num_workers=1, memory_limit=128, **_AS_GIVEN)
    indexes = {"terms": terms, "key": BTree(), "id": BTree(), "time": BTree(), "readers": LabelList()}
    for column, config in (indexes | {name: Bitmap() for name in ("type", "kind", "state", "tier")}).items():
        table.create_index(column, config=config)
    trained_rows = _index_vectors(table)
    table.optimize(cleanup_older_than=timedelta(milliseconds=1), compaction_options=_COMPACTION)
    state = replace(state, compacted_version=table.version, trained_rows=trained_rows)
    record_files(home, state)
    save_state(home, state)
    renew_stamp(home)
    for folder in home.index.iterdir():
        if folder.is_dir() and folder.name != state.generation:
            shutil.rmtree(folder)
    return state


def rewrite(home: Home, state: IndexState) -> IndexState:
    """Copy the live rows to new files. LanceDB's own cleanup can leave deleted text on disk."""
    return new_generation(home, state.model, state.dimensions, _scan(open_table(home, state)))


def drop_vectors(home: Home, state: IndexState, model: str, dimensions: int) -> IndexState:
    """Make room for another model's vectors. Keyword search goes on meanwhile."""
    batches = (with_vectors(rows, [None] * len(rows), dimensions) for rows in _scan(open_table(home, state)))
    return new_generation(home, model, dimensions, batches)


def _scan(table: Table) -> Iterator[pa.Table]:
    for start in range(0, total := table.count_rows(), ROWS_PER_FILE):
        yield table.search().offset(start).limit(min(ROWS_PER_FILE, total - start)).to_arrow()


def loose_writes(home: Home, state: IndexState) -> int:
    """Versions written since the last compaction. Each adds a little to every search."""
    return int(open_table(home, state).version) - state.compacted_version


def compact(home: Home, state: IndexState) -> IndexState:
    """Merge small files, add new rows to the indexes and delete old versions."""
    table = open_table(home, state)
    table.optimize(cleanup_older_than=KEEP_VERSIONS_FOR, delete_unverified=True, compaction_options=_COMPACTION)
    record_files(home, state)
    state = replace(state, compacted_version=table.version)
    save_state(home, state)
    return state


def train_when_grown(home: Home, state: IndexState) -> IndexState:
    """Partitions fitted to a table of half the size have grown slow."""
    if open_table(home, state).count_rows() < max(VECTOR_INDEX_FROM_ROWS, 2 * state.trained_rows):
        return state
    return _train(home, state)


def train_when_split(home: Home, state: IndexState) -> IndexState:
    """Each compaction adds a segment to the vector index, which every search probes and whose files never merge.

    LanceDB can only join them by training anew, which takes too long for an ordinary update.
    """
    statistics = open_table(home, state).index_stats(VECTOR_INDEX)
    is_split = statistics and statistics.num_indices + bool(statistics.num_unindexed_rows) > MAX_SEGMENTS
    return _train(home, state) if is_split else state


def _train(home: Home, state: IndexState) -> IndexState:
    close_tables()  # frees the cached indexes, since training is the peak of a large ingest's memory
    pa.default_memory_pool().release_unused()
    state = replace(state, trained_rows=_index_vectors(open_table(home, state)))
    save_state(home, state)
    return state


def _index_vectors(table: Table) -> int:
    """Returns the size of the table that the index was trained on, or 0 if it has too few vectors."""
    from lancedb.index import IvfSq

    vectors = table.count_rows("tokens IS NOT NULL")
    if vectors < VECTOR_INDEX_FROM_ROWS:
        return 0
    partitions = min(vectors // ROWS_PER_PARTITION, math.isqrt(vectors) // 3)
    # Given a count, LanceDB would join the partitions again, towards its own default size.
    config = IvfSq("dot", target_partition_size=vectors // partitions, sample_rate=64, max_iterations=15)
    table.create_index("vector", config=config, replace=True)
    return int(table.count_rows())


def read_everything(home: Home, state: IndexState) -> None:
    """Raises if any part of the table or its indexes cannot be read."""
    suspect(home)
    close_tables()
    if has_altered_files(home):
        raise ValueError("a file was altered")
    table = open_table(home, state)
    if table.version < state.compacted_version:
        raise FileNotFoundError("the newest versions are gone")
    for rows in _scan(table):
        rows.validate(full=True)
        first = rows.slice(0, 1).to_pylist()[0]
        select(table, f"key = {first['key']} AND id = '{first['id']}' AND time > timestamp '0001-01-01'", ["key"])
        where = f"array_has(readers, '{first['readers'][0]}') AND type != '' AND kind != '' AND state != tier"
        by_keywords(table, first["terms"].split() or ["none"], where, ["key"], 1)
        by_vector(table, np.ones(state.dimensions, dtype=np.float32), where, ["key"], 1)
    record_files(home, state)
