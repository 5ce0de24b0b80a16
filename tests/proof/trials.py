"""Disturbs jobs, runs them again, and compares the result with that of an undisturbed run.

    python -m tests.proof.trials FOLDER kill --faults 200

Each run is forked from this process, which imports the libraries and opens nothing.
A full disk needs a FOLDER on a small file system of its own.
"""

import argparse
import gc
import json
import logging
import os
import pickle
import random
import shutil
import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from importlib import import_module
from itertools import count, cycle, pairwise
from pathlib import Path

from tests.proof import jobs
from tests.proof.faults import FAULTS, MODEL_TIMEOUT_SECONDS, ballast, on_each_step, sound_model
from tests.proof.state import state_of
from tests.support.model_server import ModelServer
from trident.errors import TridentError
from trident.home import Home
from trident.snapshots.restore import restore

LIBRARIES = ("lancedb", "onnxruntime", "tokenizers", "huggingface_hub.constants", "trident.schemas.index")
SMALL_DISK_BYTES = 1 << 30
KILLS_IN_A_ROW = 3
JOBS_FOR = {"damaged-index": ["sync", "rebuild", "restore"], "damaged-database": ["sync"], "model": ["backfill"]}
IGNORED = {  # by job or fault
    "writes": ("audit-log.md",),  # a change that was stored but not acknowledged is sent, and logged, again
    "damaged-database": ("audit-log.md",),  # the journal holds the writes, and not their lines in the log
    "model": ("ingested_at", "tier_since", "audit-log.md"),  # its rests are waited out, so its rows get later times
}


class Killed(Exception):
    pass


def forked(function, *arguments):
    """Return what the function returns in a process of its own."""
    reader, writer = os.pipe()
    sys.stdout.flush()
    if not (child := os.fork()):
        os.setpgrp()
        try:
            outcome = function(*arguments)
        except BaseException:
            outcome = AssertionError(traceback.format_exc())
        with os.fdopen(writer, "wb") as pipe:
            pickle.dump(outcome, pipe)
        sys.stdout.flush()
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        sent = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGKILL:
        raise Killed
    assert status == 0, f"The process ended with status {status}."
    if isinstance(outcome := pickle.loads(sent), AssertionError):
        raise outcome
    return outcome


class Bench:
    """One job under one kind of fault. Every run is in the same folder, since the store holds paths."""

    def __init__(self, folder, name, fault):
        self.name, self.job, self.fault = name, jobs.JOBS[name], fault
        self.live, self.saved = folder / "live", folder / name
        self.ignored = IGNORED.get(name, ()) + IGNORED.get(fault, ())
        self.reset(folder / "usual")
        forked(lambda: self.job.prepare(open_home(self.live, 7)))
        self.live.rename(self.saved)
        self.reset(self.saved)
        self.gaps, self.expected = forked(self.run_undisturbed)

    def reset(self, source):
        shutil.rmtree(self.live, ignore_errors=True)
        shutil.copytree(source, self.live)

    def start(self, stack, days=0):
        model = None
        if self.job.with_model:
            model = stack.enter_context(ModelServer(sound_model))
            timeout = MODEL_TIMEOUT_SECONDS if self.fault == "model" and not days else 120
            chosen = {"MODEL": "openai/scripted", "API_BASE": model.api_base, "TIMEOUT_SECONDS": str(timeout)}
            os.environ.update(
                {f"TRIDENT_LLM__{name}": value for name, value in chosen.items()}, TRIDENT_LLM__RETRIES="1"
            )
        return open_home(self.live, self.job.days_later + days), model

    def run_undisturbed(self):
        times = []
        on_each_step(lambda: times.append(time.monotonic()))
        state = self.run_to_the_end(lambda: times.append(None))
        return [later - earlier for earlier, later in pairwise(times[: times.index(None)])], state

    def run_to_the_end(self, when_done=lambda: None, damaged=False):
        with ExitStack() as stack:
            home, _ = self.start(stack, days=self.fault == "model")
            if damaged:
                restore(home, keep_later_writes=True)
            problems = self.job.run(home).problems
            when_done()
            assert not problems, problems
            return state_of(home, self.ignored)

    def run_disturbed(self, seed):
        """Returns what the job said was wrong. Any error but one that names its cause fails the trial."""
        with ExitStack() as stack:
            home, model = self.start(stack)
            FAULTS[self.fault](home, random.Random(seed), self.gaps, model)
            try:
                said = self.job.run(home).problems
            except (TridentError, OSError) as error:
                said = [str(error)]
        if self.fault == "full-disk":
            assert all("full" in line or "No space left" in line for line in said), said
        return said

    def trial(self, seed, most):
        """Returns how many faults struck, and what went wrong. A kill may also strike the rerun."""
        self.reset(self.saved)
        struck, said = 0, []
        try:
            for attempt in range(min(most, KILLS_IN_A_ROW) if self.fault == "kill" else 1):
                try:
                    said = forked(self.run_disturbed, f"{seed} {self.name} {attempt}")
                except Killed:
                    struck += 1
                else:
                    struck += self.fault != "kill" and (bool(said) or self.fault != "full-disk")
                    break
                finally:
                    ballast(self.live).unlink(missing_ok=True)
            damaged = self.fault == "damaged-database" and bool(said)
            assert not damaged or "snapshot restore" in " ".join(said), said
            found = forked(lambda: self.run_to_the_end(damaged=damaged))
        except AssertionError as error:
            return max(struck, 1), [str(error)]
        missing, extra = Counter(self.expected) - Counter(found), Counter(found) - Counter(self.expected)
        return struck, [f"- {line}" for line in missing] + [f"+ {line}" for line in extra]


def open_home(folder, days):
    return Home.open(folder / "home", lambda: jobs.START + timedelta(days=days, hours=3))


def run_trials(folder, fault, names, wanted, first_seed):
    forked(lambda: jobs.make_usual_home(open_home(folder / "live", 1)))
    (folder / "live").rename(folder / "usual")
    benches, struck, failed = {}, Counter(), []
    for seed, name in zip(count(first_seed), cycle(names)):
        if struck.total() >= wanted:
            break
        benches[name] = benches.get(name) or Bench(folder, name, fault)
        hits, wrong = benches[name].trial(seed, wanted - struck.total())
        struck[name] += hits
        failed += [f"--jobs {name} --seed {seed}"] if wrong else []
        print(
            f"{name}, seed {seed}: {hits} struck, {'FAILED' if wrong else 'same state'}",
            *wrong[:20],
            sep="\n    ",
            flush=True,
        )
    print(json.dumps({"fault": fault, "struck": struck.total(), "by_job": struck, "failed": failed}))
    return not failed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="an empty folder to work in")
    parser.add_argument("fault", choices=FAULTS)
    parser.add_argument("--faults", type=int, default=10, help="how many must strike")
    parser.add_argument("--jobs", nargs="+", choices=jobs.JOBS)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    if any(given.folder.iterdir()):
        parser.error("the folder is not empty")
    if given.fault == "full-disk" and shutil.disk_usage(given.folder).total > SMALL_DISK_BYTES:
        parser.error("this fills the disk, so give a folder on a file system of at most 1 GiB")
    names = given.jobs or JOBS_FOR.get(given.fault, list(jobs.JOBS))
    warnings.filterwarnings("ignore", message=".*fork")  # LanceDB's warning is about connections, and none is open
    for library in LIBRARIES + (("litellm",) if any(jobs.JOBS[name].with_model for name in names) else ()):
        import_module(library)
    logging.getLogger("trident").setLevel(logging.ERROR)
    gc.freeze()
    sys.exit(not run_trials(given.folder.resolve(), given.fault, names, given.faults, given.seed))


if __name__ == "__main__":
    main()
