"""Calls to the configured language model, within a budget."""
