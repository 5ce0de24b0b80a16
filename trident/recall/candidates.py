"""Gathers the passages worth ranking from a large index, with the turns around them."""

from collections import Counter
from collections.abc import Collection
from datetime import timedelta

from trident.errors import TridentError
from trident.index.embedder import Floats
from trident.index.rows import Row
from trident.index.slots import TALK
from trident.index.table import Table, by_keywords, by_vector, literal, one_of, select
from trident.recall.corpus import Corpus
from trident.recall.features import TOLD_WITHIN_DAYS
from trident.recall.intent import Intent
from trident.recall.pool import COLUMNS, COLUMNS_WITH_VECTORS, Pool
from trident.recall.query import timestamp

BY_KEYWORDS = 24
BY_VECTOR = 16
TOOL_PASSAGES = 6
PASSAGES_PER_ITEM = 2
TURNS_AROUND = (-2, -1, 1, 2)
TOLD_WITHIN = timedelta(days=TOLD_WITHIN_DAYS)
MAX_PATTERN_CHARS = 1000
SUMMARY_LEVELS = 3

_FOUND = ("key", "slot", "kind")
_MATCHED = ("key", "slot", "type", "time")


def gather(corpus: Corpus, intent: Intent, vector: Floats | None, limit: int) -> Pool | None:
    keys = _search(corpus.table, corpus.where, intent, vector, limit)
    if intent.periods:
        periods = " OR ".join(
            f"time >= {timestamp(start)} AND time < {timestamp(end + TOLD_WITHIN)}" for start, end in intent.periods
        )
        keys |= _search(corpus.table, f"{corpus.where} AND ({periods})", intent, vector, limit=0)
    return _fetch(corpus, keys, with_vectors=vector is not None)


def _search(table: Table, where: str, intent: Intent, vector: Floats | None, limit: int) -> set[int]:
    worded = _by_keywords(table, where, intent.keywords, max(BY_KEYWORDS, limit)) if intent.keywords else []
    wanted = max(BY_VECTOR, 2 * (limit - len(worded)))
    near = by_vector(table, vector, where, _FOUND, wanted).to_pylist() if vector is not None else []
    turns = [row["slot"] for row in worded[:BY_KEYWORDS] + near[:BY_VECTOR] if row["kind"] in TALK]
    return {row["key"] for row in worded + near} | {slot + offset for slot in turns for offset in TURNS_AROUND}


def _by_keywords(table: Table, where: str, keywords: list[str], wanted: int) -> list[Row]:
    """Neither tool output nor one long text may take all the places."""
    found = by_keywords(table, keywords, where, _FOUND, 2 * wanted).to_pylist()
    tools = [row for row in found if row["kind"] == "tool"]
    others = [row for row in found if row["kind"] != "tool"]
    if len(found) == 2 * wanted and len(others) < wanted // 2:
        others = by_keywords(table, keywords, f"{where} AND kind != 'tool'", _FOUND, 2 * wanted).to_pylist()
    others = _few_of_each(others)[:wanted]
    return others + _few_of_each(tools)[: max(TOOL_PASSAGES, wanted - len(others))]


def _few_of_each(rows: list[Row]) -> list[Row]:
    seen: Counter[int] = Counter()
    kept = []
    for row in rows:
        seen[row["slot"]] += 1
        if seen[row["slot"]] <= PASSAGES_PER_ITEM:
            kept.append(row)
    return kept


def _fetch(corpus: Corpus, keys: Collection[int], with_vectors: bool) -> Pool | None:
    columns = COLUMNS_WITH_VECTORS if with_vectors else COLUMNS
    rows = select(corpus.table, f"{one_of('key', keys)} AND {corpus.where}", columns)
    return Pool(rows) if len(rows) else None


def by_pattern(table: Table, where: str, pattern: str, limit: int) -> Pool | None:
    """The newest passages that match a regular expression. LanceDB's engine takes linear time on any pattern."""
    if len(pattern) > MAX_PATTERN_CHARS:
        raise TridentError(f"A regular expression may have {MAX_PATTERN_CHARS} characters. Shorten it.")
    try:
        found = select(table, f"{where} AND regexp_like(text, {literal(pattern)}, 'im')", _MATCHED)
    except (RuntimeError, ValueError) as error:
        if "regex" not in str(error).lower() and "regular expression" not in str(error).lower():
            raise
        raise TridentError(
            "That is not a regular expression that search can run. "
            "Check its brackets and escapes; lookaround and backreferences are not supported."
        ) from None
    items = found.group_by(["slot", "type"]).aggregate([("key", "min"), ("time", "max")])
    newest = items.sort_by([("time_max", "descending"), ("slot", "descending")])
    # Summaries that repeat other hits are left out later, so they must not take those hits' places.
    is_summary = newest["type"].to_numpy() == "summary"
    summaries, others = (newest["key_min"].to_numpy()[chosen].tolist() for chosen in (is_summary, ~is_summary))
    keys = others[:limit] + summaries[: SUMMARY_LEVELS * max(limit - len(others), 0)]
    return Pool(select(table, f"{one_of('key', keys)} AND {where}", COLUMNS)) if keys else None
