"""How well each passage matches each word of the query, by keyword and by meaning."""

from dataclasses import dataclass

import numpy as np

from trident.index.embedder import DIMENSIONS, Encoding, Floats
from trident.recall.corpus import Statistics
from trident.recall.intent import Intent, Word
from trident.recall.pool import Array, Pool

BM25_K1 = 1.2
BM25_B = 0.4
MAX_WORDS = 24
STOP_WORD_WEIGHT = 0.8
# The agreement of two tokens' bits, where they are unrelated and where they are the same word.
UNRELATED, SAME_WORD = 0.2, 0.8


@dataclass(frozen=True)
class Matches:
    weights: Floats  # by word; they sum to 1
    rarity: Floats  # by word
    is_name: Array  # by word: a proper name or an identifier
    exact: Floats  # by passage and word, 0 to 1
    close: Floats  # the same, with credit for words of like meaning
    bm25: Floats  # by passage, as a share of what the query could reach
    cosine: Floats | None  # by passage; NaN where it has no vector


def match(pool: Pool, statistics: Statistics, intent: Intent, encoding: Encoding | None) -> Matches:
    terms = list(dict.fromkeys([*intent.keywords, *(term for word in intent.words for term in word.terms)]))
    counts = pool.terms.counts(terms)
    rarity = np.array(list(map(statistics.rarity, terms, (counts > 0).sum(axis=0))), dtype=np.float32)
    rarity_of = dict(zip(terms, rarity.tolist(), strict=True))

    def word_rarity(word: Word) -> float:
        return max((rarity_of[term] for term in word.terms), default=0.0)

    words = sorted(intent.words, key=word_rarity, reverse=True)[:MAX_WORDS]
    parts = np.array([[rarity_of[term] * (term in word.terms) for word in words] for term in terms], dtype=np.float32)
    parts = parts.reshape(len(terms), len(words))
    exact = (counts > 0) @ (parts / np.maximum(parts.sum(axis=0), 1e-9))
    word_rarities = np.array([word_rarity(word) for word in words], dtype=np.float32)
    weights = np.sqrt(word_rarities) + STOP_WORD_WEIGHT

    length = 1 - BM25_B + BM25_B * pool.terms.lengths / max(statistics.mean_length, 1)
    saturated = counts / (counts + BM25_K1 * length[:, None].astype(np.float32))
    return Matches(
        weights=weights / max(weights.sum(), 1e-9),
        rarity=word_rarities,
        is_name=np.array([word.is_name for word in words], dtype=bool),
        exact=exact,
        close=_close(pool, words, exact, encoding) if encoding else exact,
        bm25=saturated @ rarity / max(rarity.sum(), 1e-9),
        cosine=np.where(pool.has_vector, pool.vectors @ encoding.vector, np.nan) if encoding else None,
    )


def _close(pool: Pool, words: list[Word], exact: Floats, encoding: Encoding) -> Floats:
    """Late interaction: each token of the query takes its best match among a passage's tokens."""
    bits, counts = pool.tokens
    if not bits.size:
        return exact
    rows = np.flatnonzero(counts)
    starts = (np.cumsum(counts) - counts)[rows]
    token_starts = np.array(encoding.token_starts)
    close = exact.copy()
    for column, word in enumerate(words):
        vectors = encoding.token_vectors[(token_starts >= word.start) & (token_starts < word.end)]
        if len(vectors) and not word.literal:
            close[rows, column] = (_agreement(bits, starts, vectors.mean(axis=0)) - UNRELATED) / (SAME_WORD - UNRELATED)
    return close


def _agreement(bits: Array, starts: Array, vector: Floats) -> Array:
    """Compares signs where the query's vector is strongest, which is close to the cosine and far cheaper."""
    strong = np.zeros(DIMENSIONS, dtype=bool)
    strong[np.argsort(np.abs(vector))[DIMENSIONS // 2 :]] = True
    signs, mask = (np.packbits(flags).view(np.uint64) for flags in (vector > 0, strong))
    differing = np.zeros(bits.shape[1], dtype=np.uint8)
    for row, sign, kept in zip(bits, signs, mask, strict=True):
        differing += np.bitwise_count((row ^ sign) & kept)
    return np.asarray(1 - np.minimum.reduceat(differing, starts) / (DIMENSIONS / 4))
