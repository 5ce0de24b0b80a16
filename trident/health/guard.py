"""Runs an upgrade between a snapshot and a health check, and undoes what it broke.

The command may replace Trident's own code. So all that follows it runs in new processes, and imports nothing here.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError

from trident.errors import TridentError
from trident.health.results import Result, Results
from trident.home import Home
from trident.snapshots.create import create_snapshot
from trident.snapshots.history import find_snapshot
from trident.snapshots.retention import PRE_UPDATE

SERVICES = {"gateway", "memory-server", "prefect", "model", "embedder"}  # an upgrade may be restarting them
RETRY_SECONDS = 3

_RESULTS = TypeAdapter(Results)
_PULL = "It was there before the command. `trident snapshot pull` brings it back from a remote."
_UNUSABLE = Result("trident", "failed", "Trident itself does not run.", "Install it again, and run `trident doctor`.")


@dataclass
class Outcome:
    snapshot: str
    command_status: int = 0
    newly_failed: list[Result] = field(default_factory=list)
    rollback_command_status: int | None = None
    rolled_back: bool = False
    still_failing: list[Result] = field(default_factory=list)


@dataclass
class Guard:
    home: Home
    say: Callable[[str], None]
    wait_seconds: float = 60
    keep_stdout_clean: bool = False

    def run(self, command: Sequence[str]) -> Outcome:
        if not (program := shutil.which(command[0])):
            raise TridentError(f"There is no command {command[0]!r}. For a shell line, write: guard -- sh -c 'LINE'.")
        outcome = Outcome(self._take_snapshot())
        self.say(f"Took snapshot {outcome.snapshot}. Checking health...")
        before = self._failures(outcome.snapshot)
        if _UNUSABLE in before:
            raise TridentError("The health check does not run, so the command was not started. Try `trident doctor`.")
        known = {check.name for check in before}
        if known:
            self.say(f"Already failing, and so not watched: {', '.join(sorted(known))}.")
        self.say("Running the command...")
        outcome.command_status = self._call([program, *command[1:]])
        self.say("Checking health again...")
        outcome.newly_failed = self._new_failures(outcome.snapshot, known)
        if outcome.newly_failed:
            self._undo(outcome, known)
        return outcome

    def _take_snapshot(self) -> str:
        if problems := create_snapshot(self.home, PRE_UPDATE).problems:
            raise TridentError(f"The command was not started. {' '.join(problems)}")
        return find_snapshot(self.home, None).id

    def _undo(self, outcome: Outcome, known: set[str]) -> None:
        """The user's command goes first, so that the code which restores the store is the code that will use it."""
        failures = outcome.newly_failed
        for check in failures:
            self.say(f"Newly failing: {check.name}: {check.detail}")
        if command := self.home.settings.guard.rollback_command:
            self.say("Running your rollback command...")
            outcome.rollback_command_status = self._call(command)
            failures = self._new_failures(outcome.snapshot, known)
        if any(check.of_data for check in (*outcome.newly_failed, *failures)):
            self.say(f"Rolling memory back to snapshot {outcome.snapshot}...")
            rollback = self._python("trident.health.rollback", outcome.snapshot)
            self.say(rollback.stdout.decode(errors="replace").strip())
            outcome.rolled_back = rollback.returncode == 0
            failures = self._new_failures(outcome.snapshot, known)
        outcome.still_failing = failures

    def _new_failures(self, snapshot: str, known: set[str]) -> list[Result]:
        failures = [check for check in self._failures(snapshot) if check.name not in known]
        deadline = time.monotonic() + self.wait_seconds
        while (down := SERVICES.intersection(check.name for check in failures)) and time.monotonic() < deadline:
            self.say(f"Waiting for: {', '.join(sorted(down))}...")
            time.sleep(RETRY_SECONDS)
            recovered = down - {check.name for check in self._failures(snapshot, down)}
            failures = [check for check in failures if check.name not in recovered]
        return failures

    def _failures(self, snapshot: str, only: Collection[str] = ()) -> list[Result]:
        done = self._python("trident", "doctor", "--json", "--snapshot", snapshot, *only)
        try:
            results = _RESULTS.validate_json(done.stdout)
        except ValidationError:
            return [_UNUSABLE]
        # An emptied home looks like a fresh one to the doctor.
        gone = [check for check in results.having("skipped") if check.name in ("store", "trial-restore")]
        return results.having("failed") + [replace(check, status="failed", remedy=_PULL) for check in gone]

    def _python(self, module: str, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
        """With -P, so that a checkout in the working directory does not stand in for what is installed."""
        command = [sys.executable, "-P", "-m", module, *arguments]
        environment = os.environ | {"TRIDENT_HOME": str(self.home.path)}
        try:
            return subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        except OSError as error:  # the upgrade removed this Python
            return subprocess.CompletedProcess(command, 2, str(error).encode())

    def _call(self, command: str | list[str]) -> int:
        """An interrupted upgrade is the likeliest to have done harm, so Ctrl-C ends the command and not the guard."""
        output = sys.stderr if self.keep_stdout_clean else None
        with subprocess.Popen(command, shell=isinstance(command, str), stdout=output) as process:
            while process.returncode is None:
                with suppress(KeyboardInterrupt):
                    process.wait()
        return process.returncode
