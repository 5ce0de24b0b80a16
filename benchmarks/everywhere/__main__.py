"""Time every command, tool, route and flow, in homes of several sizes.

python -m benchmarks.everywhere locomo10.json 1000 50000 500000
"""

import argparse
import json
import math
import os
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import tomlkit
from typer.main import get_command

from benchmarks import corpus
from benchmarks.compare.ours import sync_more
from benchmarks.compare.targets import duration, markdown_table
from benchmarks.everywhere.commands import PEAK, time_commands, time_whole_store
from benchmarks.everywhere.in_process import time_api, time_flows
from benchmarks.everywhere.routes import time_routes
from benchmarks.everywhere.setting_up import time_setting_up, time_up
from benchmarks.everywhere.steps import Timed
from benchmarks.timing import compile_trident, prefect_up
from trident.cli.main import build_app
from trident.home import Home


def measure(path: Path, size: int) -> Timed:
    questions = corpus.questions_of(path)
    with corpus.copy_of(size) as copy:
        remotes = {name: str(copy.path.with_name(name)) for name in ("git_remote", "dvc_remote")}
        ports = {section: {"port": 0} for section in ("server", "prefect")}
        copy.settings_file.write_text(tomlkit.dumps({"snapshots": remotes} | ports))
        home = Home.open(copy.path)
        with prefect_up(home):
            sync_more(home, 0)  # the first sync hashes the copied snapshot
            yield from time_commands(home, questions)
            yield from time_routes(home, questions)
            yield from time_api(home, questions)
            yield from time_flows(home)
            yield from time_setting_up(home)
            yield from time_whole_store(home)
        yield from time_up(home)


def table(sizes: list[int]) -> str:
    """From the last run at each size."""
    runs = [json.loads(_results(size).read_bytes()) for size in sizes]
    names = dict.fromkeys(name for run in runs for name in run["times"])
    rows = [[f"`{name}`", *(_shown(name, run["times"].get(name)) for run in runs)] for name in names]
    loads = ["Load average", *(f"{min(run['load']):.1f} to {max(run['load']):.1f}" for run in runs)]
    return markdown_table(["Messages", *(f"{size:,}" for size in sizes)], [*rows, loads])


def untimed_commands(times: dict[str, float]) -> list[str]:
    timed = [f"{name.replace(',', '')} " for name, spent in times.items() if not math.isnan(spent)]
    return [name for name in _commands(get_command(build_app()), "trident") if not _starts(f"{name} ", timed)]


def _commands(command: Any, path: str) -> Iterator[str]:
    children = getattr(command, "commands", {})
    if not children:
        yield path
    for name, child in children.items():
        yield from _commands(child, f"{path} {name}")


def _starts(start: str, names: Collection[str]) -> bool:
    return any(name.startswith(start) for name in names)


def _shown(name: str, figure: float | None) -> str:
    if figure is None or math.isnan(figure):
        return "not run" if figure is None else "failed"
    return f"{figure:,.0f} MB" if name.endswith(PEAK) else duration(figure)


def _results(size: int) -> Path:
    return corpus.CACHE / f"everywhere-{size}.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("locomo", type=Path, help="locomo10.json of snap-research/locomo")
    parser.add_argument("messages", type=int, nargs="*", default=corpus.SIZES)
    arguments = parser.parse_args()
    compile_trident()
    missing: set[str] = set()
    for size in arguments.messages:
        corpus.ensure(arguments.locomo, size)
        times, load = {}, []
        for name, figure in measure(arguments.locomo, size):
            print(f"{size:>9,}  {name:<52}{_shown(name, figure):>9}", file=sys.stderr)
            times[name] = figure
            load.append(os.getloadavg()[0])
            _results(size).write_text(json.dumps({"times": times, "load": load}, indent=1))
        missing.update(untimed_commands(times), (name for name, figure in times.items() if math.isnan(figure)))
    print(table(arguments.messages))
    if missing:
        raise SystemExit(f"Failed, or not timed: {', '.join(sorted(missing))}")


if __name__ == "__main__":
    main()
