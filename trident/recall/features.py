"""The evidence that a passage answers a query. docs/search.md explains each feature."""

import numpy as np

from trident.recall.intent import Intent
from trident.recall.matching import Matches
from trident.recall.pool import SECONDS_PER_DAY, Array, Pool

Features = dict[str, Array]

RUN_UP = (-2, -1)
SURROUNDINGS = (-4, -3, 1, 2)
CLOSE_ENOUGH = 0.6  # a near synonym earns as much as the word itself
COSINE_OF_FULL_MATCH = 0.5  # stands in for the vector of a passage that has none
TOLD_WITHIN_DAYS = 7
ONE_OF_SEVERAL_SPEAKERS = 0.3


def features_of(pool: Pool, intent: Intent, matches: Matches) -> Features:
    return _wording(pool, matches) | _circumstances(pool, intent) | _traits(pool, intent)


def _wording(pool: Pool, matches: Matches) -> Features:
    weights, item_of = matches.weights, pool.item_of
    own = pool.best_of_item(matches.close)
    run_up = pool.best_among(own, RUN_UP)
    covered = own @ weights
    asked = np.append(pool.best_of_item(pool.traits["asks"]), 0)[pool.turn(-1)]
    meaning = matches.close @ weights * COSINE_OF_FULL_MATCH
    return {
        "keywords": matches.bm25,
        "words": np.minimum(matches.close, CLOSE_ENOUGH) @ weights,
        "meaning": meaning if matches.cosine is None else np.where(np.isnan(matches.cosine), meaning, matches.cosine),
        "run_up": (run_up @ weights)[item_of],
        "surroundings": (np.maximum(run_up, pool.best_among(own, SURROUNDINGS)) @ weights)[item_of],
        "answers": (asked * (covered[pool.turn(-1)] - covered).clip(0))[item_of],
    }


def _circumstances(pool: Pool, intent: Intent) -> Features:
    dated = np.zeros(pool.size)
    for start, end in intent.periods:
        days_late = (pool.time - end.timestamp()).clip(0) / SECONDS_PER_DAY
        dated = np.maximum(dated, (pool.time >= start.timestamp()) * np.exp(-days_late / TOLD_WITHIN_DAYS))
    # A memory or a note that names no speaker may hold anybody's words.
    written_down = pool.type != "message"
    speaker = np.zeros(pool.size)
    if intent.speakers:
        speaker += (pool.speaker == intent.speakers[0]) | (written_down & (pool.speaker == ""))
    return {
        "speaker": speaker * (1 if len(intent.speakers) == 1 else ONE_OF_SEVERAL_SPEAKERS),
        "role": (pool.kind == intent.role) | (written_down & bool(intent.role)),
        "date": dated,
        "tool_output": pool.kind == "tool",
    }


def _traits(pool: Pool, intent: Intent) -> Features:
    traits = pool.traits
    return {
        "answer_type": sum((traits[trait] for trait in intent.wants), np.zeros(pool.size)).clip(0, 1),
        "asks": traits["asks"],
        "news": pool.new_terms / (pool.terms.lengths + 2),
    }
