"""The commands that work on memory, each as a new process."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

from benchmarks import corpus
from benchmarks.compare.ours import NEW_MESSAGES, sync_more
from benchmarks.everywhere.steps import Row, Timed, command, rounds_of
from benchmarks.timing import run_trident
from trident import Memory
from trident.home import Home
from trident.snapshots.history import list_snapshots

WITHOUT_ARGUMENTS = (
    *("--help", "tools", "briefing", "heartbeat", "decay", "reflect", "tune lock", "tune unlock"),
    *("prompt approve", "prompt verify", "snapshot create", "snapshot list", "snapshot push", "snapshot pull"),
)
PEAK = ", peak memory"
SAMPLE_SECONDS = 0.05


def time_commands(home: Home, questions: list[str]) -> Timed:
    [steps] = rounds_of(home, questions, 0, 1)
    for name, arguments in steps.items():
        values = [each[0] if isinstance(each, list) else each for each in arguments.values()]
        yield command(home, name, *values)
    yield f"trident sync, {NEW_MESSAGES} new messages", sync_more(home, 1)
    yield "trident sync, nothing new", run_trident(home, "sync").total_ms
    yield command(home, "backfill", str(corpus.new_transcript(home, 2, NEW_MESSAGES)))
    yield command(home, "migrate --yes", _old_workspace(home))
    yield from (command(home, name) for name in WITHOUT_ARGUMENTS)
    newest, older, *_ = list_snapshots(home)
    yield command(home, "snapshot diff", older.id, newest.id)
    yield command(home, "doctor")
    yield command(home, "guard -- true")


def time_whole_store(home: Home) -> Timed:
    yield from _with_peak(home, "rebuild")
    yield from _with_peak(home, "snapshot restore", list_snapshots(home)[0].id)
    [memory] = Memory(home).list(limit=1, kind=["log"])
    yield from _with_peak(home, "forget --hard --confirm", memory.id)


def _old_workspace(home: Home) -> str:
    folder = home.path.with_name("old-workspace")
    folder.mkdir()
    lines = (f"- {corpus.statement_at(-number)}\n" for number in range(1, NEW_MESSAGES + 1))
    (folder / "MEMORY.md").write_text("".join(["# Memory\n\n", *lines]), encoding="utf-8")
    return str(folder)


def _with_peak(home: Home, name: str, *values: str) -> Iterator[Row]:
    """Sampled, because the system's own figure for a child starts from its parent's."""
    others, peak = set(psutil.Process().children()), 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(command, home, name, *values)
        while not wait([running], SAMPLE_SECONDS).done:
            for child in set(psutil.Process().children()) - others:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, child.memory_info().rss >> 20)
    row, spent = running.result()
    yield row, spent
    yield row + PEAK, peak
