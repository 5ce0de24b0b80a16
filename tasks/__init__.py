"""Prefect tasks: retries, timeouts, progress and artifacts around the logic."""
