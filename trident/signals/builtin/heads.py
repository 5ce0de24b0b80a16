"""The trained weights, and the scores that they give a statement.

A score is the log-odds that the statement is worth keeping, followed by a figure for each of KINDS.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from trident.index.embedder import Encoding, Floats, normalise
from trident.settings.kinds import BUILT_IN_KINDS, LOG_KIND

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
KINDS = tuple(kind for kind in BUILT_IN_KINDS if kind != LOG_KIND)
ROLES = ("user", "assistant")

_SHARPNESS = 2.0  # how fast an example's vote fades with distance
_BYTE_SCALE = 127


@dataclass(frozen=True)
class Heads:
    """One head is linear in the words. The other adds the votes of training examples of like meaning."""

    vocabulary: dict[str, int]
    words_only: Floats  # a row for each feature, then the bias
    words: Floats
    projection: Floats  # from `meaning_of` to the space of the examples; the last row is the offset
    examples: dict[str, Floats]  # by role
    votes: dict[str, Floats]

    def score_words(self, features: Collection[str]) -> Floats:
        return self._sum(self.words_only, features)

    def score(self, features: Collection[str], role: str, encoding: Encoding) -> Floats:
        point = project(meaning_of(encoding), self.projection)
        return self._sum(self.words, features) + nearness(self.examples[role], point) @ self.votes[role]

    def _sum(self, weights: Floats, features: Collection[str]) -> Floats:
        # Sorted, because the order of a set varies between processes and would change the rounding.
        rows = sorted(row for row in map(self.vocabulary.get, features) if row is not None)
        return np.asarray(weights[rows].sum(axis=0) * feature_value(features) + weights[-1])

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            vocabulary=np.frombuffer("\n".join(self.vocabulary).encode(), dtype=np.uint8),
            words_only=self.words_only.astype(np.float16),
            words=self.words.astype(np.float16),
            projection=self.projection.astype(np.float16),
            examples=np.vstack([self.examples[role] * _BYTE_SCALE for role in ROLES]).round().astype(np.int8),
            votes=np.vstack([self.votes[role] for role in ROLES]).astype(np.float16),
            user_examples=len(self.examples["user"]),
        )


@cache
def load_heads(path: Path = WEIGHTS_FILE) -> Heads:
    with np.load(path) as saved:
        features = saved["vocabulary"].tobytes().decode().split("\n")
        words_only, words, projection, examples, votes = (
            saved[name].astype(np.float32) for name in ("words_only", "words", "projection", "examples", "votes")
        )
        examples, votes = (
            dict(zip(ROLES, np.split(rows, [saved["user_examples"]]), strict=True))
            for rows in (examples / _BYTE_SCALE, votes)
        )
    return Heads({feature: row for row, feature in enumerate(features)}, words_only, words, projection, examples, votes)


def feature_value(features: Collection[str]) -> float:
    """Keeps a long sentence from outscoring a short one by its length alone."""
    return float(len(features) ** -0.5)


def meaning_of(encoding: Encoding) -> Floats:
    """The sentence's vector says what it is about; its first and last tokens say more of its mood and tense."""
    whole = encoding.vector
    tokens = encoding.token_vectors if len(encoding.token_vectors) else whole[None]
    first, opening, last = (normalise(part) - whole for part in (tokens[0], tokens[:3].mean(axis=0), tokens[-1]))
    return np.concatenate([whole, 0.7 * first, 0.5 * opening, 0.5 * last])


def project(meanings: Floats, projection: Floats) -> Floats:
    return normalise(meanings @ projection[:-1] + projection[-1])


def nearness(examples: Floats, points: Floats) -> Floats:
    return np.asarray(np.exp(_SHARPNESS * (examples @ points.T - 1)), dtype=np.float32)
