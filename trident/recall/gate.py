"""Says whether anything found is about the query at all. A ranking cannot: something always comes first."""

import numpy as np

from trident.recall.chatter import is_chatter
from trident.recall.evidence import Evidence
from trident.recall.features import RUN_UP, Features
from trident.recall.pool import Array
from trident.recall.ranking import fitted

JUDGED = 10  # the best passages, of which one must be on the topic
LONG_QUERY_WORDS = 5
SMALL_STORE_ROWS = 200  # the smallest history that the weights are fitted on
SMALL_STORE_LENIENCY = 0.3
WITHIN_OF_BEST = 0.24  # of a score


def relevant(evidence: Evidence, scores: Array, eligible: Array, min_similarity: float) -> Array:
    """The eligible passages near the best one, or none of them."""
    if not eligible.any() or not has_content(evidence):
        return np.zeros_like(eligible)
    judged = best_passages(scores, eligible)
    # Another model's similarities are on a scale of their own, which its user has to give.
    weights = fitted()["tokens" if evidence.profile == "tokens" else "keywords"]["gate"]
    signs = signs_of_topic(evidence)
    # Among fewer passages, a close match is less likely to be chance.
    leniency = SMALL_STORE_LENIENCY * max(np.log(SMALL_STORE_ROWS / evidence.searched_rows), 0)
    on_topic = sum(weight * signs[name][judged] for name, weight in weights.items()) + leniency > 0
    if evidence.profile == "vectors" and evidence.matches.cosine is not None:
        on_topic |= evidence.matches.cosine[judged] >= min_similarity
    return np.asarray(eligible & np.any(on_topic) & (scores >= scores[judged[0]] - WITHIN_OF_BEST))


def has_content(evidence: Evidence) -> bool:
    return bool(evidence.intent.keywords) and not is_chatter(evidence.intent.prompt)


def best_passages(scores: Array, eligible: Array) -> Array:
    order = np.argsort(-scores, kind="stable")
    return np.asarray(order[eligible[order]][:JUDGED])


def signs_of_topic(evidence: Evidence) -> Features:
    """Absolute measures: unlike a rank, they do not depend on the other passages."""
    pool, matches = evidence.pool, evidence.matches
    shares = matches.rarity / max(matches.rarity.sum(), 1e-9)
    exact = pool.best_among(pool.best_of_item(matches.exact), RUN_UP)[pool.item_of]
    everywhere = np.ones(pool.size)
    return {
        "meaning": evidence.features["meaning"],
        "words": matches.close @ shares,
        "keywords": exact @ shares,
        "name": (matches.exact * matches.is_name).max(axis=1, initial=0),
        "speaker": everywhere * bool(evidence.intent.speakers),
        "role": everywhere * bool(evidence.intent.role),
        "date": evidence.features["date"] * bool(evidence.intent.role),  # "what did I do yesterday?"
        "query_length": everywhere * np.log1p(min(int(np.count_nonzero(matches.rarity)), LONG_QUERY_WORDS)),
        "bias": everywhere,
    }
