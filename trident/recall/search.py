"""The one search path. It reads LanceDB alone, so it never waits for the store or for a flow."""

from collections.abc import Collection

import numpy as np

from trident.audience import Caller
from trident.home import Home
from trident.index.reading import ITEM_COLUMNS, OpenIndex, read_index, whole_items
from trident.index.slots import TALK, is_talk
from trident.index.table import Table, one_of, select
from trident.items import Item
from trident.recall.candidates import by_pattern
from trident.recall.evidence import find_evidence
from trident.recall.gate import relevant
from trident.recall.pool import Pool
from trident.recall.query import Hit, Query, Results, row_filter, visible_to
from trident.recall.ranking import Ranking, best_rows, distinct_rows, rank
from trident.recall.sequels import SAME_SUBJECT, with_sequels

__all__ = ["Hit", "Query", "Results", "neighbours", "search"]

Neighbours = dict[str, tuple[Item | None, Item | None]]

NOT_INDEXED = "Nothing is indexed yet. Run `trident sync`."


def search(home: Home, caller: Caller, query: Query) -> Results:
    if not query.text.strip():
        return Results()
    if query.mode == "regex":
        results = read_index(home, lambda index: _search_pattern(index.table, caller, query))
    else:
        results = read_index(home, lambda index: _search_ranked(home, index, caller, query))
    return results or Results(notices=[NOT_INDEXED])


def neighbours(home: Home, caller: Caller, items: Collection[Item]) -> Neighbours:
    """The turn of talk before and after each message, in its own conversation and audience."""
    ids = [item.id for item in items if is_talk(item)]
    found = read_index(home, lambda index: _neighbours(index.table, caller, ids)) if ids else None
    return {item.id: (found or {}).get(item.id, (None, None)) for item in items}


def _search_ranked(home: Home, index: OpenIndex, caller: Caller, query: Query) -> Results:
    notices: list[str] = []
    evidence = find_evidence(home, index, caller, query, notices)
    if evidence is None:
        return Results(notices=notices)
    ranking = rank(evidence, home.settings.search, (query.as_of or home.now()).timestamp())
    eligible, min_similarity = evidence.eligible, home.settings.embedding.min_similarity
    if query.relevant_only:
        eligible = relevant(evidence, ranking.scores, eligible, min_similarity)
    # Packing a block needs a memory's source, to know whether the model has seen it.
    choose = best_rows if query.relevant_only else distinct_rows
    rows = choose(evidence.pool, ranking.scores, eligible, query.limit)
    hits = _hits(index.table, evidence.pool, rows, ranking)
    if evidence.profile != "keywords":
        least_cosine = SAME_SUBJECT if evidence.profile == "tokens" else min_similarity
        hits = with_sequels(evidence.corpus, hits, evidence.pool.vectors[rows], least_cosine, query.limit)
    return Results(hits, notices)


def _search_pattern(table: Table, caller: Caller, query: Query) -> Results:
    pool = by_pattern(table, row_filter(caller, query), query.text, query.limit)
    if pool is None:
        return Results()
    same = np.ones(pool.size)
    rows = best_rows(pool, same - (pool.type == "summary"), same > 0, query.limit)
    return Results(_hits(table, pool, rows, Ranking(["pattern"], same[None], same)))


def _hits(table: Table, pool: Pool, rows: list[int], ranking: Ranking) -> list[Hit]:
    passages = pool.rows.select(ITEM_COLUMNS).take(np.array(rows, dtype=int)).to_pylist()
    hits = []
    for row, passage, item in zip(rows, passages, whole_items(table, passages), strict=True):
        shares = zip(ranking.names, ranking.shares[:, row].round(4).tolist(), strict=True)
        score = min(max(float(ranking.scores[row]), 0.0), 1.0)
        hits.append(Hit(item, score, {name: share for name, share in shares if share}, passage["text"].strip()))
    return hits


def _neighbours(table: Table, caller: Caller, ids: list[str]) -> Neighbours:
    own = select(table, f"{one_of('id', ids)} AND {visible_to(caller)}", ["id", "slot"])
    slots = dict(zip(own["id"].to_pylist(), own["slot"].to_pylist(), strict=True))
    around = one_of("key", {slot + offset for slot in slots.values() for offset in (-1, 1)})
    where = f"{around} AND {row_filter(caller, Query('', scope='messages', kinds=TALK))}"
    rows = select(table, where, ITEM_COLUMNS).to_pylist()
    by_slot = {row["slot"]: item for row, item in zip(rows, whole_items(table, rows), strict=True)}
    return {item_id: (by_slot.get(slot - 1), by_slot.get(slot + 1)) for item_id, slot in slots.items()}
