"""Commands that run the pipeline."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trident.cli.output import JsonFlag, finish, finish_sync, print_json

if TYPE_CHECKING:
    from trident.home import Home

app = typer.Typer()

Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[PATH]...", help="Transcripts or folders. The default is OpenClaw's state folder."),
]
Agent = Annotated[str | None, typer.Option(help="The agent of transcripts that name none.")]


@app.command()
def sync(paths: Paths = None, agent: Agent = None, as_json: JsonFlag = False) -> None:
    """Turn new conversations and notes into searchable, versioned memory."""
    from trident.home import Home
    from trident.runtime import pipeline

    home = Home.open()
    finish_sync(home, pipeline.sync(home, paths or (), agent), as_json)


@app.command()
def backfill(
    paths: Paths = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="The first day or time.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="The last day or time.")] = None,
    reclassify: Annotated[
        bool, typer.Option("--reclassify", help="Also take messages that another classifier has done.")
    ] = False,
    budget: Annotated[float | None, typer.Option(min=0, metavar="USD", help="The most to spend on the model.")] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only say what classifying the stored messages would take.")
    ] = False,
    dask_workers: Annotated[int, typer.Option(min=0, help="Classify and embed on local Dask workers.")] = 0,
    dask_address: Annotated[str | None, typer.Option(help="Classify and embed on this Dask cluster.")] = None,
    agent: Agent = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a period of history through the pipeline. Run again, it goes on where it stopped."""
    from trident.home import Home
    from trident.runtime import pipeline

    home = Home.open()
    if estimate:
        _print_estimate(home, since, until, reclassify, as_json)
        return
    if dask_workers and dask_address:
        raise typer.BadParameter("Give --dask-workers or --dask-address, not both.")
    report = pipeline.backfill(
        home,
        paths or (),
        since,
        until,
        reclassify=reclassify,
        budget_usd=budget,
        agent=agent,
        dask_workers=dask_workers,
        dask_address=dask_address,
    )
    finish_sync(home, report, as_json)


@app.command()
def rebuild(as_json: JsonFlag = False) -> None:
    """Make the search index and the markdown anew from the store."""
    from trident.home import Home
    from trident.runtime.launch import run_flow

    finish(run_flow(Home.open(), "rebuild"), as_json)


def _print_estimate(home: "Home", since: str | None, until: str | None, reclassify: bool, as_json: bool) -> None:
    from trident.runtime.estimates import describe_estimate
    from trident.runtime.period import read_period
    from trident.signals.classify import estimate

    expected = estimate(home, *read_period(home, since, until), reclassify)
    if as_json:
        print_json(expected)
    else:
        print(describe_estimate(expected))
