"""The one ranking: a weighted sum of features, with a little for recency and real use."""

import json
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
# No question set labels these, so they are set by judgement. `kept` makes up for having no neighbours.
POLICY = {"outdated": -0.15, "kept": 0.03, "summary": -0.08, "context": 0.1}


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
    names = [name for name in weights if name in features]
    shares = np.array([features[name] * (weights[name] / total) for name in names])
    return Ranking(names, shares, shares.sum(axis=0))


def best_rows(pool: Pool, scores: Array, eligible: Array, limit: int) -> list[int]:
    """Each item's best passage. Of equals, the newer comes first."""
    order = np.lexsort((-pool.slot, -pool.time, -scores))
    order = order[eligible[order]]
    _, firsts = np.unique(pool.item_of[order], return_index=True)
    return list(islice(_without_repeating_summaries(pool, order[np.sort(firsts)].tolist()), limit))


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
        "summary": pool.type == "summary",
        "recency": 0.5 ** ((now - pool.time).clip(0) / SECONDS_PER_DAY / half_life),
        "frequency": np.log1p(uses.clip(0, FREQUENT_USES)) / np.log1p(FREQUENT_USES),
    }
