"""mem0's side of the comparison. It runs in mem0's own environment, so it imports nothing of Trident's.

The argument is a JSON file that names a function below and its arguments. The result is printed as JSON.
"""

import json
import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

MODEL, DIMENSIONS = "Xenova/all-MiniLM-L6-v2", 384
USER = {"user_id": "benchmark"}
BATCH = 1000


@contextmanager
def opened(folder: str) -> Iterator[Any]:
    """Hybrid search on local Qdrant, with Trident's embedding model at full precision and one thread."""
    import fastembed
    from fastembed.common.model_description import ModelSource, PoolingType
    from mem0 import Memory
    from mem0.embeddings import fastembed as provider
    from spacy.lang.en import stop_words

    Path(folder).mkdir(parents=True, exist_ok=True)
    dense = fastembed.TextEmbedding
    if MODEL not in {known["model"] for known in dense.list_supported_models()}:
        dense.add_custom_model(MODEL, PoolingType.MEAN, normalization=True, sources=ModelSource(MODEL), dim=DIMENSIONS)
    provider.TextEmbedding = partial(dense, threads=1, cache_dir=os.environ["PEER_MODELS"])
    parts = {
        "embedder": ("fastembed", {"model": MODEL, "embedding_dims": DIMENSIONS}),
        "vector_store": ("qdrant", {"path": f"{folder}/vectors", "embedding_model_dims": DIMENSIONS}),
        "llm": ("openai", {"api_key": "none"}),  # required, and never called
    }
    config = {part: {"provider": name, "config": options} for part, (name, options) in parts.items()}
    memory = Memory.from_config(config | {"history_db_path": f"{folder}/history.db"})
    # Its default encoder, given spaCy's stop words so that it needs no further download.
    memory.vector_store._bm25_encoder = fastembed.SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=folder, stopwords=stop_words.STOP_WORDS
    )
    with closing(memory.vector_store.client):
        yield memory


def found(memory: Any, question: str, limit: int) -> list[str]:
    return [hit["metadata"]["turn"] for hit in memory.search(question, filters=USER, top_k=limit)["results"]]


def ingest_and_ask(stores: list[dict[str, Any]], limit: int) -> dict[str, Any]:
    """Loading the models is not timed."""
    seconds, answers = 0.0, []
    for store in stores:
        with opened(store["folder"]) as memory:
            found(memory, "Load the models", limit)
            start = time.perf_counter()
            for turn, text in store["turns"]:
                memory.add(text, metadata={"turn": turn}, infer=False, **USER)
            seconds += time.perf_counter() - start
            if not memory.vector_store.keyword_search("photo"):
                raise SystemExit("mem0's keyword search is off, so the comparison would be unfair.")
            answers.append([found(memory, question, limit) for question in store["questions"]])
    return {"seconds": seconds, "answers": answers}


def fill(folder: str, texts: list[str], copies: list[tuple[int, str]], noise: float) -> None:
    """Each copy is a text's number and a tag. It gets that text's vector, with noise. A stopped run goes on."""
    import numpy as np
    from mem0.utils.lemmatization import lemmatize_for_bm25

    dice = np.random.default_rng(0)
    with opened(folder) as memory:
        vectors = np.array([memory.embedding_model.embed(text) for text in texts])
        lemmas = [lemmatize_for_bm25(text) for text in texts]
        stored = memory.vector_store.client.count(memory.collection_name).count
        for first in range(stored, len(copies), BATCH):
            batch = copies[first : first + BATCH]
            noisy = vectors[[at for at, _ in batch]] + dice.normal(0, noise, (len(batch), DIMENSIONS))
            payloads = [
                USER | {"data": texts[at] + tag, "text_lemmatized": lemmas[at] + tag, "turn": str(at)}
                for at, tag in batch
            ]
            memory.vector_store.insert(noisy.tolist(), payloads, [str(uuid.uuid4()) for _ in batch])


def time_searches(folder: str, questions: list[str], warm_up: int, limit: int) -> list[float]:
    times = []
    with opened(folder) as memory:
        for question in questions:
            start = time.perf_counter()
            hits = found(memory, question, limit)
            times.append(1000 * (time.perf_counter() - start))
            if not hits:
                raise SystemExit(f"mem0 found nothing for {question!r}.")
    return times[warm_up:]


def search_once(folder: str, question: str, limit: int) -> None:
    with opened(folder) as memory:
        print(found(memory, question, limit), flush=True)


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_bytes())
    print(json.dumps(globals()[job["function"]](**job["arguments"])))
