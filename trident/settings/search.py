"""The embedding model and the ranking."""

from pydantic import Field, PositiveFloat, SecretStr, field_validator

from trident.settings.kinds import MemoryType
from trident.settings.section import Section

HALF_LIFE_DAYS: dict[MemoryType, float] = {"factual": 90, "project": 45, "episodic": 10, "procedural": 180}


class Embedding(Section):
    """[embedding]"""

    model: str = ""
    """A LiteLLM embedding model, such as `ollama/nomic-embed-text`. Empty means the local all-MiniLM-L6-v2."""
    api_base: str | None = None
    """The address of that model's server."""
    api_key: SecretStr | None = None
    """Its key. Without `api_base`, the provider's usual variable is read instead."""
    timeout_seconds: PositiveFloat = 60
    """How long indexing waits for one request."""
    query_timeout_seconds: PositiveFloat = 2
    """How long a search waits for that model before it answers by keywords."""
    min_similarity: float = Field(default=0.5, ge=-1, le=1)
    """The cosine similarity from which that model's matches count as relevant enough to inject."""
    threads: int | None = Field(default=None, ge=1, le=64)
    """Threads that the local model uses for indexing. Unset, it uses one for each core, up to four."""


class Search(Section):
    """[search]"""

    similarity_weight: PositiveFloat = 1.0
    """The weight in a score of how well an item answers the query."""
    recency_weight: float = Field(default=0.01, ge=0)
    """The weight of how new it is. Larger values soon cost recall."""
    frequency_weight: float = Field(default=0.01, ge=0)
    """The weight of how often a memory was really used. Being returned is not a use."""
    half_life_days: dict[MemoryType, PositiveFloat] = HALF_LIFE_DAYS
    """Days in which recency halves, by type of memory. Messages, notes and summaries count as episodic."""

    @field_validator("half_life_days")
    @classmethod
    def _keep_other_half_lives(cls, days: dict[MemoryType, float]) -> dict[MemoryType, float]:
        return HALF_LIFE_DAYS | days
