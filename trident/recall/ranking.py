"""The one ranking: a weighted sum of features, with a little for recency and real use."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from trident.home import Home
from trident.index.embedder import Encoding
from trident.recall.features import Features
from trident.recall.pool import SECONDS_PER_DAY, Array, Pool

# What the features were computed from: the local model, another model's vectors, or keywords alone.
Profile = Literal["tokens", "vectors", "keywords"]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
FREQUENT_USES = 10
# No question set labels these, so they are set by judgement, on the scale of a score.
POLICY = {"outdated": -0.15, "context": 0.1}


@dataclass(frozen=True)
class Ranking:
    names: list[str]
    shares: Array  # by feature and passage
    scores: Array  # by passage


def profile_of(encoding: Encoding | None) -> Profile:
    return "keywords" if encoding is None else "tokens" if encoding.token_vectors.size else "vectors"


@cache
def _fitted() -> dict[Profile, dict[str, float]]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))


def rank(home: Home, pool: Pool, features: Features, profile: Profile, now: float) -> Ranking:
    settings = home.settings.search
    weights = {name: weight * settings.similarity_weight for name, weight in (_fitted()[profile] | POLICY).items()}
    weights |= {"recency": settings.recency_weight, "frequency": settings.frequency_weight}
    features = features | _standing(home, pool, now)
    names = [name for name in weights if name in features]
    total = settings.similarity_weight + settings.recency_weight + settings.frequency_weight
    shares = np.array([features[name] * (weights[name] / total) for name in names])
    return Ranking(names, shares, shares.sum(axis=0))


def _standing(home: Home, pool: Pool, now: float) -> Features:
    half_lives = home.settings.search.half_life_days
    half_life, uses = np.full(pool.size, half_lives["episodic"]), np.zeros(pool.size)
    for row, memory in pool.memories.items():
        half_life[row], uses[row] = half_lives.get(memory["memory_type"], half_lives["factual"]), memory["uses"]
    return {
        "outdated": pool.outdated_at <= now,
        "recency": 0.5 ** ((now - pool.time).clip(0) / SECONDS_PER_DAY / half_life),
        "frequency": np.log1p(uses.clip(0, FREQUENT_USES)) / np.log1p(FREQUENT_USES),
    }
