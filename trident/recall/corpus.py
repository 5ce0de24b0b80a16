"""What a search may look at: a small selection is held whole, and a large one is described by a sample."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from trident.index.table import Table, select
from trident.recall.pool import COLUMNS_WITH_VECTORS, Pool, Terms

WHOLE_UP_TO_ROWS = 1200  # ranking all of these is faster than asking LanceDB for candidates
SAMPLE_ROWS = 2000
REGULAR_SPEAKER_SHARE = 0.1


class Statistics:
    """How common each term and speaker is."""

    def __init__(self, sample: pa.Table, terms: Terms, rows: int) -> None:
        self.terms, self.rows = terms, max(rows, 1)
        self.mean_length = float(terms.lengths.mean()) if terms.rows else 1.0
        self.newest = pc.max(sample["time"]).as_py()
        speakers = Counter(sample["speaker"].to_pylist())
        self.regular_speakers = sorted(
            name for name, count in speakers.items() if name and count >= REGULAR_SPEAKER_SHARE * len(sample)
        )

    def rarity(self, term: str, at_least_rows: float = 0) -> float:
        """BM25's inverse document frequency. The sample misses rare terms, which the candidates then count."""
        rows = max(self.terms.rows_with(term) * self.rows / max(self.terms.rows, 1), at_least_rows)
        return math.log(1 + (max(self.rows - rows, 0) + 0.5) / (rows + 0.5))


@dataclass(frozen=True)
class Corpus:
    table: Table
    where: str
    statistics: Statistics
    whole: Pool | None


def corpus_of(table: Table, where: str, visible: str) -> Corpus | None:
    """None when no row meets the condition. `visible` is its part that names the caller."""
    return _corpus(table, table.version, where, visible)


@lru_cache(maxsize=8)
def _corpus(table: Table, version: int, where: str, visible: str) -> Corpus | None:
    total = table.count_rows()
    if total > WHOLE_UP_TO_ROWS and len(select(table, where, ["key"], WHOLE_UP_TO_ROWS + 1)) > WHOLE_UP_TO_ROWS:
        return Corpus(table, where, _sampled(table, visible, round(math.log(total, 1.1))), None)
    rows = select(table, where, COLUMNS_WITH_VECTORS)
    if not len(rows):
        return None
    pool = Pool(rows)
    return Corpus(table, where, Statistics(pool.rows, pool.terms, pool.size), pool)


@lru_cache(maxsize=8)
def _sampled(table: Table, visible: str, size_step: int) -> Statistics:
    """Taken anew whenever the table has grown by a tenth."""
    rows = table.count_rows(visible)
    stride = rows // SAMPLE_ROWS | 1  # odd, so that it does not pick one side of a dialogue
    sample = select(table, f"{visible} AND key % {stride} = 0", ["terms", "speaker", "time"])
    return Statistics(sample, Terms(sample["terms"]), rows)
