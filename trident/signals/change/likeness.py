"""Cosine similarity of two texts, by the local embedding model."""

from functools import lru_cache

from trident.index.embedder import EmbedderUnavailable, Floats, local_embedder


def likeness(first: str, second: str) -> float:
    """Without the model nothing is alike, so both statements are kept."""
    try:
        return float(_vector(first) @ _vector(second))
    except EmbedderUnavailable:
        return 0.0


@lru_cache(4096)
def _vector(text: str) -> Floats:
    vector: Floats = local_embedder(download=False).embed([text])[0]
    return vector
