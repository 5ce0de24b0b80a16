import json
import subprocess
import sys

import numpy as np
import pytest

from scripts.train_classifier import NOTHING, TRAINING_FOLDER, read_examples
from tests.support.model_server import ModelServer
from trident.signals.builtin import Turn, propose
from trident.signals.builtin.heads import load_heads

ROOT = TRAINING_FOLDER.parents[2]
DEVELOPMENT = TRAINING_FOLDER.with_name("development.jsonl")


def run(module, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def write_cases(path, *cases):
    rows = ({"id": text, "previous": "", "role": "user", "text": text, "kinds": kinds} for text, kinds in cases)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_reads_labels_context_and_sentences_not_to_keep(tmp_path):
    path = tmp_path / "examples.txt"
    path.write_text("[user fact]\nWhere to? >> {Good question.} I live in Oslo.\n")
    read = [(each.statement.sentence, each.statement.previous, each.label) for each in read_examples(path)]
    assert read == [("Good question.", "Where to?", NOTHING), ("I live in Oslo.", "Where to?", "fact")]


def test_refuses_an_unknown_label(tmp_path):
    path = tmp_path / "examples.txt"
    path.write_text("[user fact]\nI live in Oslo.\n[user gossip]\nSo does she.\n")
    with pytest.raises(SystemExit, match="gossip"):
        list(read_examples(path))


def test_the_shipped_weights_hold_their_scores_on_the_development_set():
    cases = [json.loads(line) for line in DEVELOPMENT.read_text(encoding="utf-8").splitlines()]
    kept = np.array([bool(each) for each in propose([Turn(c["role"], c["text"], c["previous"]) for c in cases])])
    wanted = np.array([bool(case["kinds"]) for case in cases])
    assert wanted[kept].mean() >= 0.93
    assert kept[wanted].mean() >= 0.93


def test_the_benchmark_counts_misses_junk_and_wrong_kinds(tmp_path):
    cases = [
        ("I hate olives", ["preference"]),
        ("I work at Acme", ["trade"]),
        ("thanks", ["fact"]),
        ("I love figs", []),
    ]
    printed = run("benchmarks.signals", "cases", write_cases(tmp_path / "cases.jsonl", *cases))
    assert "| all | 4 | 0.667 (2/3) | 0.667 (2/3) | 0.500 (1/2) |" in printed


def test_the_benchmark_counts_missed_and_wrong_replacements(tmp_path):
    path = tmp_path / "changes.txt"
    path.write_text(
        "replaces | I work at Acme. | I now work at Birch.\n"
        "replaces | I work at Acme. | I love figs.\n"
        "stays | I work at Acme. | I now work at Birch.\n"
        "stays | thanks | ok\n"
    )
    printed = run("benchmarks.signals", "changes", path)
    assert "| replaces | 2 | 2 | 0.500 (1/2) |\n| stays | 2 | 1 | 1.000 (1/1) |" in printed


@pytest.mark.slow
def test_the_benchmark_scores_the_model_alone(tmp_path):
    path = write_cases(tmp_path / "cases.jsonl", ("I hate olives", ["preference"]))
    with ModelServer(lambda request: {"statements": []}) as server:
        printed = run("benchmarks.signals", "--model", "openai/mock", "--api-base", server.api_base, "cases", path)
    assert server.requests
    assert "| all | 1 | - | 0.000 (0/1) |" in printed


@pytest.mark.slow
def test_training_reproduces_the_shipped_weights(tmp_path):
    run("scripts.train_classifier", "--output", tmp_path / "weights.npz")
    trained, shipped = load_heads(tmp_path / "weights.npz"), load_heads()
    assert trained.vocabulary == shipped.vocabulary
    # The other head depends on int8 arithmetic, which differs a little between processors.
    np.testing.assert_allclose(trained.words_only, shipped.words_only, atol=0.02)
