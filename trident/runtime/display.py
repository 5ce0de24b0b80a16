"""What a person sees while a flow runs. All of it goes to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn


class Display:
    """A bar for each step, if standard error is a terminal."""

    def __init__(self) -> None:
        self.on_terminal = sys.stderr.isatty()
        self._bars = Progress(
            SpinnerColumn(finished_text=" "),
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn("{task.completed:,.0f}/{task.total:,.0f}"),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
        )
        self._current: TaskID | None = None

    @contextmanager
    def shown(self) -> Iterator["Display"]:
        if self.on_terminal:
            self._bars.start()
        try:
            yield self
        finally:
            if self.on_terminal:
                self._bars.stop()

    @contextmanager
    def step(self, label: str) -> Iterator[None]:
        self._current = self._bars.add_task(label, total=None)
        try:
            yield
        finally:
            total = self._bars.tasks[self._current].total or 1
            self._bars.update(self._current, total=total, completed=total)

    def advance(self, done: int, total: int) -> None:
        if self._current is not None:
            self._bars.update(self._current, completed=done, total=total)

    def say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)
