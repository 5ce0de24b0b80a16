"""Train the built-in classifier on data/signals/train: `python -m scripts.train_classifier`."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from trident.index.embedder import Floats, local_embedder
from trident.signals.builtin.features import word_features
from trident.signals.builtin.heads import KINDS, WEIGHTS_FILE, Heads, feature_value, meaning_of
from trident.signals.builtin.statements import Statement, statements_of

TRAINING_FOLDER = Path(__file__).parents[1] / "data" / "signals" / "train"
NOTHING = "none"
MIN_OCCURRENCES = 2
INVERSE_PENALTY = 20.0
MEANING_SCALE = 0.6

_SECTION = re.compile(rf"\[(user|assistant) ({'|'.join([*KINDS, NOTHING])})\]")
_NOT_KEPT = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Example:
    statement: Statement
    label: str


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


def train(examples: Sequence[Example], meanings: Floats) -> Heads:
    features = [word_features(example.statement) for example in examples]
    counts = Counter(feature for each in features for feature in each)
    common = sorted(feature for feature, count in counts.items() if count >= MIN_OCCURRENCES)
    vocabulary = {feature: column for column, feature in enumerate(common)}
    words = sparse.lil_matrix((len(examples), len(vocabulary)))
    for row, each in enumerate(features):
        words[row, [vocabulary[feature] for feature in each if feature in vocabulary]] = feature_value(each)
    labels = np.array([example.label for example in examples])
    both = _fit(sparse.hstack([meanings * MEANING_SCALE, words]).tocsr(), labels)
    meaning, beside_meaning = np.split(both, [meanings.shape[1]])
    return Heads(vocabulary, _fit(words.tocsr(), labels), beside_meaning, meaning * MEANING_SCALE)


def _fit(inputs: sparse.csr_matrix, labels: np.ndarray) -> Floats:
    """A row for each input and one for the bias; a column for keeping and one for each kind."""
    kept = labels != NOTHING
    keep = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000).fit(inputs, kept)
    kind = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000, class_weight="balanced")
    kind.fit(inputs[kept], [KINDS.index(label) for label in labels[kept]])
    return np.vstack([np.column_stack([head.coef_, head.intercept_]) for head in (keep, kind)]).T.astype(np.float32)


def meanings_of(examples: Sequence[Example]) -> Floats:
    encodings = local_embedder().encode([example.statement.in_context for example in examples])
    return np.array([meaning_of(encoding) for encoding in encodings])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS_FILE)
    output = parser.parse_args().output
    examples = [example for path in sorted(TRAINING_FOLDER.glob("*.txt")) for example in read_examples(path)]
    heads = train(examples, meanings_of(examples))
    heads.save(output)
    print(f"{len(examples)} sentences, {len(heads.vocabulary)} word features, {output.stat().st_size // 1024} KB")
    print(dict(Counter(example.label for example in examples).most_common()))


if __name__ == "__main__":
    main()
