"""The health check's task."""

from trident.home import Home
from trident.stages import Report
from trident.tasks.attempts import HOUR, stage_task


@stage_task("Check health", timeout_seconds=HOUR)
def run_checks(home: Home) -> Report:
    """Exercise the store, the index, the models, the snapshots and the servers."""
    from trident.health.doctor import check_health

    return check_health(home)
