"""What is injected into a turn."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from trident.settings.section import Section


class Shares(Section):
    pinned: NonNegativeFloat = 25
    """The share of pinned memories. A share that is not used passes on to the others."""
    hot: NonNegativeFloat = 45
    """The share of HOT memories."""
    warm: NonNegativeFloat = 25
    """The share of WARM memories."""
    cold: NonNegativeFloat = 5
    """The share of COLD memories."""


class Recall(Section):
    standing_tokens: NonNegativeInt = 500
    """The budget of the standing block: the rules, then pins, corrections, decisions and preferences."""
    turn_tokens: NonNegativeInt = 800
    """The budget of what is recalled for one prompt."""
    max_items: PositiveInt = 20
    """The most items recalled for one prompt."""
    min_score: float = Field(default=0.0, ge=0, le=1)
    """Hits that score lower are not recalled. Whatever it is, hits must pass search's test of relevance."""
    shares: Shares = Field(default_factory=Shares)
    """How the places of recalled memories are divided."""
