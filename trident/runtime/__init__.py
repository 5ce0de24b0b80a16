"""Starts and stops Prefect and the other long-running processes."""
