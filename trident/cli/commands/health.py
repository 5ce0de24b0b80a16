"""trident doctor and trident guard."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from trident.cli.output import FAILED, PARTLY_DONE, JsonFlag, print_json
from trident.errors import TridentError

if TYPE_CHECKING:
    from trident.health.guard import Outcome
    from trident.health.results import Result

app = typer.Typer()

_MARKS = {"passed": "ok", "failed": "FAIL", "skipped": "skip"}


@app.command()
def doctor(
    checks: Annotated[list[str] | None, typer.Argument(metavar="[CHECK]...", help="The default is all.")] = None,
    snapshot: Annotated[
        str | None, typer.Option(metavar="REV", help="Look for rows lost since this snapshot. Default: the latest.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check that memory works, and say how to mend what does not.

    Exit status: 0 no check failed, 1 some failed but the data is sound, 2 the data or the settings are damaged.
    """
    from trident.health.checks import CHECKS
    from trident.health.doctor import examine
    from trident.health.results import Result, Results
    from trident.home import Home, system_clock

    try:
        home = Home.open()
    except TridentError as error:
        if not as_json:
            raise
        print_json(Results(system_clock(), [Result("settings", "failed", str(error), CHECKS["settings"].remedy)]))
        raise typer.Exit(FAILED) from None
    results = examine(home, checks or (), snapshot, show=None if as_json else _show)
    failed = results.having("failed")
    if as_json:
        print_json(results)
    else:
        print(
            f"\n{len(results.having('passed'))} passed, {len(failed)} failed, {len(results.having('skipped'))} skipped."
        )
    if failed:
        raise typer.Exit(FAILED if any(check.of_data for check in failed) else PARTLY_DONE)


@app.command(context_settings={"allow_interspersed_args": False})
def guard(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="Such as: openclaw update")],
    wait: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long a restarted server may take to answer.")
    ] = 60,
    as_json: JsonFlag = False,
) -> None:
    """Take a snapshot, run an upgrade, check health, and roll back what it broke.

    Exit status: 0 all went well, 1 the upgrade failed or was undone and memory is healthy, 2 something still fails.
    """
    from trident.health.guard import Guard
    from trident.home import Home

    outcome = Guard(Home.open(), lambda line: print(line, file=sys.stderr), wait, as_json).run(command)
    if as_json:
        print_json(outcome)
    else:
        _describe(outcome)
    if outcome.still_failing:
        raise typer.Exit(FAILED)
    if outcome.command_status or outcome.newly_failed:
        raise typer.Exit(PARTLY_DONE)


def _show(check: "Result") -> None:
    print(f"{_MARKS[check.status]:6}{check.name:21}{check.detail}", flush=True)
    if check.remedy:
        print(f"{'':27}{check.remedy}")


def _describe(outcome: "Outcome") -> None:
    if outcome.command_status:
        print(f"The command exited with status {outcome.command_status}.")
    print(f"Newly failed: {', '.join(check.name for check in outcome.newly_failed) or 'no check'}.")
    if outcome.rollback_command_status is not None:
        print(f"Your rollback command exited with status {outcome.rollback_command_status}.")
    if outcome.rolled_back:
        print(f"Memory was rolled back to snapshot {outcome.snapshot}, with the writes made since.")
    if outcome.still_failing:
        print(f"Still failing (the snapshot from before the command is {outcome.snapshot}):")
        for check in outcome.still_failing:
            _show(check)
    elif outcome.newly_failed:
        print("Every check that passed before passes again.")
