"""What all flows have in common: one at a time, no pile-up, an honest final state, and a summary."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from typing import Any, ParamSpec

from prefect import Flow, State, get_run_logger
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.exceptions import CancelledRun, FailedRun
from prefect.states import Cancelled, Completed, Failed

from trident.errors import TridentError
from trident.home import FLOWS_LOCK, Home
from trident.runtime import ledger
from trident.runtime.backlog import layer_has_work
from trident.runtime.deployments import CATCH_UP_TAG, flow_name
from trident.runtime.locks import patiently
from trident.runtime.runs import Run, Step, current_run, failed, running, total
from trident.stages import Report
from trident.tasks.artifacts import publish_summary
from trident.tasks.attempts import INCOMPLETE, explain
from trident.tasks.history import close_killed_runs, watched
from trident.tasks.upkeep import finish_erasure, report_failure

P = ParamSpec("P")


def _is_no_echo_of_the_state(record: logging.LogRecord) -> bool:
    """A worker's process raises the final state that a flow returned, and logs that as an unexpected exception."""
    return not (record.exc_info and isinstance(record.exc_info[1], FailedRun | CancelledRun))


logging.getLogger("prefect.flow_runs").addFilter(_is_no_echo_of_the_state)


def trident_flow(steps: Callable[P, None]) -> Flow[P, State[Any]]:
    """Make a flow of a function that lists its steps. Its docstring describes it and its parameters in the UI."""
    name = _name(steps)

    @wraps(steps)
    def conduct(*arguments: P.args, **options: P.kwargs) -> State[Any]:
        context = FlowRunContext.get()
        assert context and context.flow_run
        flow_run = context.flow_run
        # A command brings its own run. A worker's process has none yet.
        run = current_run.get(None) or Run(Home.open())
        with running(run), watched(run.home, flow_run.id, job="" if run.under_way else name):
            if run.under_way:
                return _follow(run, name, lambda: steps(*arguments, **options))
            return _lead(run, name, flow_run, lambda: steps(*arguments, **options))

    description = (steps.__doc__ or "").partition("Args:")[0]
    return Flow(conduct, name=flow_name(name), description=" ".join(description.split()))


def chain(flow: Flow[..., State[Any]], **parameters: Any) -> bool:
    """Run a subflow, and say whether it did all its work. If not, the run goes on, and ends as incomplete."""
    run = current_run.get()
    known, state = len(run.steps), flow(**parameters, return_state=True)
    if not state.is_completed() and not total(run.steps[known:]).problems:  # it was cancelled, or never began
        run.steps.append(Step(flow.name, Report(problems=[f"{flow.name} ended as {state.name}."]), raised=True))
    return state.is_completed()


def when_needed(layer: Flow[..., State[Any]], **parameters: Any) -> bool:
    """Chain a layer's flow if it has work waiting."""
    return not layer_has_work(current_run.get().home, _name(layer.fn), **parameters) or chain(layer, **parameters)


def _name(steps: Callable[..., object]) -> str:
    return steps.__name__.replace("_", "-")


def _lead(run: Run, name: str, flow_run: FlowRun, steps: Callable[[], None]) -> State[Any]:
    close_killed_runs(run.home, flow_run.id)
    with _turn(run.home, name, flow_run) as wanted:
        if not wanted:
            return Cancelled(name="Skipped", message="Another run of this job has taken its place.")
        run.under_way = True
        if layer_has_work(run.home, "erasure"):
            finish_erasure()
        _follow(run, name, steps)
        state = _outcome(run.steps)
        if run.steps:
            publish_summary(name, run.steps)
        if state.is_completed():
            ledger.note_success(run.home, name)
        else:
            report_failure(run.home, name, state.message or "")
        return state


def _follow(run: Run, name: str, steps: Callable[[], None]) -> State[Any]:
    first = len(run.steps)
    ledger.note_start(run.home, name)
    try:
        steps()
    except Exception as error:
        run.steps.append(Step(name, Report(problems=[explain(error)]), raised=True, essential=True))
    return _outcome(run.steps[first:])


@contextmanager
def _turn(home: Home, name: str, flow_run: FlowRun) -> Iterator[bool]:
    """Wait for other flows. A scheduled run is not wanted if its twin is waiting, or has started since it was due."""
    scheduled = (flow_run.auto_scheduled or CATCH_UP_TAG in flow_run.tags) and flow_run.run_count <= 1
    with ExitStack() as held:
        if scheduled and not _enter_queue(held, home, name):
            yield False
            return
        held.enter_context(
            patiently(home, FLOWS_LOCK, lambda: get_run_logger().info("Waiting for another run to end."))
        )
        yield not (scheduled and ledger.started_since(home, name, flow_run.expected_start_time or home.now()))


def _enter_queue(held: ExitStack, home: Home, name: str) -> bool:
    with suppress(TridentError):
        held.enter_context(home.lock(f"scheduled-{name}", 0))
        return True
    return False


def _outcome(steps: list[Step]) -> State[Any]:
    problems = total(steps).problems
    if problems:
        return Failed(name="Failed" if failed(steps) else INCOMPLETE, message=" ".join(problems))
    return Completed(message=None if steps else "Nothing to do.")
