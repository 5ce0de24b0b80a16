"""Heartbeat, briefing and reflection."""
