"""Flows that keep the home safe and small."""

from trident.flows.conduct import trident_flow
from trident.snapshots.retention import PRE_UPDATE
from trident.tasks.history import prune_history
from trident.tasks.layers import take_snapshot
from trident.tasks.upkeep import back_up, maintain_index, prune_snapshots, rotate_logs


@trident_flow
def backup() -> None:
    """Take a snapshot, push it if remotes are set, and run the `after_backup` command."""
    back_up()


@trident_flow
def pre_update_snapshot() -> None:
    """Take a snapshot named "pre-update", to return to if the week's updates go wrong."""
    take_snapshot(PRE_UPDATE, once_a_day=False)


@trident_flow
def upkeep() -> None:
    """Compact the index, and drop old snapshots, runs and logs."""
    maintain_index()
    prune_snapshots()
    prune_history()
    rotate_logs()
