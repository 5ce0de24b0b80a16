"""The classifier that needs no language model: small trained heads over each sentence's words and embedding."""

from trident.signals.builtin.proposals import Proposal, Turn, propose

__all__ = ["Proposal", "Turn", "propose"]
