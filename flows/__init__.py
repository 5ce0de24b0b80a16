"""Prefect flows: one per layer, and the flows that compose them."""
