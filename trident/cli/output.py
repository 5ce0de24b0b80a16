"""How commands report. With --json, standard output holds JSON alone."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from trident.stages import Report

if TYPE_CHECKING:
    from trident.home import Home

PARTLY_DONE = 1
FAILED = 2

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def print_json(value: object) -> None:
    from pydantic_core import to_json

    sys.stdout.buffer.write(to_json(value, indent=2) + b"\n")


def finish(report: Report, as_json: bool) -> None:
    """Print what a stage did, and exit with status 1 if it left something undone."""
    if as_json:
        print_json(
            {
                **report.counts,
                "cost_usd": report.cost_usd,
                "problems": report.problems,
                "notices": report.notices,
            }
        )
    else:
        counts = [f"{name.replace('_', ' ')}: {count:,}" for name, count in report.counts.items()]
        cost = [f"cost: ${report.cost_usd:.4f}"] if report.cost_usd else []
        undone = [f"Not done: {problem}" for problem in report.problems]
        print("\n".join(counts + cost + report.notices + undone) or "Nothing to do.")
    if report.problems:
        raise typer.Exit(PARTLY_DONE)


def finish_sync(home: "Home", report: Report, as_json: bool) -> None:
    """As `finish`, with the few counts that a person wants from a sync."""
    from trident.runtime.pipeline import bucket_folders

    if as_json:
        finish(report, as_json)
        return
    if not (any(report.counts.values()) or report.notices or report.problems):
        print("Memory is up to date: nothing new.")
        return
    counts = report.counts
    rows = [
        ("New messages", f"{counts['new_messages']:,}"),
        ("Memories kept", f"{counts['kept']:,}"),
        ("Skipped", f"{counts['skipped']:,}"),
        ("Pending", f"{counts['pending']:,}"),
        ("Cost", f"${report.cost_usd:.4f}" if report.cost_usd else "$0"),
        *(("Markdown", str(folder)) for folder in bucket_folders(home)),
    ]
    print("Done in part." if report.problems else "Memory is up to date.")
    print(*(f"  {name:<15}{value}" for name, value in rows), sep="\n")
    print(*report.notices, *(f"Not done: {problem}" for problem in report.problems), sep="\n")
    if report.problems:
        raise typer.Exit(PARTLY_DONE)
