"""What is known about the index without opening it, in small files beside it."""

import json
import os
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from trident.files import save_atomic
from trident.home import Home

LOCK = "index"
LEDGER = "files.json"
CHECKSUMS = "checksums.json"
FORMAT = 2  # raise it when rows, terms or passages change, and indexes are rebuilt


@dataclass(frozen=True)
class IndexState:
    generation: str  # the folder that holds the table; a rewrite makes a new one
    model: str
    dimensions: int
    keywords_through: int = 0  # the last change that is indexed but still waits for its vectors
    compacted_version: int = 0
    trained_rows: int = 0  # the table's size when the vector index was last trained
    format: int = FORMAT


def read_state(home: Home) -> IndexState | None:
    try:
        state = IndexState(**json.loads((home.index / "state.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return state if state.format == FORMAT else None


def save_state(home: Home, state: IndexState) -> None:
    save_atomic(home.index / "state.json", json.dumps(asdict(state)).encode())


def write_stamp(home: Home) -> bytes:
    """Changes whenever an updater has had its turn, so that a slower one knows to look again."""
    try:
        return (home.index / "stamp").read_bytes()
    except FileNotFoundError:
        return b""


def renew_stamp(home: Home) -> bytes:
    stamp = os.urandom(16)
    (home.index / "stamp").write_bytes(stamp)
    return stamp


def record_files(home: Home, state: IndexState) -> None:
    """Note the files of a sound index, so that damage shows without reading them."""
    # LanceDB never changes a file, apart from its hint at the latest version.
    files = {
        str(path.relative_to(home.index)): path
        for path in (home.index / state.generation).rglob("*")
        if path.is_file() and "hint" not in path.name
    }
    known = _load(home, CHECKSUMS)
    checksums = {name: known[name] if name in known else _checksum(path) for name, path in files.items()}
    save_atomic(home.index / CHECKSUMS, json.dumps(checksums).encode())
    save_atomic(home.index / LEDGER, json.dumps({name: _signature(path) for name, path in files.items()}).encode())


def has_altered_files(home: Home) -> bool:
    """Altered bytes may still be readable, as wrong text. A missing file may have been cleaned up."""
    files = ((home.index / name, checksum) for name, checksum in _load(home, CHECKSUMS).items())
    return any(path.exists() and _checksum(path) != checksum for path, checksum in files)


def suspect(home: Home) -> None:
    """Have the next update read the whole index, to see whether it is damaged."""
    (home.index / LEDGER).unlink(missing_ok=True)


def looks_sound(home: Home) -> bool:
    ledger = _load(home, LEDGER)
    return bool(ledger) and all(_signature(home.index / name) == signature for name, signature in ledger.items())


def _load(home: Home, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads((home.index / name).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _signature(path: Path) -> list[int]:
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]
