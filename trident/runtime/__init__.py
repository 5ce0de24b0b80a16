"""Runs the flows: Prefect's server and worker, the schedules, and the processes around them."""

from trident.runtime.endpoint import worker_is_up

__all__ = ["worker_is_up"]
