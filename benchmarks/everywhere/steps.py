"""What every interface is asked to do, and how one row is timed."""

import math
import sys
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import httpx

from benchmarks import corpus
from benchmarks.timing import milliseconds, run_trident
from trident import Memory, TridentError
from trident.home import Home
from trident.operations.registry import OPERATIONS

ROUNDS = 7
BY_COMMAND = {operation.command: operation for operation in OPERATIONS.values()}

Row = tuple[str, float]  # a name, and milliseconds
Timed = Iterator[Row]
Steps = dict[str, dict[str, Any]]  # arguments by command


def operation_steps(question: str, number: int, memory: str) -> Steps:
    """Arguments for every operation, in an order that leaves each something to do. `memory` is an id."""
    texts = (corpus.statement_at(3 * number + at) for at in range(3))
    return {
        "search": {"query": question},
        "recall": {"prompt": question},
        "list": {},
        "get": {"id_or_path": memory},
        "explain": {"id": memory},
        "expand": {"ids": [memory]},
        "graph": {"entity": "Owner"},
        "stats": {},
        "remember": {"text": next(texts)},
        "log": {"text": next(texts)},
        **{command: {"id": memory} for command in ("pin", "unpin", "forget", "restore", "confirm", "done")},
        "share": {"id": memory, "with_agent": "second"},
        "edit": {"id": memory, "text": next(texts)},
        "context set": {"text": question},
        "context clear": {},
    }


def rounds_of(home: Home, questions: list[str], first: int, count: int) -> list[Steps]:
    """Each round has a question and a memory of its own."""
    memories = Memory(home).list(limit=count, tier=["cold"], kind=["fact"], sort="oldest")
    rounds = [operation_steps(questions[at], at, memory.id) for at, memory in enumerate(memories, first)]
    if missing := BY_COMMAND.keys() - rounds[0].keys():
        raise SystemExit(f"Give these operations their arguments in {__file__}: {sorted(missing)}")
    return rounds


def warm(call: Callable[[Any], object], inputs: Any) -> float:
    return attempt(lambda: median(milliseconds(call, inputs)[1:]))


def command(home: Home, name: str, *values: str, variables: dict[str, str] | None = None) -> Row:
    return f"trident {name}", attempt(lambda: run_trident(home, *name.split(), *values, variables=variables).total_ms)


def attempt(timed: Callable[[], float]) -> float:
    """One failure must not lose the rest of a long run."""
    try:
        return timed()
    except (RuntimeError, TridentError, httpx.HTTPError) as error:
        print(error, file=sys.stderr)
        return math.nan
