"""The one ranking: a weighted sum of features, with a little for recency and real use."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from trident.recall.evidence import Evidence, Profile
from trident.recall.features import Features
from trident.recall.pool import SECONDS_PER_DAY, Array, Pool
from trident.settings.search import Search

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
FREQUENT_USES = 10
REPEATED_SHARE = 0.7
SOURCES_COMPARED = 20
AS_WELL_WORDED = 0.8
ON_THE_SUBJECT = 0.3  # half of what `words` can reach
LEAD_OVER_SOURCE = 0.03
# No question set labels these, so they are set by judgement. `kept` makes up for having no neighbours.
# A summary cannot mark what is outdated in it, so it comes after even the outdated messages that it repeats.
POLICY = {"outdated": -0.2, "kept": 0.03, "summary": -0.3, "same_question": -0.18, "context": 0.1}


@dataclass(frozen=True)
class Ranking:
    names: list[str]
    shares: Array  # by feature and passage
    scores: Array  # by passage


@cache
def fitted() -> dict[Profile, dict[str, dict[str, float]]]:
    """Each profile's `rank` and `gate` weights, from scripts/fit_ranking.py."""
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))


def rank(evidence: Evidence, settings: Search, now: float) -> Ranking:
    similarity = fitted()[evidence.profile]["rank"] | POLICY
    weights = {name: weight * settings.similarity_weight for name, weight in similarity.items()}
    weights |= {"recency": settings.recency_weight, "frequency": settings.frequency_weight}
    total = settings.similarity_weight + settings.recency_weight + settings.frequency_weight
    features = evidence.features | _standing(evidence.pool, settings, now)
    features["same_question"] = (
        evidence.pool.only_asks * (evidence.matches.close @ evidence.matches.weights).clip(0) ** 2
    )
    names = [name for name in weights if name in features]
    shares = np.array([features[name] * (weights[name] / total) for name in names])
    shares = np.vstack([shares, _lift_from_sources(evidence, shares.sum(axis=0))])
    return Ranking([*names, "source"], shares, shares.sum(axis=0))


def _lift_from_sources(evidence: Evidence, scores: Array) -> Array:
    """A trusted memory goes ahead of the exchange that it came from, if it holds what made its source match."""
    pool, words = evidence.pool, evidence.features["words"]
    lift = np.zeros(pool.size)
    if not pool.memories:
        return lift
    best = [row for row in np.argsort(-scores)[:SOURCES_COMPARED] if pool.type[row] == "message"]
    exchange = pool.best_among(pool.best_of_item(scores), (-1, 1))[pool.item_of]
    by_source = {pool.fields(row)["sources"][0]: row for row in reversed(best)}
    for row, memory in pool.memories.items():
        for source in (by_source[each] for each in memory["sources"] if each in by_source and memory["trusted"]):
            if words[row] >= max(AS_WELL_WORDED * words[source], ON_THE_SUBJECT):
                lift[row] = max(lift[row], exchange[source] + LEAD_OVER_SOURCE - scores[row])
    return lift


def best_rows(pool: Pool, scores: Array, eligible: Array, limit: int) -> list[int]:
    """Each item's best passage. Of equals, the newer comes first."""
    order = np.lexsort((-pool.slot, -pool.time, -scores))
    order = order[eligible[order]]
    _, firsts = np.unique(pool.item_of[order], return_index=True)
    return list(islice(_without_repeating_summaries(pool, order[np.sort(firsts)].tolist()), limit))


def distinct_rows(pool: Pool, scores: Array, eligible: Array, limit: int) -> list[int]:
    """The best rows, where a message that says no more than a better memory gives way. The best hit's source stays."""
    rows = best_rows(pool, scores, eligible, 2 * limit if pool.memories else limit)
    remembered: defaultdict[str, set[int]] = defaultdict(set)
    repeats = set()
    for row in rows[1:]:
        if row in pool.memories:
            for source in pool.memories[row]["sources"]:
                remembered[source] |= pool.terms.of_row(row)
        elif remembered and pool.type[row] == "message":
            terms = remembered.get(pool.fields(row)["sources"][0])
            if terms and pool.terms.of_row(row) <= terms:
                repeats.add(row)
    chosen = set(sorted(rows, key=repeats.__contains__)[:limit])
    return [row for row in rows if row in chosen]


def _without_repeating_summaries(pool: Pool, rows: list[int]) -> Iterator[int]:
    """An extractive summary quotes its messages, and a day's quotes its conversations'."""
    seen: set[int] = set()
    for row in rows:
        terms = pool.terms.of_row(row)
        if pool.type[row] != "summary" or len(terms & seen) <= REPEATED_SHARE * len(terms):
            seen |= terms
            yield row


def _standing(pool: Pool, settings: Search, now: float) -> Features:
    half_lives = settings.half_life_days
    half_life, uses = np.full(pool.size, half_lives["episodic"], dtype=float), np.zeros(pool.size)
    for row, memory in pool.memories.items():
        half_life[row], uses[row] = half_lives.get(memory["memory_type"], half_lives["factual"]), memory["uses"]
    return {
        "outdated": pool.outdated_at <= now,
        "kept": (pool.type == "memory") | (pool.type == "note"),
        "summary": (pool.type == "summary") | (pool.kind == "summary"),
        "recency": 0.5 ** ((now - pool.time).clip(0) / SECONDS_PER_DAY / half_life),
        "frequency": np.log1p(uses.clip(0, FREQUENT_USES)) / np.log1p(FREQUENT_USES),
    }
