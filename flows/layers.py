"""One flow for each layer. Each takes its work from what is pending in the store, so any of them can be rerun."""

from trident.flows.conduct import trident_flow
from trident.runtime.backlog import source_paths
from trident.runtime.period import read_period
from trident.runtime.runs import current_home
from trident.tasks import layers as tasks


@trident_flow
def ingest(paths: list[str] | None = None, agent: str = "", since: str = "", until: str = "") -> None:
    """Store new messages and notes.

    Args:
        paths: Transcripts or folders, as absolute paths. The default is OpenClaw's state folder and `sources.paths`.
        agent: The agent of transcripts that name none.
        since: The first day or time to read, such as 2026-03-01.
        until: The last day or time to read.
    """
    tasks.ingest_messages(source_paths(paths), agent or None, read_period(current_home(), since, until))
    tasks.ingest_notes(source_paths(paths), agent or None)


@trident_flow
def classify(since: str = "", until: str = "", reclassify: bool = False, budget_usd: float | None = None) -> None:
    """Turn pending messages into memories.

    Args:
        since: The first day or time to classify, such as 2026-03-01.
        until: The last day or time to classify.
        reclassify: Also take messages that another classifier has done.
        budget_usd: The most that this run may spend on the model, in US dollars.
    """
    tasks.classify_messages(read_period(current_home(), since, until), reclassify, budget_usd)


@trident_flow
def summarise() -> None:
    """Summarise the conversations that changed."""
    tasks.summarise_conversations()


@trident_flow
def render() -> None:
    """Take in hand edits, and bring the markdown buckets up to date."""
    tasks.render_buckets()


@trident_flow
def embed() -> None:
    """Make what changed searchable."""
    tasks.update_index()


@trident_flow
def snapshot(name: str = "", once_a_day: bool = False) -> None:
    """Take a snapshot, if something changed.

    Args:
        name: A named snapshot is always taken, and never pruned.
        once_a_day: Take none if there is one from today.
    """
    tasks.take_snapshot(name or None, once_a_day)
