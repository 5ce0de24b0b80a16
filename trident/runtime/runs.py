"""The state that a flow shares with its subflows and tasks. None of it passes through Prefect."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from trident.home import Home
from trident.runtime.display import Display
from trident.stages import INLINE, Report, Runner


@dataclass
class Step:
    name: str
    report: Report
    seconds: float = 0.0
    raised: bool = False
    essential: bool = False


@dataclass
class Run:
    home: Home
    display: Display = field(default_factory=Display)
    steps: list[Step] = field(default_factory=list)
    cluster: Runner = INLINE
    under_way: bool = False  # any flow that starts from then on is a subflow


current_run: ContextVar[Run] = ContextVar("current_run")


def current_home() -> Home:
    return current_run.get().home


@contextmanager
def running(run: Run) -> Iterator[Run]:
    token = current_run.set(run)
    try:
        yield run
    finally:
        current_run.reset(token)


def total(steps: list[Step]) -> Report:
    report = Report()
    for step in steps:
        report.add(step.report)
    return report


def failed(steps: list[Step]) -> bool:
    """Whether the run failed outright, as against leaving some work undone."""
    raised = [step for step in steps if step.raised]
    return bool(raised) and (len(raised) == len(steps) or any(step.essential for step in raised))
