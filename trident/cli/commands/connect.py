"""Commands that put Trident into an agent, and take it out again."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from trident.audience import MAIN_AGENT
from trident.cli.output import JsonFlag, finish, finish_sync, print_json
from trident.stages import Report

if TYPE_CHECKING:
    from trident.home import Home

app = typer.Typer()


class Target(StrEnum):
    OPENCLAW = "openclaw"
    CLAUDE_CODE = "claude-code"


Chosen = Annotated[Target, typer.Argument(metavar="TARGET", help="openclaw or claude-code.", case_sensitive=False)]


@app.command()
def connect(
    target: Chosen,
    owner: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="For OpenClaw: a sender id of yours, as in telegram:4711.")
    ] = None,
    agent: Annotated[str, typer.Option(help="For Claude Code: the agent whose memory it uses.")] = MAIN_AGENT,
    service: Annotated[bool, typer.Option("--service", help="Also run `trident service install`.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing, as without a terminal.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Give an agent Trident's tools, recall before each turn, and capture after it."""
    from trident.home import Home

    home, asks = Home.open(), sys.stdin.isatty() and not (yes or dry_run)
    if target is Target.OPENCLAW:
        report = _connect_openclaw(home, owner or [], asks, dry_run, as_json)
    else:
        from trident.connect import claude_code

        _approve(claude_code.plan_lines(agent), asks, dry_run, as_json)
        report = claude_code.connect(home, agent)
    if service or (asks and typer.confirm("Have the system run Trident's schedules from login on?", err=True)):
        from trident.runtime.service import install_service

        installed = install_service(home)
        report.notices.append(f"Wrote {installed.path}. Start it with: {' && '.join(installed.start_with)}")
    else:
        report.notices.append("The schedules run while the agent does. `trident service install` runs them always.")
    if target is Target.OPENCLAW:
        finish_sync(Home.open(), report, as_json)  # with the workspaces that were just set
    else:
        finish(report, as_json)


@app.command()
def disconnect(target: Chosen, as_json: JsonFlag = False) -> None:
    """Undo `connect`. The memory stays."""
    from trident.connect import claude_code, openclaw
    from trident.home import Home

    undo = openclaw.disconnect if target is Target.OPENCLAW else claude_code.disconnect
    finish(undo(Home.open()), as_json)


def _connect_openclaw(home: "Home", owners: list[str], asks: bool, dry_run: bool, as_json: bool) -> Report:
    from trident.connect import openclaw
    from trident.connect.openclaw_plan import plan_connection

    plan = plan_connection(home, owners)
    if plan.lacks_owner and asks:
        listed = f" It lets in {', '.join(plan.listed_senders)}." if plan.listed_senders else ""
        question = f"OpenClaw names no owner.{listed} Which sender ids are you (such as telegram:4711)?"
        answer = typer.prompt(question, default="", show_default=False, err=True)
        plan = plan_connection(home, answer.replace(",", " ").split())
    _approve(plan.lines(), asks, dry_run, as_json)
    print("Installing the plugin, then running the first sync...", file=sys.stderr)
    return openclaw.connect(home, plan)


def _approve(changes: list[str], asks: bool, dry_run: bool, as_json: bool) -> None:
    if dry_run and as_json:
        print_json({"changes": changes})
    else:
        print("This will:", *changes, sep="\n  - ", file=sys.stdout if dry_run else sys.stderr)
    if dry_run or (asks and not typer.confirm("Go on?", default=True, err=True)):
        raise typer.Exit
