"""Gathers the passages worth ranking from a large index, with the turns around them."""

from collections.abc import Collection
from datetime import timedelta

import pyarrow as pa

from trident.errors import TridentError
from trident.index.embedder import Floats
from trident.index.slots import TALK
from trident.index.table import Table, by_keywords, by_vector, literal, one_of, select
from trident.recall.corpus import Corpus
from trident.recall.intent import Intent
from trident.recall.pool import COLUMNS, COLUMNS_WITH_VECTORS, Pool
from trident.recall.query import timestamp

BY_KEYWORDS = 40
BY_VECTOR = 24
BY_DATE = 20
TURNS_AROUND = (-2, -1, 0, 1, 2)
TOLD_WITHIN = timedelta(days=7)
MAX_PATTERN_CHARS = 1000

_FOUND = ("key", "slot", "kind")


def gather(corpus: Corpus, intent: Intent, vector: Floats | None, limit: int) -> Pool | None:
    table, where = corpus.table, corpus.where
    found = _search(table, where, intent, vector, max(BY_KEYWORDS, 2 * limit), max(BY_VECTOR, limit))
    if intent.periods:
        periods = (
            f"time >= {timestamp(start)} AND time < {timestamp(end + TOLD_WITHIN)}" for start, end in intent.periods
        )
        found += _search(table, f"{where} AND ({' OR '.join(periods)})", intent, vector, BY_DATE, BY_DATE)
    keys = set()
    for rows in found:
        for key, slot, kind in zip(*(rows[name].to_pylist() for name in _FOUND), strict=True):
            keys.add(key)
            keys.update(slot + offset for offset in TURNS_AROUND if kind in TALK)
    return _fetch(corpus, keys, with_vectors=vector is not None)


def _search(
    table: Table, where: str, intent: Intent, vector: Floats | None, by_words: int, by_meaning: int
) -> list[pa.Table]:
    found = [by_keywords(table, intent.keywords, where, _FOUND, by_words)] if intent.keywords else []
    return found + ([by_vector(table, vector, where, _FOUND, by_meaning)] if vector is not None else [])


def _fetch(corpus: Corpus, keys: Collection[int], with_vectors: bool) -> Pool | None:
    columns = COLUMNS_WITH_VECTORS if with_vectors else COLUMNS
    rows = select(corpus.table, f"{one_of('key', keys)} AND {corpus.where}", columns)
    return Pool(rows) if len(rows) else None


def by_pattern(table: Table, where: str, pattern: str, limit: int) -> Pool | None:
    """The newest passages that match a regular expression. LanceDB's engine takes linear time on any pattern."""
    if len(pattern) > MAX_PATTERN_CHARS:
        raise TridentError(f"A regular expression may have {MAX_PATTERN_CHARS} characters. Shorten it.")
    try:
        found = select(table, f"{where} AND regexp_like(text, {literal(pattern)}, 'im')", ["key", "slot", "time"])
    except (RuntimeError, ValueError) as error:
        if "regex" not in str(error).lower() and "regular expression" not in str(error).lower():
            raise
        raise TridentError(
            "That is not a regular expression that search can run. "
            "Check its brackets and escapes; lookaround and backreferences are not supported."
        ) from None
    newest = found.group_by("slot").aggregate([("key", "min"), ("time", "max")])
    keys = newest.sort_by([("time_max", "descending"), ("slot", "descending")])["key_min"][:limit].to_pylist()
    return Pool(select(table, f"{one_of('key', keys)} AND {where}", COLUMNS)) if keys else None
