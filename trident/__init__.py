"""Persistent, local memory for AI agents."""

from typing import TYPE_CHECKING

from trident.errors import TridentError
from trident.telemetry import switch_off_telemetry

if TYPE_CHECKING:
    from trident.api import Memory

__all__ = ["Memory", "TridentError"]

switch_off_telemetry()


def __getattr__(name: str) -> object:
    # Every command imports this package, and most never need the API.
    if name == "Memory":
        from trident.api import Memory

        return Memory
    raise AttributeError(f"module 'trident' has no attribute {name!r}")
