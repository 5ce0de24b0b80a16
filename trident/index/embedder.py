"""The local embedding model: all-MiniLM-L6-v2 as int8 ONNX, with no torch."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trident.errors import TridentError

Floats = NDArray[np.float32]

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MODEL_FILE = "onnx/model_quantized.onnx"
TOKENIZER_FILE = "tokenizer.json"
DIMENSIONS = 384
MAX_TOKENS = 256
RECENT_TEXTS = 16
MOST_DEFAULT_THREADS = 4  # a backfill should leave a larger machine usable
# Truncation comes after tokenising, so a huge text is cut first.
MAX_CHARS = MAX_TOKENS * 16


class EmbedderUnavailable(TridentError):
    """The embedding model cannot be downloaded, loaded or reached."""


@dataclass(frozen=True, slots=True)
class Encoding:
    """A text's unit vector and, from a model that offers them, a vector for each token."""

    vector: Floats
    token_vectors: Floats
    token_starts: Sequence[int] = ()


class LocalEmbedder:
    """Embeds texts on this machine. Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
            self._session = onnxruntime.InferenceSession(
                folder / MODEL_FILE, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a narrower base class.
            raise EmbedderUnavailable(
                f"The embedding model in {folder} cannot be loaded ({error}). "
                "Delete that folder and run `trident sync` to download it again."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        # A stored memory is classified, compared and indexed, one after the other.
        self._encode_recent = lru_cache(RECENT_TEXTS)(self._encode_one)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Return one unit vector a text, as a matrix."""
        vectors = [encoding.vector for encoding in self.encode(texts)]
        return np.array(vectors, dtype=np.float32).reshape(len(texts), DIMENSIONS)

    def encode(self, texts: Sequence[str], threads: int | None = None) -> list[Encoding]:
        """Return each text's vector and token vectors."""
        if len(texts) == 1:
            return [self._encode_recent(texts[0])]
        # Arrow counts the cores that this process may use, and obeys OMP_NUM_THREADS.
        threads = threads or min(pa.cpu_count(), MOST_DEFAULT_THREADS)
        if threads == 1:
            return [self._encode_one(text) for text in texts]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(self._encode_one, texts))

    def knows(self, word: str) -> bool:
        """Whether it is among the 20,000 or so English words of the model's vocabulary."""
        return self._tokenizer.token_to_id(word.lower()) is not None

    def _encode_one(self, text: str) -> Encoding:
        # The int8 model scales its activations over the whole batch, so a text's vector would
        # depend on its batch mates. Alone it is reproducible, and no time goes on padding.
        encoded = self._tokenizer.encode(text[:MAX_CHARS].encode(errors="replace").decode())
        ids = np.array([encoded.ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        hidden = self._session.run(None, inputs)[0][0]
        # Characters outside the vocabulary all become one token, and would match each other.
        known = [at for at, token in enumerate(encoded.tokens) if token not in ("[CLS]", "[SEP]", "[UNK]")]
        offsets = encoded.offsets
        return Encoding(normalise(hidden.mean(axis=0)), hidden[known], [offsets[at][0] for at in known])


def normalise(vectors: Floats) -> Floats:
    """Scale the last axis to unit length."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), dtype=np.float32)


def model_folder(download: bool = True) -> Path:
    """Return the model's folder in the Hugging Face cache, downloading what is missing."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", REVISION)
    missing = [name for name in (TOKENIZER_FILE, MODEL_FILE) if not (folder / name).exists()]
    if missing and not download:
        raise EmbedderUnavailable("The embedding model is not downloaded yet. Run `trident sync` while online.")
    for name in missing:
        _download(name)
    return folder


def _download(name: str) -> None:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(REPOSITORY, name, revision=REVISION, token=False)
    except Exception as error:  # The hub's own errors, its HTTP client's, and the disk's.
        raise EmbedderUnavailable(
            f"The embedding model {REPOSITORY} could not be downloaded ({type(error).__name__}). "
            "Run `trident sync` again while online."
        ) from error


def local_embedder(download: bool = True) -> LocalEmbedder:
    """Return the process's local embedder, or raise `EmbedderUnavailable`."""
    return _load(model_folder(download))


_load = cache(LocalEmbedder)
