"""The evidence that a passage answers a query. docs/search.md explains each feature."""

from datetime import UTC, datetime, tzinfo
from functools import lru_cache

import numpy as np

from trident.dates import find_dates
from trident.index.slots import TURN_MASK
from trident.recall.intent import Intent, Period, period_of
from trident.recall.matching import Matches
from trident.recall.pool import SECONDS_PER_DAY, Array, Pool

Features = dict[str, Array]

RUN_UP = (-2, -1)
SURROUNDINGS = (-4, -3, 1, 2)
FOR_A_LIST = 0.5  # the parts of a list are scattered, and one stretch of talk must not take every place
OPENING_TURNS = 3
CLOSE_ENOUGH = 0.6  # a near synonym earns as much as the word itself
COSINE_OF_FULL_MATCH = 0.5  # stands in for the vector of a passage that has none
TOLD_WITHIN_DAYS = 7
TOLD_BEFOREHAND = 0.5  # people tell of things after them more than before
ONE_OF_SEVERAL_SPEAKERS = 0.3


def features_of(pool: Pool, intent: Intent, matches: Matches) -> Features:
    return _wording(pool, intent, matches) | _circumstances(pool, intent) | _traits(pool, intent)


def _wording(pool: Pool, intent: Intent, matches: Matches) -> Features:
    weights, item_of = matches.weights, pool.item_of
    own = pool.best_of_item(matches.close)
    run_up = pool.best_among(own, RUN_UP)
    surroundings = np.maximum(run_up, pool.best_among(own, SURROUNDINGS))
    covered = own @ weights
    meaning = matches.close @ weights * COSINE_OF_FULL_MATCH
    return {
        "keywords": matches.bm25,
        "words": np.minimum(matches.close, CLOSE_ENOUGH) @ weights,
        "meaning": meaning if matches.cosine is None else np.where(np.isnan(matches.cosine), meaning, matches.cosine),
        "run_up": (run_up @ weights)[item_of],
        "surroundings": (surroundings @ weights)[item_of] * (FOR_A_LIST if intent.wants_list else 1),
        "answers": pool.was_asked * (covered[pool.turn(-1)] - covered).clip(0)[item_of],
    }


def _circumstances(pool: Pool, intent: Intent) -> Features:
    dated = np.zeros(pool.size)
    for start, end in intent.periods:
        days_early = (start.timestamp() - pool.time).clip(0) / SECONDS_PER_DAY
        days_late = (pool.time - end.timestamp()).clip(0) / SECONDS_PER_DAY
        nearness = np.exp(-(days_early + days_late) / TOLD_WITHIN_DAYS)
        dated = np.maximum(dated, nearness * np.where(days_early > 0, TOLD_BEFOREHAND, 1))
    # A memory or a note that names no speaker may hold anybody's words.
    written_down = pool.type != "message"
    speaker = np.zeros(pool.size)
    if intent.speakers:
        speaker += (pool.speaker == intent.speakers[0]) | (written_down & (pool.speaker == ""))
    return {
        "speaker": speaker * (1 if len(intent.speakers) == 1 else ONE_OF_SEVERAL_SPEAKERS),
        "role": (pool.kind == intent.role) | (written_down & bool(intent.role)),
        "date": dated,
        "date_told": _tells_of(pool, intent),
        "tool_output": pool.kind == "tool",
    }


def _tells_of(pool: Pool, intent: Intent) -> Array:
    """Passages that name the query's date, as "yesterday" does on the day after it."""
    told = np.zeros(pool.size)
    for row in np.flatnonzero(pool.traits["tells_time"]) if intent.periods else ():
        zone = intent.periods[0][0].tzinfo or UTC
        for first, last in _periods_in(pool.rows["text"][row].as_py(), pool.time[row], zone):
            for start, end in intent.periods:
                # "Last year" says little about one day of that year.
                overlap = (min(end, last) - max(start, first)) / (last - first)
                told[row] = max(told[row], np.sqrt(max(overlap, 0)))
    return told


@lru_cache(maxsize=2048)
def _periods_in(text: str, said_at: float, zone: tzinfo) -> list[Period]:
    return [period_of(span, zone) for span in find_dates(text, datetime.fromtimestamp(said_at, UTC), zone)]


def _traits(pool: Pool, intent: Intent) -> Features:
    traits = pool.traits
    return {
        "answer_type": sum((traits[trait] for trait in intent.wants), np.zeros(pool.size)).clip(0, 1),
        "asks": traits["asks"],
        "opening": (pool.slot & TURN_MASK) <= OPENING_TURNS,
        "news": pool.new_terms / (pool.terms.lengths + 2),
    }
