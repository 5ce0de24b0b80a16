"""The trained weights, and the scores that they give a statement."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from trident.index.embedder import Encoding, Floats, normalise
from trident.settings.kinds import BUILT_IN_KINDS, LOG_KIND

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
KINDS = tuple(kind for kind in BUILT_IN_KINDS if kind != LOG_KIND)


@dataclass(frozen=True)
class Heads:
    """Two linear heads: one on words alone, one on words and meaning.

    Each gives the log-odds that a statement is worth keeping, then a score for each of KINDS.
    """

    vocabulary: dict[str, int]
    words_only: Floats  # a row for each feature, then the bias
    words: Floats
    meaning: Floats

    def rows(self, features: Collection[str]) -> list[int]:
        return sorted(self.vocabulary[feature] for feature in features if feature in self.vocabulary)

    def score_words(self, features: Collection[str]) -> Floats:
        return self._sum(self.words_only, features)

    def score(self, features: Collection[str], meaning: Floats) -> Floats:
        return self._sum(self.words, features) + meaning @ self.meaning

    def _sum(self, weights: Floats, features: Collection[str]) -> Floats:
        return np.asarray(weights[self.rows(features)].sum(axis=0) * feature_value(features) + weights[-1])

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            vocabulary=np.frombuffer("\n".join(self.vocabulary).encode(), dtype=np.uint8),
            words_only=self.words_only.astype(np.float16),
            words=self.words.astype(np.float16),
            meaning=self.meaning.astype(np.float16),
        )


@cache
def load_heads(path: Path = WEIGHTS_FILE) -> Heads:
    with np.load(path) as saved:
        features = saved["vocabulary"].tobytes().decode().split("\n")
        weights = (saved[name].astype(np.float32) for name in ("words_only", "words", "meaning"))
        return Heads({feature: row for row, feature in enumerate(features)}, *weights)


def feature_value(features: Collection[str]) -> float:
    """Keeps a long sentence from outscoring a short one by its length alone."""
    return float(len(features) ** -0.5)


def meaning_of(encoding: Encoding) -> Floats:
    """The sentence's vector says what it is about; its first and last tokens say more of its mood and tense."""
    tokens = encoding.token_vectors if len(encoding.token_vectors) else encoding.vector[None]
    return np.concatenate([encoding.vector, normalise(tokens[0]) / 2, normalise(tokens[-1]) / 2])
