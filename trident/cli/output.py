"""How commands report. With --json, standard output holds JSON alone."""

import sys
from typing import Annotated

import typer

from trident.stages import Report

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
