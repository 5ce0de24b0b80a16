"""Tasks that keep the home safe and small."""

from contextlib import suppress

from trident.home import Home
from trident.notify import notify
from trident.runtime import ledger, logs
from trident.stages import Report
from trident.tasks.attempts import HOUR, stage_task


@stage_task("Finish an erasure")
def finish_erasure(home: Home) -> Report:
    """Complete a hard forget that was interrupted."""
    from trident.erasure import erase

    return erase.finish_erasure(home)


@stage_task("Back up", timeout_seconds=6 * HOUR)
def back_up(home: Home) -> Report:
    """Snapshot, push to the remotes if there are any, and run the user's command."""
    from trident.snapshots import backup

    return backup.back_up(home)


@stage_task("Compact the index", timeout_seconds=3 * HOUR)
def maintain_index(home: Home) -> Report:
    """Merge small files, and drop old versions."""
    from trident.index import update

    return update.maintain_index(home)


@stage_task("Prune snapshots", timeout_seconds=HOUR)
def prune_snapshots(home: Home) -> Report:
    """Drop the snapshots that the retention rule does not keep."""
    from trident.snapshots.retention import prune

    return prune(home)


@stage_task("Rotate logs", timeout_seconds=HOUR)
def rotate_logs(home: Home) -> Report:
    """Keep the end of each large log."""
    return logs.rotate_logs(home)


def report_failure(home: Home, name: str, message: str) -> None:
    """Tell the user once in each spell of failures. This is no task, since it must not add to the run's outcome."""
    with suppress(OSError):  # a full disk may be why the run failed
        entry = ledger.note_failure(home, name)
        if entry.failures >= home.settings.prefect.failures_before_notice:
            title = f"Trident's {name} has not finished its work {entry.failures} times in a row"
            notify(home, f"failing-{name}:{entry.failing_since:%Y%m%d%H%M%S}", title, message)
