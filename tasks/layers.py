"""A task for each stage of the pipeline. Each imports its stage, so that a run loads only the libraries it uses."""

from collections.abc import Sequence
from pathlib import Path

from trident.home import Home
from trident.runtime.period import Period
from trident.runtime.runs import current_run
from trident.stages import Report
from trident.tasks.attempts import HOUR, stage_task
from trident.tasks.runners import FlowRunner


@stage_task("Read conversations", essential=True)
def ingest_messages(home: Home, paths: Sequence[Path], agent: str | None, period: Period) -> Report:
    """Store what is new in the transcripts."""
    from trident.sources.ingest import ingest

    return ingest(home, paths, agent=agent, since=period.since, until=period.until, runner=FlowRunner())


@stage_task("Read notes", timeout_seconds=HOUR)
def ingest_notes(home: Home, paths: Sequence[Path], agent: str | None) -> Report:
    """Store what changed in the workspaces' markdown."""
    from trident.markdown import notes
    from trident.sources.ingest import note_folders

    return notes.ingest_notes(home, note_folders(home, paths, agent))


@stage_task("Estimate")
def estimate_cost(home: Home, period: Period, reclassify: bool) -> Report:
    """Say what classifying will take, before it starts."""
    from prefect.artifacts import create_markdown_artifact

    from trident.runtime.estimates import describe_estimate
    from trident.signals.classify import estimate

    text = describe_estimate(estimate(home, period.since, period.until, reclassify))
    current_run.get().display.say(text)
    create_markdown_artifact(text, key="trident-estimate", description="What the backfill was expected to take")
    return Report()


@stage_task("Classify")
def classify_messages(home: Home, period: Period, reclassify: bool, budget_usd: float | None) -> Report:
    """Turn pending messages into memories."""
    from trident.signals.classify import classify

    return classify(
        home, FlowRunner(), since=period.since, until=period.until, reclassify=reclassify, budget_usd=budget_usd
    )


@stage_task("Summarise")
def summarise_conversations(home: Home) -> Report:
    """Summarise the conversations that changed."""
    from trident.summaries.build import summarise

    return summarise(home, FlowRunner())


@stage_task("Write markdown", timeout_seconds=HOUR)
def render_buckets(home: Home) -> Report:
    """Take in hand edits, and rewrite the buckets that changed."""
    from trident.markdown.render import render

    return render(home, FlowRunner())


@stage_task("Rewrite markdown", timeout_seconds=HOUR)
def rewrite_buckets(home: Home) -> Report:
    """Write every managed block anew from the store."""
    from trident.markdown.render import render

    return render(home, FlowRunner(), everything=True)


@stage_task("Index")
def update_index(home: Home) -> Report:
    """Embed and index what changed."""
    from trident.index import update

    return update.update_index(home, FlowRunner())


@stage_task("Rebuild the index", essential=True)
def rebuild_index(home: Home) -> Report:
    """Make the index anew from the store."""
    from trident.index import update

    return update.rebuild_index(home, FlowRunner())


@stage_task("Snapshot", timeout_seconds=3 * HOUR)
def take_snapshot(home: Home, name: str | None, once_a_day: bool) -> Report:
    """Export the store and the markdown, and version them."""
    from trident.snapshots.create import create_snapshot

    return create_snapshot(home, name, once_a_day=once_a_day)
