"""Deterministic ids: the same input gives the same id on every run and machine."""

from hashlib import blake2b

ID_CHARS = 16


def make_id(*parts: object) -> str:
    return blake2b("\x1f".join(map(str, parts)).encode(), digest_size=ID_CHARS // 2).hexdigest()
