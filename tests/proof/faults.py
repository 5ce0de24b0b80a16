"""Ways to disturb a job. Each is called in the job's own process, just before the job starts."""

import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress

from tests.support.model_server import Raw
from tests.support.signals import reads

MODEL_TIMEOUT_SECONDS = 2
_STEPS = ("fcntl.flock", "os.rename", "os.remove", "subprocess.Popen")
_READINGS = reads(
    {
        "work at Acme": "The user works at Acme.",
        "work at Birch": {"text": "The user works at Birch.", "replaces": "Acme"},
        "use Postgres": {"text": "Billing uses Postgres.", "kind": "decision"},
        "live in Tartu": "Eve lives in Tartu.",
    }
)


def on_each_step(callback):
    """A step is a lock taken, a file written, renamed or removed, or a program started."""

    def hook(event, arguments):
        if event in _STEPS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            callback()

    sys.addaudithook(hook)


def at_a_random_moment(dice, gaps, action):
    """`gaps` are the seconds between the steps of an undisturbed run.

    Half of the moments are even over the steps, and half over time, so that brief writes and long native calls are hit.
    """
    [chosen] = dice.choices(range(len(gaps)), weights=dice.choice([gaps, None]))
    timer = threading.Timer(dice.random() * gaps[chosen], action)
    steps = iter(range(10**9))
    on_each_step(lambda: next(steps) == chosen and timer.start())


def kill(home, dice, gaps, model):
    """Half of the kills leave git and DVC running, as `kill -9 PID` does."""
    send = dice.choice([os.kill, os.killpg])
    at_a_random_moment(dice, gaps, lambda: send(os.getpid(), signal.SIGKILL))


def ballast(folder):
    return folder / "ballast"


def fill_the_disk(home, dice, gaps, model):
    spare = dice.choice([0, 0, 4096, 65536, 1 << 20])

    def fill():
        with ballast(home.path.parent).open("wb") as file, suppress(OSError):
            os.posix_fallocate(file.fileno(), 0, max(1, shutil.disk_usage(home.path).free - spare))

    at_a_random_moment(dice, gaps, fill)


def damage_the_index(home, dice, gaps, model):
    _damage(dice.choice(sorted(path for path in home.index.rglob("*") if path.is_file())), dice)


def damage_the_database(home, dice, gaps, model):
    _damage(home.database, dice)


def _damage(path, dice):
    content = path.read_bytes()
    start = dice.randrange(len(content) or 1)
    end = min(len(content), start + max(1, len(content) // dice.choice([2, 10, 100])))
    damaged = dice.choice([None, b"", content[:start], content[:start] + dice.randbytes(end - start) + content[end:]])
    print(f"Damaged {path.name}: {len(content)} bytes became {damaged and len(damaged)}, from {start} on")
    if damaged is None:
        path.unlink()
    else:
        path.write_bytes(damaged)


def sound_model(request):
    if '"sum"' in request.text:  # the doctor's question
        return {"sum": 5}
    return {"summary": f"A summary of {len(request.data)}."} if isinstance(request.data, list) else _READINGS(request)


def upset_the_model(home, dice, gaps, model):
    replies = [
        lambda request: time.sleep(2 * MODEL_TIMEOUT_SECONDS) or "",
        lambda request: Raw(status=429, headers={"Retry-After": "0"}),
        lambda request: Raw(status=500),
        lambda request: "As an AI, I cannot do that.",
        lambda request: {"statements": "none", "summary": 7},
        lambda request: Raw('{"statements": [{"message": 1, "te', finish_reason="length"),
        lambda request: "",
        sound_model,
    ]
    model.script = lambda request: dice.choice(replies)(request)


FAULTS = {
    "kill": kill,
    "full-disk": fill_the_disk,
    "damaged-index": damage_the_index,
    "damaged-database": damage_the_database,
    "model": upset_the_model,
}
