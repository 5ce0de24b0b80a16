"""Child processes that end with their parent, however it ends.

A child reads a pipe from its parent. When the pipe closes, the child stops its own children, and then itself.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Self

from trident.errors import TridentError
from trident.home import Home
from trident.runtime.endpoint import Endpoint
from trident.runtime.environment import prefect_environment
from trident.runtime.garbage import collecting_rarely

Ready = Callable[[str], None]

GRACE_SECONDS = 5
READY, REFUSED = "ready", "refused"


class Child:
    """Calls `module:function` with the home, a `Ready` callback and the arguments. Its output goes to a log."""

    def __init__(self, home: Home, name: str, target: str, *arguments: str, endpoint: Endpoint | None = None) -> None:
        self.name = name
        self.log = home.logs / f"{name}.log"
        self.started = time.monotonic()
        for folder in (home.logs, home.prefect):
            folder.mkdir(exist_ok=True)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", __name__, target, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=home.prefect,
                env=prefect_environment(home, endpoint),
                start_new_session=True,  # Ctrl-C is for the parent, which stops its children in order
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def wait_until_ready(self) -> str:
        """Returns what the child passed to its callback."""
        assert self.process.stdout
        word, _, text = self.process.stdout.readline().decode().strip().partition(" ")
        if word != READY:
            raise TridentError(text or f"The {self.name} did not start. Its log is {self.log}.")
        return text

    def stop(self) -> None:
        assert self.process.stdin and self.process.stdout
        if self.process.stdin.closed:
            return
        self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(3 * GRACE_SECONDS)
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):  # a killed child could not stop its own
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    import psutil

    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        for process in psutil.wait_procs(descendants, GRACE_SECONDS)[1]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


@collecting_rarely()
def _main(target: str, *arguments: str) -> None:
    # Take both pipes aside, so that nothing else reads, writes or inherits them.
    lifeline, replies = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, args=[lifeline], daemon=True).start()

    def reply(word: str, text: str) -> None:
        with suppress(BrokenPipeError):
            os.write(replies, f"{word} {text}\n".encode())

    module, _, function = target.partition(":")
    try:
        getattr(import_module(module), function)(Home.open(), lambda text: reply(READY, text), *arguments)
    except TridentError as error:
        reply(REFUSED, str(error))
        sys.exit(f"trident: {error}")


if __name__ == "__main__":
    _main(*sys.argv[1:])
