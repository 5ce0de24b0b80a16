"""Turns a stage into a Prefect task whose failure neither stops the flow nor shows Prefect any conversation text."""

import time
import traceback
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from prefect import State, Task, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.states import Failed

from trident.errors import TridentError
from trident.home import Home
from trident.runtime.runs import Step, current_run
from trident.stages import Report

P = ParamSpec("P")

INCOMPLETE = "Incomplete"
RETRY_DELAY_SECONDS = 2
HOUR = 3600


class StageError(Exception):
    """Stands in for an exception whose own message may quote what a user said."""


class PassingError(StageError):
    """The system refused something, which a second try may not meet."""


def stage_task(
    label: str, *, timeout_seconds: float | None = None, essential: bool = False
) -> Callable[[Callable[Concatenate[Home, P], Report]], Callable[P, Report]]:
    """The function gets the run's home. If an `essential` one raises, the whole run counts as failed."""

    def decorate(stage: Callable[Concatenate[Home, P], Report]) -> Callable[P, Report]:
        @wraps(stage)
        def attempt(*arguments: P.args, **options: P.kwargs) -> Report:
            run, started = current_run.get(), time.monotonic()
            step = Step(label, Report(), essential=essential)

            def work() -> State[Any] | None:
                step.report = _guarded(lambda: stage(run.home, *arguments, **options))
                if step.report.problems:
                    return Failed(name=INCOMPLETE, message=" ".join(step.report.problems))
                return None

            task = Task(
                work,
                name=label,
                description=stage.__doc__,
                cache_policy=NO_CACHE,  # the store knows what is done
                timeout_seconds=timeout_seconds,
                retries=1,
                retry_delay_seconds=RETRY_DELAY_SECONDS,
                retry_condition_fn=lambda task, task_run, state: isinstance(state.data, PassingError),
            )
            with run.display.step(label):
                state = task(return_state=True)
            if not state.is_completed() and state.name != INCOMPLETE:
                step.raised = True
                step.report.problems.append(f"{label} failed: {state.result(raise_on_failure=False)}")
            step.seconds = time.monotonic() - started
            run.steps.append(step)
            return step.report

        return attempt

    return decorate


def explain(error: BaseException) -> str:
    """What Prefect and the logs may keep of an exception. Only a terminal is shown the rest."""
    if isinstance(error, TridentError):
        return str(error)
    if isinstance(error, OSError) and error.errno:
        return f"{error.strerror} ({_place(error)})."
    get_run_logger().error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    display = current_run.get().display
    if display.on_terminal:
        display.say("".join(traceback.format_exception(error)))
    return f"{type(error).__name__} in {_place(error)}. Run the command in a terminal to see the whole error."


def _place(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    package = Path(__file__).parent.parent
    frame = next(frame for frame in reversed(frames) if package in Path(frame.filename).parents)
    return f"{Path(frame.filename).relative_to(package)}:{frame.lineno}"


def _guarded(stage: Callable[[], Report]) -> Report:
    try:
        return stage()
    except BaseException as error:
        # A panic in a Rust library is no Exception, and quotes its input. Signals and timeouts are for Prefect.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        failure = (PassingError if isinstance(error, OSError) else StageError)(explain(error))
    raise failure  # outside the handler, so that it does not carry the original as its context
