"""An embedding model behind LiteLLM, in place of the local one."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

import numpy as np

from trident.index.embedder import DIMENSIONS, EmbedderUnavailable, Encoding, normalise
from trident.settings.search import Embedding

TEXTS_PER_REQUEST = 64  # Cohere takes 96 and Gemini 100
REST_SECONDS = 30  # after a failure, so that every turn does not wait for a model that is down

_NO_TOKENS = np.zeros((0, DIMENSIONS), dtype=np.float32)
_resting_until: dict[Embedding, float] = {}


def encode_remotely(settings: Embedding, texts: Sequence[str]) -> list[Encoding]:
    batches = (texts[at : at + TEXTS_PER_REQUEST] for at in range(0, len(texts), TEXTS_PER_REQUEST))
    return [found for batch in batches for found in _request(settings, batch, settings.timeout_seconds, retries=2)]


def encode_in_time(settings: Embedding, texts: Sequence[str]) -> list[Encoding]:
    """For a caller who is waiting: one attempt, within the query timeout."""
    if monotonic() < _resting_until.get(settings, 0):
        raise _unavailable(settings, "it failed a moment ago")
    import litellm  # noqa: F401  # takes seconds, which must not count against the model

    seconds = settings.query_timeout_seconds
    worker = ThreadPoolExecutor(1)
    try:
        # Not every provider in LiteLLM keeps to the timeout that it is given.
        return worker.submit(_request, settings, texts, seconds, retries=0).result(seconds)
    except (TimeoutError, EmbedderUnavailable) as error:
        _resting_until[settings] = monotonic() + REST_SECONDS
        raise _unavailable(settings, type(error.__cause__ or error).__name__) from error
    finally:
        worker.shutdown(wait=False)


def _request(settings: Embedding, texts: Sequence[str], seconds: float, retries: int) -> list[Encoding]:
    import litellm

    from trident.llm.endpoint import api_key_for

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    key = api_key_for(settings.api_base, settings.api_key.get_secret_value() if settings.api_key else None)
    try:
        reply = litellm.embedding(
            settings.model, list(texts), api_base=settings.api_base, api_key=key, timeout=seconds, max_retries=retries
        )
        rows = sorted(reply.data, key=lambda row: row["index"])
        vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
    except Exception as error:  # Providers raise their own types, whose messages may quote the text.
        raise _unavailable(settings, type(error).__name__) from error
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
        raise _unavailable(settings, "its reply was not one vector a text")
    return [Encoding(vector, _NO_TOKENS) for vector in normalise(vectors)]


def _unavailable(settings: Embedding, reason: str) -> EmbedderUnavailable:
    return EmbedderUnavailable(
        f"The embedding model {settings.model} is not answering ({reason}). Check [embedding] in trident.toml."
    )
