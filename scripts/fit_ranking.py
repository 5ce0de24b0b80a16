"""Refit the weights of the ranking and of the relevance gate, on the tuning questions alone.

python -m scripts.fit_ranking locomo10.json large-session.jsonl
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import get_args

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logsumexp, softmax

from benchmarks.recall.quality_sets import UNSCORED, History, Question, agent_chat, locomo, stored, unrelated_prompts
from trident.audience import Caller
from trident.home import Home
from trident.index.reading import read_index
from trident.recall.evidence import Evidence, Profile, find_evidence
from trident.recall.features import Features, features_of
from trident.recall.gate import JUDGED, has_content, signs_of_topic
from trident.recall.pool import Array
from trident.recall.query import Query
from trident.recall.ranking import WEIGHTS_FILE, best_rows

CANDIDATES = 100
FOLDS = 5
CHAT_WEIGHT = 2.5  # LoCoMo has eight times as many questions, and is less like real use
LOGITS_PER_SCORE = 25  # brings the best matches close to a score of 1
# Other features can stand in for these on English questions, but not on identifiers or other languages.
FLOORS = {"keywords": 2.5, "meaning": 2.0}
RANK_PENALTY = 0.02
GATE_PENALTY = 0.0005
UNRELATED_PASSING = 0.04  # of prompts with content; the others never pass


@dataclass
class Example:
    names: list[str]
    features: Array  # by candidate and feature
    recall: Array  # the share of the evidence that each candidate is
    sign_names: list[str]
    signs: Array  # by candidate and sign of the topic
    related: bool
    chat: bool
    fold: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("pi", type=Path)
    parser.add_argument("--cache", type=Path, help="keep the ingested histories here")
    arguments = parser.parse_args()
    examples: dict[Profile, list[Example]] = {profile: [] for profile in get_args(Profile)}
    histories = locomo(arguments.locomo, "tuning") + agent_chat(arguments.pi, "tuning")
    for number, history in enumerate(histories):
        with stored(history, arguments.cache) as memory:
            for profile, example in _examples(memory.home, history, number):
                examples[profile].append(example)
    weights = {profile: _fit(profile, some) for profile, some in examples.items()}
    del weights["vectors"]["gate"]  # each model's similarities have a scale of their own
    WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")


def _examples(home: Home, history: History, number: int) -> Iterator[tuple[Profile, Example]]:
    """A LoCoMo conversation is held out whole. The two chats are dealt out by question."""
    chat = number >= FOLDS
    questions = [question for question in history.questions if question.category != UNSCORED]
    questions += [Question(prompt, frozenset(), "unrelated") for prompt in unrelated_prompts("tuning")]
    for at, question in enumerate(questions):
        evidence = _evidence(home, question.text)
        if question.evidence or has_content(evidence):
            for variant in _in_each_profile(evidence):
                yield variant.profile, _example(variant, question, chat, at % FOLDS if chat else number)


def _evidence(home: Home, text: str) -> Evidence:
    evidence = read_index(home, lambda index: find_evidence(home, index, Caller(), Query(text, scope="messages"), []))
    if evidence is None or evidence.profile != "tokens":
        raise SystemExit("Fitting needs the local embedding model.")
    return evidence


def _in_each_profile(evidence: Evidence) -> Iterator[Evidence]:
    yield evidence
    pool, intent = evidence.pool, evidence.intent
    vectors = replace(evidence.matches, close=evidence.matches.exact)
    yield replace(evidence, matches=vectors, features=features_of(pool, intent, vectors), profile="vectors")
    keywords = replace(vectors, cosine=None)
    yield replace(evidence, matches=keywords, features=features_of(pool, intent, keywords), profile="keywords")


def _example(evidence: Evidence, question: Question, chat: bool, fold: int) -> Example:
    """Candidates are chosen by a plain sum, so that a fit does not depend on the one before it."""
    features, signs, pool = evidence.features, signs_of_topic(evidence), evidence.pool
    rough = sum(features[name] for name in ("keywords", "words", "meaning", "run_up"))
    rough = rough + (features["speaker"] + features["date"]) / 2
    rows = best_rows(pool, rough, np.ones(pool.size, dtype=bool), CANDIDATES)
    items = map(pool.fields, rows)
    found = [len(question.answered_by(item["sources"], datetime.fromisoformat(item["time"]))) for item in items]
    recall = np.array(found) / max(len(question.evidence), 1)
    related = bool(question.evidence)
    return Example(
        list(features), _matrix(features, rows), recall, list(signs), _matrix(signs, rows), related, chat, fold
    )


def _matrix(features: Features, rows: list[int]) -> Array:
    return np.array([values[rows] for values in features.values()], dtype=float).T


def _fit(profile: Profile, examples: list[Example]) -> dict[str, dict[str, float]]:
    questions = [example for example in examples if example.related]
    held_out = {fold: _fit_rank([each for each in questions if each.fold != fold]) for fold in range(FOLDS)}
    for name, chat in (("LoCoMo", False), ("agent chat", True)):
        recall = [each.recall[_best(each, held_out[each.fold])].sum() for each in questions if each.chat == chat]
        print(f"{profile}: cross-validated recall@10 on {name}: {np.mean(recall):.3f}")
    rank = _fit_rank(questions)
    return {
        "rank": _named(examples[0].names, rank / LOGITS_PER_SCORE),
        "gate": _named(examples[0].sign_names, _fit_gate(examples, rank)),
    }


def _best(example: Example, weights: Array) -> Array:
    return np.argsort(-example.features @ weights)[:JUDGED]


def _fit_rank(examples: list[Example]) -> Array:
    """A softmax over each question's candidates, whose mass should fall on the evidence."""
    features = np.array([example.features for example in examples])
    targets = np.array([example.recall * (CHAT_WEIGHT if example.chat else 1) for example in examples])

    def loss(weights: Array) -> tuple[float, Array]:
        logs = log_softmax(features @ weights, axis=1)
        errors = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
        gradient = np.tensordot(errors, features, 2) + 2 * RANK_PENALTY * weights
        return -(targets * logs).sum() + RANK_PENALTY * weights @ weights, gradient

    bounds = [(FLOORS.get(name), None) for name in examples[0].names]
    return np.asarray(minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x)


def _fit_gate(examples: list[Example], rank: Array) -> Array:
    """A logistic regression on the best of each prompt's top passages. No sign of the topic may count against it."""
    signs = np.array([example.signs[_best(example, rank)] for example in examples])
    related = np.array([example.related for example in examples])
    chat = np.array([example.chat for example in examples])
    shares = np.where(related, np.where(chat, 1 / (related & chat).sum(), 1 / (related & ~chat).sum()), 0)
    shares += 2 * ~related / (~related).sum()

    def loss(weights: Array) -> tuple[float, Array]:
        logits = signs @ weights
        best = logsumexp(4 * logits, axis=1) / 4
        errors = (shares * (expit(best) - related))[:, None] * softmax(4 * logits, axis=1)
        penalised = np.append(weights[:-1], 0) * GATE_PENALTY
        value = shares @ np.logaddexp(0, np.where(related, -best, best)) + penalised @ weights
        return value, np.tensordot(errors, signs, 2) + 2 * penalised

    bounds = [(0, None)] * (signs.shape[2] - 1) + [(None, None)]
    weights = minimize(loss, np.zeros(signs.shape[2]), jac=True, method="L-BFGS-B", bounds=bounds).x
    weights[-1] -= np.quantile((signs @ weights).max(axis=1)[~related], 1 - UNRELATED_PASSING)  # the bias
    stopped = (signs @ weights).max(axis=1) <= 0
    print(f"  the gate stops {stopped[related & ~chat].mean():.3f} and {stopped[related & chat].mean():.3f} of them")
    return np.asarray(weights)


def _named(names: list[str], weights: Array) -> dict[str, float]:
    return dict(zip(names, weights.round(4).tolist(), strict=True))


if __name__ == "__main__":
    main()
