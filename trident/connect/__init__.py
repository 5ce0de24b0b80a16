"""Connects agents to Trident, and adopts what they stored before."""
