"""File writes that survive a crash."""

import os
import threading
from pathlib import Path

DRAFT_MARK = "trident-"  # by which a killed writer's drafts are found among the user's own files


def save_atomic(path: Path, content: bytes) -> bool:
    """Replace the file in one step, keeping its mode. Returns False if it already held this content."""
    path = path.resolve()  # write through a link, so that it stays one
    exists = path.exists()
    if exists and path.read_bytes() == content:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{DRAFT_MARK}{threading.get_native_id()}")
    try:
        with draft.open("wb") as file:
            draft.chmod(path.stat().st_mode if exists else 0o600)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return True
