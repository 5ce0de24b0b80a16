"""Embeds with whichever model is configured, into the compact form that the index stores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trident.index.embedder import REPOSITORY, REVISION, EmbedderUnavailable, Encoding, Floats, local_embedder
from trident.index.remote import encode_in_time, encode_remotely
from trident.settings.search import Embedding


class Stored(NamedTuple):
    vector: Floats
    tokens: bytes  # the sign of each dimension of each token's vector


class Work(NamedTuple):
    settings: Embedding
    texts: list[str]


class Done(NamedTuple):
    by_text: dict[str, Stored]
    failure: str = ""


def model_name(settings: Embedding) -> str:
    return settings.model or f"{REPOSITORY}@{REVISION}"


def encode_now(settings: Embedding, texts: Sequence[str]) -> list[Encoding]:
    """For a search or an acknowledged write: it waits neither for a download nor for a slow server."""
    if settings.model:
        return encode_in_time(settings, texts)
    return local_embedder(download=False).encode(texts)


def embed_now(work: Work) -> Done:
    try:
        return _compact(work, encode_now(*work) if work.texts else [])
    except EmbedderUnavailable as error:
        return Done({}, str(error))


def embed_batch(work: Work) -> Done:
    """A failure is returned, not raised, since the batch is still indexed by its keywords."""
    settings, texts = work
    try:
        if settings.model or not texts:
            return _compact(work, encode_remotely(settings, texts))
        return _compact(work, local_embedder().encode(texts, settings.threads))
    except EmbedderUnavailable as error:
        return Done({}, str(error))


def _compact(work: Work, encodings: Sequence[Encoding]) -> Done:
    return Done(
        {
            text: Stored(found.vector, np.packbits(found.token_vectors > 0).tobytes())
            for text, found in zip(work.texts, encodings, strict=True)
        }
    )
