"""The one search path. It reads LanceDB alone, so it never waits for the store or for a flow."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from trident.audience import Caller
from trident.home import Home
from trident.index.embedder import EmbedderUnavailable, Encoding
from trident.index.encoding import encode_now, model_name
from trident.index.rows import item_from, keys_of
from trident.index.slots import TALK, is_talk
from trident.index.state import IndexState, read_state, suspect
from trident.index.table import DamagedIndexError, Table, close_tables, explained, one_of, open_table, select
from trident.index.terms import terms_of
from trident.items import Item
from trident.recall.candidates import gather, matching
from trident.recall.corpus import corpus_of
from trident.recall.features import Features, features_of
from trident.recall.gate import relevant
from trident.recall.intent import Intent, focus, read_intent
from trident.recall.matching import Matches, match
from trident.recall.pool import Array, Pool
from trident.recall.query import Hit, Query, Results, row_filter, visible_to
from trident.recall.ranking import Profile, Ranking, profile_of, rank
from trident.recall.spelling import corrected

__all__ = ["Hit", "Query", "Results", "neighbours", "search"]

Answer = TypeVar("Answer")
Neighbours = dict[str, tuple[Item | None, Item | None]]

NOT_INDEXED = "Nothing is indexed yet. Run `trident sync`."
KEYWORDS_ONLY = "This search used keywords only."


@dataclass(frozen=True)
class Evidence:
    """All that a ranking is computed from. The script that fits the weights reads it too."""

    pool: Pool
    intent: Intent
    matches: Matches
    features: Features
    profile: Profile


def search(home: Home, caller: Caller, query: Query) -> Results:
    if not query.text.strip():
        return Results()
    results = read_index(home, lambda table, state: _search(home, caller, query, table, state))
    return results or Results(notices=[NOT_INDEXED])


def neighbours(home: Home, caller: Caller, items: Collection[Item]) -> Neighbours:
    """The turn of talk before and after each message, in its own conversation and audience."""
    ids = [item.id for item in items if is_talk(item)]
    found = read_index(home, lambda table, _: _neighbours(table, caller, ids)) if ids else None
    return {item.id: (found or {}).get(item.id, (None, None)) for item in items}


def read_index(home: Home, read: Callable[[Table, IndexState], Answer]) -> Answer | None:
    """None when there is no index. A read is tried twice, since a rewrite can delete files under it."""

    def attempt() -> Answer | None:
        state = read_state(home)
        with explained():
            return read(open_table(home, state), state) if state else None

    try:
        return attempt()
    except DamagedIndexError:
        close_tables()
    try:
        return attempt()
    except DamagedIndexError:
        suspect(home)
        raise


def _search(home: Home, caller: Caller, query: Query, table: Table, state: IndexState) -> Results:
    if query.mode == "regex":
        return Results(_by_pattern(table, caller, query))
    notices: list[str] = []
    evidence = weigh(home, caller, query, table, state, notices)
    if evidence is None:
        return Results(notices=notices)
    pool = evidence.pool
    ranking = rank(home, pool, evidence.features, evidence.profile, (query.as_of or home.now()).timestamp())
    rows = _best_rows(pool, ranking.scores, _eligible(home, query, evidence), query.limit)
    return Results(_hits(table, pool, rows, ranking), notices)


def weigh(
    home: Home, caller: Caller, query: Query, table: Table, state: IndexState, notices: list[str]
) -> Evidence | None:
    corpus = corpus_of(table, row_filter(caller, query), visible_to(caller))
    if corpus is None:
        return None
    text = focus(query.text)
    text = corrected(text, corpus) if query.mode == "hybrid" else text
    intent = read_intent(text, corpus.statistics, query.as_of or home.now(), home.zone)
    encoding = _encode(home, state, intent.text, notices) if query.mode == "hybrid" else None
    pool = corpus.whole or gather(corpus, intent, encoding.vector if encoding else None, query.limit)
    if pool is None:
        return None
    matches = match(pool, corpus.statistics, intent, encoding)
    features = features_of(pool, intent, matches)
    if context := list(dict.fromkeys(terms_of(focus(query.context)))):
        rarity = np.array([corpus.statistics.rarity(term) for term in context])
        features["context"] = np.sqrt((pool.terms.counts(context) > 0) @ rarity / rarity.sum())
    return Evidence(pool, intent, matches, features, profile_of(encoding))


def _encode(home: Home, state: IndexState, text: str, notices: list[str]) -> Encoding | None:
    settings = home.settings.embedding
    try:
        if state.model == model_name(settings):
            [encoding] = encode_now(settings, [text])
            if len(encoding.vector) == state.dimensions:
                return encoding
        notices.append(f"{KEYWORDS_ONLY} The embedding model has changed: `trident sync` rebuilds the index.")
    except EmbedderUnavailable as error:
        notices.append(f"{KEYWORDS_ONLY} {error}")
    return None


def _eligible(home: Home, query: Query, evidence: Evidence) -> Array:
    """A passage that was compared by keywords alone must hold one."""
    matches = evidence.matches
    eligible = matches.bm25 > 0
    if matches.cosine is not None:
        eligible |= ~np.isnan(matches.cosine)
    if query.relevant_only:
        floor = home.settings.embedding.min_similarity
        eligible &= relevant(evidence.intent, matches, evidence.features, evidence.profile, floor)
    return eligible


def _best_rows(pool: Pool, scores: Array, eligible: Array, limit: int) -> list[int]:
    """Each item's best passage. Of equals, the newer comes first."""
    order = np.lexsort((-pool.slot, -pool.time, -scores))
    order = order[eligible[order]]
    _, firsts = np.unique(pool.item_of[order], return_index=True)
    return list(order[np.sort(firsts)[:limit]].tolist())


def _hits(table: Table, pool: Pool, rows: list[int], ranking: Ranking) -> list[Hit]:
    hits = []
    for row, (item, passage) in zip(rows, _items(table, pool, rows), strict=True):
        shares = zip(ranking.names, ranking.shares[:, row].round(4).tolist(), strict=True)
        score = min(max(float(ranking.scores[row]), 0.0), 1.0)
        hits.append(Hit(item, score, {name: share for name, share in shares if share}, passage))
    return hits


def _by_pattern(table: Table, caller: Caller, query: Query) -> list[Hit]:
    pool = matching(table, row_filter(caller, query), query.text, query.limit)
    if pool is None:
        return []
    rows = _best_rows(pool, np.ones(pool.size), np.ones(pool.size, dtype=bool), query.limit)
    return [Hit(item, 1.0, {"pattern": 1.0}, passage) for item, passage in _items(table, pool, rows)]


def _items(table: Table, pool: Pool, rows: Sequence[int]) -> list[tuple[Item, str]]:
    chosen = pool.rows.select(["key", "slot", "item", "text"]).take(np.array(rows, dtype=int)).to_pylist()
    return list(zip(_whole_items(table, chosen), (row["text"].strip() for row in chosen), strict=True))


def _whole_items(table: Table, rows: Sequence[dict]) -> list[Item]:
    """Joins the passages of long items, with one more read for all of them."""
    keys = [keys_of(row["slot"], row["item"]) for row in rows]
    texts = {(row["item"], row["key"]): row["text"] for row in rows}
    if missing := [key for some in keys if len(some) > 1 for key in some]:
        others = select(table, one_of("key", missing), ["item", "key", "text"]).to_pylist()
        texts |= {(row["item"], row["key"]): row["text"] for row in others}
    return [
        item_from(row["item"], (texts.get((row["item"], key), "") for key in some))
        for row, some in zip(rows, keys, strict=True)
    ]


def _neighbours(table: Table, caller: Caller, ids: list[str]) -> Neighbours:
    own = select(table, f"{one_of('id', ids)} AND {visible_to(caller)}", ["id", "slot"])
    slots = dict(zip(own["id"].to_pylist(), own["slot"].to_pylist(), strict=True))
    around = one_of("key", {slot + offset for slot in slots.values() for offset in (-1, 1)})
    where = f"{around} AND {row_filter(caller, Query('', scope='messages', kinds=TALK))}"
    rows = select(table, where, ["key", "slot", "item", "text"]).to_pylist()
    by_slot = {row["slot"]: item for row, item in zip(rows, _whole_items(table, rows), strict=True)}
    return {item_id: (by_slot.get(slot - 1), by_slot.get(slot + 1)) for item_id, slot in slots.items()}
