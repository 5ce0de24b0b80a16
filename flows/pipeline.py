"""The flows that chain the layers."""

from trident.flows.conduct import chain, trident_flow, when_needed
from trident.flows.layers import classify, embed, ingest, render, snapshot, summarise
from trident.flows.upkeep import upkeep
from trident.runtime.period import read_period
from trident.runtime.runs import current_home
from trident.tasks.layers import estimate_cost, rebuild_index, rewrite_buckets
from trident.tasks.runners import dask_cluster


@trident_flow
def sync(paths: list[str] | None = None, agent: str = "", snapshot_daily: bool = False) -> None:
    """Bring every layer up to date with the transcripts and notes.

    Args:
        paths: Transcripts or folders, as absolute paths. The default is OpenClaw's state folder and `sources.paths`.
        agent: The agent of transcripts that name none.
        snapshot_daily: Take one snapshot a day, and not one after every change.
    """
    when_needed(ingest, paths=paths, agent=agent)
    _embed_ahead_of_the_model()
    when_needed(classify)
    when_needed(summarise)
    when_needed(render)
    when_needed(embed)
    when_needed(snapshot, once_a_day=snapshot_daily)
    when_needed(upkeep)


@trident_flow
def backfill(
    since: str = "",
    until: str = "",
    reclassify: bool = False,
    budget_usd: float | None = None,
    paths: list[str] | None = None,
    agent: str = "",
    dask_workers: int = 0,
    dask_address: str = "",
) -> None:
    """Run a period of history through every layer. A retry goes on where the run stopped.

    Args:
        since: The first day or time, such as 2026-03-01. The default is the start of the history.
        until: The last day or time. A day counts to its end.
        reclassify: Also take messages that another classifier has done.
        budget_usd: The most that this run may spend on the model, in US dollars.
        paths: Transcripts or folders, as absolute paths. The default is OpenClaw's state folder and `sources.paths`.
        agent: The agent of transcripts that name none.
        dask_workers: Classify and embed on this many local Dask workers.
        dask_address: Classify and embed on this Dask cluster, such as tls://scheduler:8786.
    """
    period = read_period(current_home(), since, until)
    when_needed(ingest, paths=paths, agent=agent, since=since, until=until)
    estimate_cost(period, reclassify)
    with dask_cluster(dask_address, dask_workers):
        _embed_ahead_of_the_model()
        chain(classify, since=since, until=until, reclassify=reclassify, budget_usd=budget_usd)
        when_needed(summarise)
        when_needed(render)
        when_needed(embed)
    when_needed(snapshot)


@trident_flow
def rebuild() -> None:
    """Make the markdown and the index anew from the store."""
    if when_needed(render):  # this takes in hand edits, which the rewrite would otherwise lose
        rewrite_buckets()
    rebuild_index()


def _embed_ahead_of_the_model() -> None:
    """A model may take hours or be down, and messages must be searchable meanwhile."""
    if current_home().settings.llm.model:
        when_needed(embed)
