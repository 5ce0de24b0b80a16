"""A task for each routine."""

from trident.home import Home
from trident.stages import Report
from trident.tasks.attempts import HOUR, stage_task


@stage_task("Review what is tracked", timeout_seconds=HOUR)
def review_tracked(home: Home) -> Report:
    """Deadlines, job leads, trades and subagents."""
    from trident.routines.heartbeat import heartbeat

    return heartbeat(home)


@stage_task("Decay", timeout_seconds=HOUR)
def decay_tiers(home: Home) -> Report:
    """Let idle memories fall to a lower tier."""
    from trident.lifecycle.tiers import decay

    return decay(home)


@stage_task("Tune", timeout_seconds=HOUR)
def tune_hot_threshold(home: Home) -> Report:
    """Move the importance needed to enter HOT, to keep that tier at its target size."""
    from trident.lifecycle.tuning import tune

    return tune(home)


@stage_task("Send the briefing", timeout_seconds=HOUR)
def send_briefing(home: Home) -> Report:
    """Write the day's briefing, and deliver it once."""
    from trident.routines import briefing

    return briefing.send_briefing(home)


@stage_task("Reflect", timeout_seconds=3 * HOUR)
def reflect_on_week(home: Home) -> Report:
    """Merge near-duplicates, promote what lasts, and write the week's reflection."""
    from trident.routines.reflection import reflect

    return reflect(home)
