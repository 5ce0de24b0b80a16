"""Failures that a user can act on."""


class TridentError(Exception):
    """Its message names the cause and the next step, and quotes no conversation text: Prefect stores it."""


class NotFoundError(TridentError):
    """Nothing that the caller may see has that id. Another audience's item fails the same way."""


class DamagedStoreError(TridentError):
    """The database cannot be read."""


def is_disk_full(error: Exception) -> bool:
    """DuckDB and LanceDB give the system's words for it, and no error number."""
    return any(sign in str(error) for sign in ("No space left", "File too large", "quota exceeded"))
