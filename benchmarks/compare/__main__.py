"""Measure Trident beside mem0, print each target beside its figure, and draw the README's chart.

python -m benchmarks.compare locomo10.json
"""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from benchmarks import corpus
from benchmarks.compare import ours, peer
from benchmarks.compare.chart import draw
from benchmarks.compare.targets import Results, Sizes, tables
from benchmarks.recall.quality import measure
from benchmarks.recall.quality_sets import History, locomo, stored
from benchmarks.timing import compile_trident, run_trident
from trident.home import Home

Result = TypeVar("Result")

RESULTS = corpus.CACHE / "compare.json"
CHART = Path(__file__).parents[2] / "docs" / "images" / "benchmark.png"
COLD_STARTS = 5
SEARCHES = 300
SLOW_SEARCHES = 20  # of mem0's large store, at about a second each


def apart(function: Callable[..., Result], *arguments: object) -> Result:
    """Run it in a new process, so that it has no cache or peak of memory from another measurement."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def keep_to_one_core() -> None:
    """Children inherit this. LanceDB and DuckDB would otherwise use cores that mem0 leaves idle."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    if sys.platform == "linux":
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def measurements(path: Path, sizes: Sizes, scratch: Path) -> Iterator[tuple[str, Any]]:
    tuning, reporting = locomo(path, "tuning"), locomo(path, "reporting")
    yield "ingest on all cores", apart(ours.ingest_rate, tuning + reporting)
    keep_to_one_core()
    rate, recall = peer.ingest_and_ask(tuning, reporting, scratch / "mem0")
    yield "ingest", [apart(ours.ingest_rate, tuning + reporting), rate]
    yield "recall", [apart(measure, reporting, "reporting", None, False), recall]
    yield from one_conversation(tuning[0], scratch)
    yield from large_stores(path, sizes)


def one_conversation(history: History, scratch: Path) -> Iterator[tuple[str, Any]]:
    questions, theirs = [question.text for question in history.questions], scratch / "mem0" / history.name
    with stored(history, scratch) as memory:
        times, _ = apart(ours.time_searches, memory.home.path, questions)
    yield "search", [median(times), peer_median(theirs, questions, ours.WARM_UP)]
    starts = [cold_starts(memory.home, theirs, question) for question in questions[:COLD_STARTS]]
    cold, peer_cold, help_shown = map(median, zip(*starts, strict=True))
    yield "cold search", [cold, peer_cold]
    yield "help", help_shown


def cold_starts(home: Home, theirs: Path, question: str) -> list[float]:
    runs = [
        run_trident(home, "search", question),
        peer.run("search_once", folder=theirs, question=question, limit=ours.LIMIT),
        run_trident(home, "--help"),
    ]
    return [ran.first_output_ms for ran in runs]


def large_stores(path: Path, sizes: Sizes) -> Iterator[tuple[str, Any]]:
    questions = corpus.questions_of(path)[: ours.WARM_UP + SEARCHES]
    medium, _ = apart(ours.time_searches, corpus.folder_of(sizes.medium), questions)
    large, peak = apart(ours.time_searches, corpus.folder_of(sizes.large), questions)
    theirs = peer_median(peer.large_store(path, sizes.medium), questions[ours.WARM_UP - 2 :][: SLOW_SEARCHES + 2], 2)
    yield "medium search", [median(medium), theirs]
    yield "p95", [quantiles(times, n=20)[-1] for times in (large, medium)]
    yield "peak", {"ingesting": corpus.build_peak_mb(sizes.large), "searching": peak}
    yield "server", ours.time_server(sizes.medium, questions[: ours.WARM_UP + SEARCHES // 2])
    yield "bare write", apart(ours.time_bare_write, sizes.medium)
    yield "sync", [ours.time_sync(size) for size in (sizes.large, sizes.small)]


def peer_median(folder: Path, questions: list[str], warm_up: int) -> float:
    times = peer.result_of("time_searches", folder=folder, questions=questions, warm_up=warm_up, limit=ours.LIMIT)
    return float(median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("locomo", type=Path, help="locomo10.json of snap-research/locomo")
    parser.add_argument("--messages", type=int, nargs=3, default=corpus.SIZES, help="the sizes of the three stores")
    parser.add_argument("--chart", type=Path, default=CHART)
    arguments = parser.parse_args()
    sizes = Sizes(*arguments.messages)
    peer.install()
    compile_trident()
    for size in sizes:
        corpus.ensure(arguments.locomo, size)
    peer.large_store(arguments.locomo, sizes.medium)
    results: Results = {"sizes": sizes, "load": []}
    with TemporaryDirectory() as scratch:
        for name, figures in measurements(arguments.locomo, sizes, Path(scratch)):
            print(f"Measured: {name}", file=sys.stderr)
            results[name] = figures
            results["load"].append(os.getloadavg()[0])
            RESULTS.write_text(json.dumps(results, indent=1))
    print(tables(results))
    draw(results, arguments.chart)


if __name__ == "__main__":
    main()
