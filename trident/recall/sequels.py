"""Brings up what was said later on the subject of the best memories.

"Marketing hated Larkspur, so it's Juniper" has no word of "what is the codename?", but is close to the memory that
answers it. No rule can tell that it replaces that memory, so the reader gets both, each with its date.
"""

from collections.abc import Iterator
from datetime import datetime
from heapq import nlargest
from operator import itemgetter

import numpy as np
import pyarrow as pa

from trident.index.embedder import Floats
from trident.index.reading import ITEM_COLUMNS, whole_items
from trident.index.rows import matrix_of
from trident.index.table import by_vector
from trident.items import Item
from trident.recall.corpus import Corpus
from trident.recall.query import Hit, timestamp

FOLLOWED = 3  # memories, among the best hits
AMONG_HITS = 6
SEQUELS_EACH = 2
PLACES_PER_SEQUEL = 8  # each takes the place of a hit that matched
CANDIDATES = 24
SAME_SUBJECT = 0.28  # a cosine of the local model
AS_GOOD_FROM = 0.6  # a sequel this close scores as the memory that it follows
LOST_PER_COSINE = 0.5  # of that score


def with_sequels(corpus: Corpus, hits: list[Hit], vectors: Floats, least_cosine: float, limit: int) -> list[Hit]:
    """`vectors` are those of the hits. A sequel never goes ahead of the memory that it follows."""
    places = [n for n, hit in enumerate(hits[:AMONG_HITS]) if hit.item.type == "memory" and vectors[n].any()][:FOLLOWED]
    room = round(limit / PLACES_PER_SEQUEL)
    if not places or not room:
        return hits
    later = _later_memories(corpus, min(hits[n].item.time for n in places), vectors[places].sum(axis=0))
    scored = [
        (hits[place].score * (1 - LOST_PER_COSINE * max(AS_GOOD_FROM - cosine, 0)), item)
        for place in places
        for item, cosine in _sequels_of(corpus, hits[place].item, vectors[place], later, least_cosine)
    ]
    best = {hit.item.id: hit for hit in hits}
    for score, item in nlargest(room, scored, key=itemgetter(0)):
        own = best.get(item.id) or Hit(item, 0.0, {}, item.text)
        if score > own.score:
            best[item.id] = Hit(item, score, own.shares | {"sequel": round(score - own.score, 4)}, own.passage)
    return sorted(best.values(), key=lambda hit: -hit.score)[:limit]


def _later_memories(corpus: Corpus, after: datetime, towards: Floats) -> pa.Table:
    """One query serves all the followed memories, since each costs a tenth of a search."""
    columns = [*ITEM_COLUMNS, "time", "vector"]
    if pool := corpus.whole:
        return pool.rows.select(columns).filter((pool.type == "memory") & pool.has_vector)
    where = f"{corpus.where} AND type = 'memory' AND time > {timestamp(after)}"
    return by_vector(corpus.table, towards, where, columns, CANDIDATES, narrow=True)


def _sequels_of(
    corpus: Corpus, memory: Item, vector: Floats, later: pa.Table, least_cosine: float
) -> Iterator[tuple[Item, float]]:
    is_later = later["time"].to_numpy() > np.datetime64(memory.time.replace(tzinfo=None))
    cosines = np.where(is_later, matrix_of(later["vector"]) @ vector, -1)
    nearest = [row for row in np.argsort(-cosines, kind="stable")[:SEQUELS_EACH] if cosines[row] >= least_cosine]
    items = whole_items(corpus.table, later.select(ITEM_COLUMNS).take(np.array(nearest, dtype=int)).to_pylist())
    for row, item in zip(nearest, items, strict=True):
        # Other people's words do not get to ride on the owner's.
        if item.audience == memory.audience and item.trusted >= memory.trusted:
            yield item, float(cosines[row])
