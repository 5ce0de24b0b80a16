"""Train the built-in classifier on data/signals/train: `python -m scripts.train_classifier`."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.decomposition import PCA
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from trident.index.embedder import Floats, local_embedder
from trident.signals.builtin.features import word_features
from trident.signals.builtin.heads import (
    KINDS,
    ROLES,
    WEIGHTS_FILE,
    Heads,
    feature_value,
    meaning_of,
    nearness,
    project,
)
from trident.signals.builtin.lexicon import CUE_MARK
from trident.signals.builtin.statements import Statement, statements_of

TRAINING_FOLDER = Path(__file__).parents[1] / "data" / "signals" / "train"
KINDS_ONLY_FILE = TRAINING_FOLDER.with_name("kinds.txt")
NOTHING = "none"
MIN_OCCURRENCES = 2
DIMENSIONS = 128
RIDGE = 0.3
CUE_EMPHASIS = 2.5
CAUTION = 0.1  # off the log-odds of keeping: one-off instructions in coding conversations crowd the threshold

_SECTION = re.compile(rf"\[(user|assistant) ({'|'.join([*KINDS, NOTHING])})\]")
_NOT_KEPT = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Example:
    statement: Statement
    label: str
    kind_only: bool = False  # it has no say in what is kept


def read_examples(path: Path) -> Iterator[Example]:
    """The format is described in data/signals/README.md."""
    role = label = ""
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if section := _SECTION.fullmatch(line):
            role, label = section.groups()
            continue
        if not role or re.fullmatch(r"\[\w+ \w+\]", line):
            raise SystemExit(f"{path}: expected a section such as [user fact], found {line!r}")
        previous, _, marked = line.replace("\\n", "\n").rpartition(" >> ")
        not_kept = _NOT_KEPT.findall(marked)
        for statement in statements_of(role, _NOT_KEPT.sub(r"\1", marked), previous):
            yield Example(statement, NOTHING if any(statement.sentence in part for part in not_kept) else label)


def with_unrelated_context(examples: Sequence[Example]) -> list[Example]:
    """Most examples name no previous turn. Half of them get any one, or having one would itself be a signal."""
    turns = sorted({example.statement.previous for example in examples} - {""})
    pick = Random(0)
    return [
        replace(example, statement=replace(example.statement, previous=pick.choice(turns)))
        if example.statement.role == "user" and not example.statement.previous and pick.random() < 0.5
        else example
        for example in examples
    ]


def train(examples: Sequence[Example]) -> Heads:
    labels = np.array([example.label for example in examples])
    roles = np.array([example.statement.role for example in examples])
    judged = np.array([not example.kind_only for example in examples])
    vocabulary, words = _word_matrix(examples)
    projection, points = _meaning_space(examples, judged)
    emphasis = np.array([[CUE_EMPHASIS if feature.startswith(CUE_MARK) else 1] for feature in vocabulary])
    words = words.multiply(emphasis.T).tocsr()
    shared_words = (words @ words.T).toarray()
    alone, alone_bias = _fit("words alone", shared_words, labels, judged)
    like_meaning = nearness(points, points) * (roles[:, None] == roles)
    votes, bias = _fit("words and meaning", shared_words + like_meaning, labels, judged)
    return Heads(
        vocabulary,
        words_only=np.vstack([words.T @ alone * emphasis, alone_bias]),
        words=np.vstack([words.T @ votes * emphasis, bias]),
        projection=projection,
        examples={role: points[roles == role] for role in ROLES},
        votes={role: votes[roles == role] for role in ROLES},
    )


def _word_matrix(examples: Sequence[Example]) -> tuple[dict[str, int], sparse.csr_matrix]:
    features = [word_features(example.statement) for example in examples]
    counts = Counter(feature for each in features for feature in each)
    vectoriser = DictVectorizer()
    matrix = vectoriser.fit_transform(
        {feature: feature_value(each) for feature in each if counts[feature] >= MIN_OCCURRENCES} for each in features
    )
    return {feature: column for column, feature in enumerate(vectoriser.feature_names_)}, matrix


def _meaning_space(examples: Sequence[Example], judged: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    embedder = local_embedder()
    meanings = np.array([meaning_of(*embedder.encode([example.statement.in_context])) for example in examples])
    axes = PCA(DIMENSIONS, svd_solver="covariance_eigh").fit(meanings[judged])
    projection = np.vstack([axes.components_.T, -axes.mean_ @ axes.components_.T])
    return projection, project(meanings, projection)


def _fit(name: str, kernel: Floats, labels: NDArray[np.str_], judged: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Kernel ridge regression. Returns each example's votes, and the bias."""
    kept = labels != NOTHING
    keep_votes, keep_left_out = _ridge(kernel[np.ix_(judged, judged)], np.where(kept[judged], 1.0, -1.0)[:, None])
    kind_votes, kind_left_out = _ridge(kernel[np.ix_(kept, kept)], (labels[kept, None] == np.array(KINDS)) * 1.0)
    odds = LogisticRegression().fit(keep_left_out, kept[judged])
    votes, bias = np.zeros((len(labels), 1 + len(KINDS)), np.float32), np.zeros(1 + len(KINDS), np.float32)
    votes[judged, :1], votes[kept, 1:], bias[:1] = keep_votes * odds.coef_, kind_votes, odds.intercept_ - CAUTION
    right_kind = np.mean(np.array(KINDS)[kind_left_out.argmax(axis=1)] == labels[kept])
    right_verdict = odds.score(keep_left_out, kept[judged])
    print(f"{name}, leaving one out: keep or drop {right_verdict:.3f}, kind {right_kind:.3f}")
    return votes, bias


def _ridge(kernel: Floats, targets: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The votes, and what each example would score had it been left out."""
    inverse = linalg.inv(kernel + RIDGE * np.eye(len(kernel)), assume_a="pos")
    votes = inverse @ targets
    return votes, targets - votes / inverse.diagonal()[:, None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS_FILE)
    output = parser.parse_args().output
    examples = [example for path in sorted(TRAINING_FOLDER.glob("*.txt")) for example in read_examples(path)]
    examples += [replace(example, kind_only=True) for example in read_examples(KINDS_ONLY_FILE)]
    heads = train(with_unrelated_context(examples))
    heads.save(output)
    print(f"{len(examples)} sentences, {len(heads.vocabulary)} word features, {output.stat().st_size // 1024} KB")
    print(dict(Counter(example.label for example in examples).most_common()))


if __name__ == "__main__":
    main()
