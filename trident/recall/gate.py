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
# A memory is one short sentence, so its words match by chance more often than a message's, and its cosine says more.
MEMORY_HANDICAP = 1.0
NEAR_MEMORY = 0.40  # a cosine of the local model, in a small store
NEAR_PERSONAL_MEMORY = 0.32
NEARER_AS_IT_GROWS = 0.02  # by the logarithm of the rows
NEAR_MEMORIES = 6
WITHIN_OF_NEAREST = 0.15


def relevant(evidence: Evidence, scores: Array, eligible: Array, min_similarity: float) -> Array:
    """The eligible passages near the best one, or none of them; and the memories that are near in meaning."""
    if not eligible.any() or not has_content(evidence):
        return np.zeros_like(eligible)
    return np.asarray(_near_the_best(evidence, scores, eligible, min_similarity) | _near_memories(evidence, eligible))


def _near_the_best(evidence: Evidence, scores: Array, eligible: Array, min_similarity: float) -> Array:
    judged = best_passages(scores, eligible)
    # Another model's similarities are on a scale of their own, which its user has to give.
    weights = fitted()["tokens" if evidence.profile == "tokens" else "keywords"]["gate"]
    signs = signs_of_topic(evidence)
    # Among fewer passages, a close match is less likely to be chance.
    leniency = SMALL_STORE_LENIENCY * max(-_growth(evidence), 0)
    if evidence.profile == "tokens":
        leniency -= MEMORY_HANDICAP * (evidence.pool.type[judged] == "memory")
    on_topic = sum(weight * signs[name][judged] for name, weight in weights.items()) + leniency > 0
    if evidence.profile == "vectors" and evidence.matches.cosine is not None:
        on_topic |= evidence.matches.cosine[judged] >= min_similarity
    return np.asarray(eligible & np.any(on_topic) & (scores >= scores[judged[0]] - WITHIN_OF_BEST))


def _near_memories(evidence: Evidence, eligible: Array) -> Array:
    """A task seldom has the words of the fact that it needs: "add my usual to the order", "I take my coffee black"."""
    near = np.zeros_like(eligible)
    if evidence.profile == "tokens":
        cosines = np.where(eligible & (evidence.pool.type == "memory"), evidence.features["meaning"], -1)
        enough = NEAR_PERSONAL_MEMORY if evidence.intent.is_personal else NEAR_MEMORY
        if cosines.max() >= enough + NEARER_AS_IT_GROWS * _growth(evidence):
            nearest = np.argsort(-cosines, kind="stable")[:NEAR_MEMORIES]
            near[nearest] = cosines[nearest] >= cosines.max() - WITHIN_OF_NEAREST
    return near


def _growth(evidence: Evidence) -> float:
    return float(np.log(evidence.corpus.statistics.rows / SMALL_STORE_ROWS))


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
