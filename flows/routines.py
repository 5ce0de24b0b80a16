"""Flows in which memory looks after itself. A routine changes the store, and the views then follow."""

from trident.flows.conduct import trident_flow, when_needed
from trident.flows.layers import embed, render
from trident.tasks import routines as tasks


@trident_flow
def heartbeat() -> None:
    """Review deadlines, job leads, trades and subagents, and raise what is due."""
    tasks.review_tracked()
    _update_views()


@trident_flow
def decay() -> None:
    """Let idle memories fall to lower tiers, and tune what enters HOT."""
    tasks.decay_tiers()
    tasks.tune_hot_threshold()
    _update_views()


@trident_flow
def briefing() -> None:
    """Send the daily briefing."""
    tasks.send_briefing()


@trident_flow
def reflection() -> None:
    """Merge near-duplicates, promote what lasts, and write the week's reflection."""
    tasks.reflect_on_week()
    _update_views()


def _update_views() -> None:
    when_needed(render)
    when_needed(embed)
