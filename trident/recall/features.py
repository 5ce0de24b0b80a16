"""The evidence that a passage answers a query. docs/search.md explains each feature."""

import numpy as np

from trident.recall.intent import Intent
from trident.recall.matching import Matches
from trident.recall.pool import SECONDS_PER_DAY, Array, Pool

Features = dict[str, Array]

RUN_UP = (-2, -1)
PASSAGE_OF_TALK = (-6, -5, -4, -3, 1, 2, 3, 4)
TOLD_WITHIN_DAYS = 7


def features_of(pool: Pool, intent: Intent, matches: Matches) -> Features:
    return _wording(pool, matches) | _circumstances(pool, intent) | _traits(pool, intent)


def _wording(pool: Pool, matches: Matches) -> Features:
    weights, of = matches.weights, pool.item_of
    words = matches.close @ weights
    own = pool.best_of_item(matches.close)
    run_up = _best_among(pool, own, own, RUN_UP)
    wide = _best_among(pool, own, run_up, PASSAGE_OF_TALK)
    meaning = words * 0.5 if matches.cosine is None else np.where(np.isnan(matches.cosine), words * 0.5, matches.cosine)
    item_words, item_meaning = pool.best_of_item(words), pool.best_of_item(meaning)
    asked = np.append(pool.best_of_item(pool.traits["asks"]), 0)[pool.turn(-1)]
    exact = pool.best_of_item(matches.exact)
    sitting_starts = np.flatnonzero(np.diff(pool.sitting_of, prepend=-1))
    f = {
        "keywords": matches.bm25,
        "keywords_rel": matches.bm25 / (matches.bm25.max() + 1e-6),
        "exact": matches.exact @ weights,
        "words": words,
        "words_sq": np.square(matches.close.clip(0)) @ weights,
        "meaning": meaning,
        "run_up": (run_up @ weights)[of],
        "surroundings": (wide @ weights)[of],
        "near": (_best_among(pool, own, run_up, (1, 2)) @ weights)[of],
        "exact_near": (_best_among(pool, exact, exact, (-2, -1, 1, 2)) @ weights)[of],
        "question_before": (asked * (item_words[pool.turn(-1)] - item_words).clip(0))[of],
        "question_before2": (asked * (item_words[pool.turn(-1)] - 0.3))[of],
        "sitting": (np.maximum.reduceat(own, sitting_starts) @ weights)[pool.sitting_of][of],
        "sitting_best": np.maximum.reduceat(np.maximum(run_up @ weights, 0) + item_meaning, sitting_starts)[
            pool.sitting_of
        ][of],
    }
    for k in (-2, -1, 1, 2):
        f[f"m{k}"] = np.where(pool.turn(k) >= 0, item_meaning[pool.turn(k)], item_meaning)[of]
        f[f"w{k}"] = np.where(pool.turn(k) >= 0, item_words[pool.turn(k)], item_words)[of]
    return f


def _best_among(pool: Pool, own: Array, best: Array, offsets: tuple[int, ...]) -> Array:
    padded = np.vstack([own, np.full(own.shape[1], -np.inf, dtype=own.dtype)])
    for offset in offsets:
        best = np.maximum(best, padded[pool.turn(offset)])
    return best


def _circumstances(pool: Pool, intent: Intent) -> Features:
    on_date, after_date = np.zeros(pool.size), np.zeros(pool.size)
    for start, end in intent.periods:
        days_late = (pool.time - end.timestamp()) / SECONDS_PER_DAY
        on_date = np.maximum(on_date, (pool.time >= start.timestamp()) & (days_late < 0))
        after_date = np.maximum(after_date, (days_late >= 0) * np.exp(-days_late.clip(0) / TOLD_WITHIN_DAYS))
    first_named = pool.speaker == intent.speakers[0] if intent.speakers else np.zeros(pool.size)
    return {
        "speaker": first_named * (1 if len(intent.speakers) == 1 else 0.3),
        "role": pool.kind == intent.role,
        "on_date": on_date,
        "after_date": after_date * (1 - on_date),
        "tool_output": pool.kind == "tool",
    }


def _traits(pool: Pool, intent: Intent) -> Features:
    traits = pool.traits
    starts = np.flatnonzero(np.diff(pool.sitting_of, prepend=-1))
    return {
        "asks": traits["asks"],
        "ends_asking": traits["ends_asking"],
        "personal": traits["personal"],
        "names": traits["names"],
        "tells_time": traits["tells_time"],
        "numbers": traits["numbers"],
        "when": traits["tells_time"] * ("time" in intent.asks),
        "who": traits["names"] * ("name" in intent.asks),
        "howmany": traits["numbers"] * ("number" in intent.asks),
        "length": np.log1p(pool.terms.lengths.clip(0, 60)) / 4,
        "news": np.log1p(pool.new_terms.clip(0, 30)) / 4,
        "news_share": pool.new_terms / (pool.terms.lengths + 2),
        "opening": (pool.slot & 0xFFFFF) <= 4,
    }
