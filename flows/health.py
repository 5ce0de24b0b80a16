"""The health check, on demand."""

from trident.flows.conduct import trident_flow
from trident.tasks.health import run_checks


@trident_flow
def health_check() -> None:
    """Make the checks of `trident doctor`. The run ends as Incomplete if one fails, and names its remedy."""
    run_checks()
