"""trident migrate: adopt what is already there."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from trident.audience import MAIN_AGENT
from trident.cli.output import PARTLY_DONE, JsonFlag, finish, print_json
from trident.errors import TridentError

app = typer.Typer()


@app.command()
def migrate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="A workspace, an lcm.db, memory-lancedb's folder or a state folder. The default is OpenClaw's.",
        ),
    ] = None,
    agent: Annotated[str, typer.Option(help="The agent of whatever names none.")] = MAIN_AGENT,
    notes_only: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Make no memories from these markdown files.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show where each file would go, and stop.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Adopt a workspace, lossless-claw's database and memory-lancedb's table. The originals are only read."""
    from trident.home import Home
    from trident.migrate import apply
    from trident.migrate.plan import plan_migration
    from trident.runtime.pipeline import sync

    home = Home.open()
    plan = plan_migration(home, paths or (), agent, notes_only or ())
    lines = [f"{route.path} -> {route.to}" for route in plan.routes] + [f"Left out: {each}" for each in plan.problems]
    if dry_run and as_json:
        print_json({"routes": plan.routes, "problems": plan.problems})
    else:
        print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout, flush=True)
    if dry_run:
        raise typer.Exit(PARTLY_DONE if plan.problems else 0)
    if not (yes or _approves()):
        raise TridentError("Nothing was migrated. Answer y, or pass --yes.")
    report = apply.migrate(home, plan)
    try:
        synced = sync(home)
        report.problems += synced.problems
        report.cost_usd += synced.cost_usd
    except TridentError as error:
        report.problems.append(f"{error} What was imported is stored, and `trident sync` makes it searchable.")
    finish(report, as_json)


def _approves() -> bool:
    print("Take a backup, and migrate these? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
