"""Runs the flows: Prefect's server and worker, the schedules, and the processes around them."""
