"""What every stage takes and returns, so that it runs the same with or without Prefect."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

Batch = TypeVar("Batch")
Result = TypeVar("Result")


@dataclass
class Report:
    """What a stage did. It holds no conversation text, because Prefect stores it."""

    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)  # work left undone, so the exit status is 1
    notices: list[str] = field(default_factory=list)
    cost_usd: float = 0.0

    def add(self, other: "Report") -> "Report":
        self.counts.update(other.counts)
        self.problems = list(dict.fromkeys(self.problems + other.problems))
        self.notices = list(dict.fromkeys(self.notices + other.notices))
        self.cost_usd += other.cost_usd
        return self


class Runner:
    """Runs a stage's computations here, in order. Flows pass one that uses Prefect tasks or Dask."""

    def map(self, compute: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
        """`compute` is a module-level function that touches no store, and its batches can be pickled."""
        return map(compute, batches)

    def progress(self, stage: str, done: int, total: int) -> None:
        """Called after each committed batch. Without a display there is nothing to do."""


INLINE = Runner()
