"""Installs mem0 in an environment of its own, and measures it there."""

import json
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import corpus
from benchmarks.recall.quality import DEPTHS, Figures
from benchmarks.recall.quality_sets import UNSCORED, History
from benchmarks.timing import Ran, run_process

VERSION = "2.2.1"
ENVIRONMENT = corpus.CACHE.parent / "mem0"
PYTHON = ENVIRONMENT / "bin" / "python"
LANGUAGE_MODEL = "en_core_web_sm"


def install() -> None:
    if not PYTHON.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    if not _has("mem0"):
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", f"mem0ai[nlp]=={VERSION}", "fastembed"], check=True)
    if _has(LANGUAGE_MODEL):
        return
    if not shutil.which("micromamba"):
        subprocess.run([PYTHON, "-m", "spacy", "download", LANGUAGE_MODEL], check=True)
        return
    with TemporaryDirectory() as scratch:  # conda-forge has it too, for machines that cannot reach GitHub
        prefix, package = Path(scratch, "model"), f"spacy-model-{LANGUAGE_MODEL}"
        subprocess.run(["micromamba", "create", "-yqp", prefix, "-c", "conda-forge", "--no-deps", package], check=True)
        [site_packages] = ENVIRONMENT.glob("lib/*/site-packages")
        for folder in prefix.glob(f"{LANGUAGE_MODEL}*"):
            shutil.copytree(folder, site_packages / folder.name)


def large_store(locomo: Path, size: int) -> Path:
    """The texts of Trident's corpus of that size. It is built once."""
    folder = corpus.CACHE / f"mem0-{size}"
    if not folder.exists():
        draft, turns = folder.with_suffix(".new"), corpus.turns_of(locomo)
        copies = [(number % len(turns), corpus.tag_of(number)) for number in range(size)]
        run("fill", folder=draft, texts=[_text(turn) for turn in turns[:size]], copies=copies, noise=corpus.NOISE)
        draft.rename(folder)
    return folder


def ingest_and_ask(stored: list[History], asked: list[History], scratch: Path) -> tuple[float, Figures]:
    """Each history goes into a store of its own. Returns the messages a second, and the recall of those asked."""
    stores = [
        {
            "folder": scratch / history.name,
            "turns": [(turn["id"], _text(turn)) for turn in corpus.turns_in(history)],
            "questions": [question.text for question in history.questions if history in asked],
        }
        for history in asked + stored
    ]
    result = result_of("ingest_and_ask", stores=stores, limit=max(DEPTHS))
    samples = defaultdict(list)
    for history, answers in zip(asked, result["answers"], strict=False):
        for question, turns in zip(history.questions, answers, strict=True):
            shares = [len(question.evidence & {*turns[:depth]}) / len(question.evidence) for depth in DEPTHS]
            for group in [question.category] + ["all"] * (question.category != UNSCORED):
                samples[group].append(shares)
    figures = {
        group: {f"@{depth}": fmean(row[at] for row in rows) for at, depth in enumerate(DEPTHS)}
        for group, rows in samples.items()
    }
    return sum(len(corpus.turns_in(history)) for history in asked + stored) / result["seconds"], figures


def result_of(function: str, **arguments: object) -> Any:
    return json.loads(run(function, **arguments).output.splitlines()[-1])


def run(function: str, **arguments: object) -> Ran:
    with TemporaryDirectory() as scratch:
        job = Path(scratch, "job.json")
        job.write_text(json.dumps({"function": function, "arguments": arguments}, default=str))
        script = Path(__file__).with_name("peer_process.py")
        variables = {"MEM0_TELEMETRY": "False", "MEM0_DIR": scratch, "PEER_MODELS": str(ENVIRONMENT / "models")}
        return run_process([PYTHON, "-P", script, job], variables)


def _has(package: str) -> bool:
    return any(ENVIRONMENT.glob(f"lib/*/site-packages/{package}"))


def _text(turn: corpus.Turn) -> str:
    """mem0 has no field for the speaker."""
    return f"{turn['speaker']}: {turn['text']}"
