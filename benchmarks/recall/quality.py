"""Measure how much of the evidence search finds, through the public API with default settings.

python -m benchmarks.recall.quality --locomo locomo10.json --pi large-session.jsonl
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean
from typing import Protocol, get_args

from benchmarks.recall.quality_baseline import WeightedSum
from benchmarks.recall.quality_sets import (
    UNSCORED,
    History,
    Question,
    Split,
    agent_chat,
    locomo,
    stored,
    unrelated_prompts,
)
from trident import Memory
from trident.recall import corpus
from trident.recall.search import Query, search

DEPTHS = (5, 10, 20)

Figures = dict[str, dict[str, float]]  # by group of questions, then by measure


class Found(Protocol):
    @property
    def sources(self) -> Sequence[str]: ...
    @property
    def time(self) -> datetime: ...


def recall_of(question: Question, found: Sequence[Found]) -> float:
    answered = {each for hit in found for each in question.answered_by(hit.sources, hit.time)}
    return len(answered) / len(question.evidence)


def measure(histories: list[History], split: Split, cache: Path | None = None, compare: bool = True) -> Figures:
    """Mean recall overall, by history and by category. `compare` adds the gate and the weighted sum."""
    samples: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for history in histories:
        with stored(history, cache) as memory:
            baseline = WeightedSum(memory.home) if compare else None
            for question in history.questions:
                groups = [question.category] + (["all", history.name] if question.category != UNSCORED else [])
                for name, value in _measure_one(memory, question, baseline).items():
                    for group in groups:
                        samples[group][name].append(value)
            for prompt in unrelated_prompts(split) if compare else ():
                passed = bool(memory.recall(prompt).items)
                for group in ("all", history.name):
                    samples[group]["unrelated recalled"].append(passed)
    figures = {
        group: {"questions": len(values["@10"])} | {name: round(fmean(each), 3) for name, each in values.items()}
        for group, values in samples.items()
    }
    return _with_best_baseline(figures) if compare else figures


def _measure_one(memory: Memory, question: Question, baseline: WeightedSum | None) -> dict[str, float]:
    hits = memory.search(question.text, scope="messages", limit=max(DEPTHS))
    values = {f"@{depth}": recall_of(question, hits[:depth]) for depth in DEPTHS}
    if baseline:
        gated = search(memory.home, memory.caller, Query(question.text, scope="messages", relevant_only=True))
        values["@10 gated"] = recall_of(question, [hit.item for hit in gated.hits])
        for share, items in baseline.search(question.text, 10).items():
            values[f"sum {share}"] = recall_of(question, items)
    return values


def _with_best_baseline(figures: Figures) -> Figures:
    """The weighted sum gets the weight that suits these very questions best."""
    best = max((name for name in figures["all"] if name.startswith("sum ")), key=figures["all"].__getitem__)
    return {
        group: {name: value for name, value in values.items() if not name.startswith("sum ")}
        | {"@10 weighted sum": values[best]}
        for group, values in figures.items()
    }


def _table(title: str, figures: Figures) -> str:
    names = list(figures["all"])
    rows = [[title, *names], ["---"] * (len(names) + 1)]
    rows += [[group, *(str(values.get(name, "")) for name in names)] for group, values in sorted(figures.items())]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--locomo", type=Path, help="locomo10.json of snap-research/locomo")
    parser.add_argument("--pi", type=Path, help="large-session.jsonl of badlogic/pi-mono")
    parser.add_argument("--split", choices=get_args(Split), default="reporting")
    parser.add_argument("--cache", type=Path, help="keep the ingested histories here")
    parser.add_argument("--recall-only", action="store_true", help="skip the gate and the weighted sum")
    parser.add_argument("--as-if-large", action="store_true", help="gather candidates, as in a large store")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if not (arguments.locomo or arguments.pi):
        parser.error("give --locomo, --pi or both")
    if arguments.as_if_large:
        corpus.WHOLE_UP_TO_ROWS = 0
    sets = {"LoCoMo": (locomo, arguments.locomo), "Agent chat": (agent_chat, arguments.pi)}
    results = {
        name: measure(load(path, arguments.split), arguments.split, arguments.cache, not arguments.recall_only)
        for name, (load, path) in sets.items()
        if path
    }
    print(json.dumps(results) if arguments.json else "\n".join(_table(*result) for result in results.items()))


if __name__ == "__main__":
    main()
