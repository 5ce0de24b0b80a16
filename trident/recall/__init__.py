"""Ranks what the index holds, and packs it for a prompt."""
