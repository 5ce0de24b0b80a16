"""Turns messages into memories."""
