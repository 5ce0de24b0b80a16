"""Commands that run, now, what the schedules run."""

from typing import Annotated

import typer

from trident.audience import MAIN_AGENT
from trident.cli.output import JsonFlag, finish, print_json

app = typer.Typer()
tune = typer.Typer(help="Hold or release what tuning moves.", no_args_is_help=True)
app.add_typer(tune, name="tune")

Parameter = Annotated[str, typer.Argument(metavar="[PARAM]", help="What tuning moves.")]
THRESHOLD = "importance_threshold"


@app.command()
def decay(as_json: JsonFlag = False) -> None:
    """Let idle memories fall to lower tiers, and tune what enters HOT."""
    _run("decay", as_json)


@app.command()
def heartbeat(as_json: JsonFlag = False) -> None:
    """Review deadlines, follow-ups, trades and subagents, and raise what is due."""
    _run("heartbeat", as_json)


@app.command()
def reflect(as_json: JsonFlag = False) -> None:
    """Merge near-duplicates, promote what lasts, and write the week's reflection."""
    _run("reflection", as_json)


@app.command()
def briefing(
    agent: Annotated[str, typer.Option(help="Whose briefing to print.")] = MAIN_AGENT,
    send: Annotated[bool, typer.Option("--send", help="Deliver every agent's, unless today's has gone.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print what is due, what is new, and what waits for you."""
    if send:
        _run("briefing", as_json)
        return
    from trident.home import Home
    from trident.routines.briefing import compose_briefing

    text = compose_briefing(Home.open(), agent)
    if as_json:
        print_json({"agent": agent, "text": text})
    else:
        print(text or "Nothing is due, and nothing is new since yesterday.")


@tune.command()
def lock(parameter: Parameter = THRESHOLD, as_json: JsonFlag = False) -> None:
    """Hold the parameter at its present value for 7 days."""
    from trident.home import Home
    from trident.lifecycle import tuning

    finish(tuning.lock(Home.open(), parameter), as_json)


@tune.command()
def unlock(parameter: Parameter = THRESHOLD, as_json: JsonFlag = False) -> None:
    """Let tuning move the parameter again."""
    from trident.home import Home
    from trident.lifecycle import tuning

    finish(tuning.unlock(Home.open(), parameter), as_json)


def _run(deployment: str, as_json: bool) -> None:
    from trident.home import Home
    from trident.runtime.launch import run_flow

    finish(run_flow(Home.open(), deployment), as_json)
