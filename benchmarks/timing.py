"""Times calls, commands and requests, for the benchmarks that use Trident from outside."""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple, TypeVar

import httpx

import trident
from trident.home import Home
from trident.runtime.locks import WORKER_LOCK
from trident.runtime.prefect_server import start_lasting_server
from trident.server.address import server_url
from trident.server.tokens import owner_token

Input = TypeVar("Input")

TRIDENT = (sys.executable, "-m", "trident")


class Ran(NamedTuple):
    first_output_ms: float
    total_ms: float
    output: str


def milliseconds(call: Callable[[Input], object], inputs: Iterable[Input]) -> list[float]:
    times = []
    for each in inputs:
        start = time.perf_counter()
        call(each)
        times.append(1000 * (time.perf_counter() - start))
    return times


def compile_trident() -> None:
    """An installed package has its bytecode, and a checkout may not."""
    package = Path(trident.__file__).parent
    for folder in (package, package / "flows", package / "tasks", package / "schemas"):
        compileall.compile_dir(folder, quiet=1)


def run_process(command: Sequence[str | Path], variables: Mapping[str, str] = {}) -> Ran:
    """A command that fails raises, so that no failure is timed as a quick success."""
    with TemporaryFile("w+") as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            command, env={**os.environ, **variables}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        ) as process:
            assert process.stdout
            output = process.stdout.read(1)
            first = time.perf_counter()
            output += process.stdout.read()
        end = time.perf_counter()
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} ended with status {process.returncode}:\n{errors.read()}{output.decode()}")
    return Ran(1000 * (first - start), 1000 * (end - start), output.decode())


def run_trident(home: Home, *arguments: str | Path, variables: dict[str, str] | None = None) -> Ran:
    return run_process([*TRIDENT, *arguments], variables_for(home) | (variables or {}))


@contextmanager
def serving(home: Home) -> Iterator[str]:
    """The URL of the home's server, which is started unless it runs."""
    if url := server_url(home):
        yield url
        return
    command = [*TRIDENT, "serve", "--port", "0"]
    with (
        home.lock(WORKER_LOCK),  # or the server would start the flows that fall due
        subprocess.Popen(command, env=os.environ | variables_for(home), stdout=subprocess.DEVNULL) as server,
    ):
        try:
            while not (url := server_url(home)):
                if server.poll() is not None:
                    raise RuntimeError("The server ended before it was ready.")
                time.sleep(0.05)
            yield url
        finally:
            server.terminate()


@contextmanager
def owner_client(home: Home) -> Iterator[httpx.Client]:
    """Any reply but a success raises."""
    with serving(home) as url:
        headers = {"Authorization": f"Bearer {owner_token(home)}"}
        hooks = {"response": [httpx.Response.raise_for_status]}
        with httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False, event_hooks=hooks) as client:
            yield client


@contextmanager
def prefect_up(home: Home) -> Iterator[None]:
    """The server of `trident up` without its worker, so that no scheduled run gets in the way."""
    with start_lasting_server(home, 0) as server:
        server.wait_until_ready()
        yield


def variables_for(home: Home) -> dict[str, str]:
    """An OpenClaw on this machine must stay out of the figures."""
    nowhere = home.path / "no-openclaw"
    nowhere.mkdir(exist_ok=True)
    return {"TRIDENT_HOME": str(home.path), "OPENCLAW_STATE_DIR": str(nowhere)}
