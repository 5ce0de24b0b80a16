"""The Python API and the flows, in a process that has already imported them."""

from functools import partial
from typing import Any

from benchmarks import corpus
from benchmarks.compare.ours import NEW_MESSAGES
from benchmarks.everywhere.steps import BY_COMMAND, ROUNDS, Timed, attempt, rounds_of, warm
from benchmarks.timing import milliseconds
from trident import Memory
from trident.home import Home
from trident.runtime.deployments import load_deployments
from trident.runtime.launch import run_flow

STAGES = ("ingest", "classify", "summarise", "render", "embed", "snapshot")


def time_api(home: Home, questions: list[str]) -> Timed:
    memory, rounds = Memory(home), rounds_of(home, questions, ROUNDS + 2, ROUNDS + 1)
    for command in rounds[0]:
        name = command if hasattr(memory, command) else BY_COMMAND[command].name
        yield f"Memory.{name}", warm(partial(_call, memory, name), [steps[command] for steps in rounds])
    transcripts = [corpus.new_transcript(home, number, NEW_MESSAGES) for number in range(200, 201 + ROUNDS)]
    yield f"Memory.ingest, {NEW_MESSAGES} new messages", warm(memory.ingest, transcripts)


def time_flows(home: Home) -> Timed:
    """The stages share 20 new messages."""
    first, second, third = ([str(corpus.new_transcript(home, number, NEW_MESSAGES))] for number in (3, 4, 5))
    run_flow(home, "sync", paths=first)
    given: dict[str, dict[str, Any]] = {name: {} for name in (*STAGES, *load_deployments(home))}
    given |= {"ingest": {"paths": second}, "sync": {"paths": third}}
    del given["rebuild"]  # timed as a command
    for name, parameters in given.items():
        yield f"flow: {name}", _flow(home, name, parameters)


def _call(memory: Memory, name: str, arguments: dict[str, Any]) -> None:
    getattr(memory, name)(**arguments)


def _flow(home: Home, name: str, parameters: dict[str, Any]) -> float:
    return attempt(lambda: milliseconds(lambda flow: run_flow(home, flow, **parameters), [name])[0])
