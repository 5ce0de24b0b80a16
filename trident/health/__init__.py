"""Checks that exercise the system, and the guard around upgrades."""
