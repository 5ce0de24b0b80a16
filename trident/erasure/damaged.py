"""Erases from what a restore set aside. Its markdown may be the only copy of a hand edit, so that is kept."""

import gzip
import zlib
from contextlib import suppress
from pathlib import Path

from trident.erasure.files import rename_under, without_erased
from trident.erasure.tombstones import Tombstones
from trident.files import save_atomic
from trident.home import Home
from trident.markdown.blocks import find_blocks, with_block
from trident.markdown.entries import BLOCK, split_pieces
from trident.snapshots.documents import COMPRESSED, packed
from trident.snapshots.loading import DAMAGED_FOLDER

_MARKDOWN = (f".md{COMPRESSED}", f".markdown{COMPRESSED}")


def damaged_files(home: Home) -> dict[Path, str | None]:
    """Each file with its markdown. None stands for one that cannot be cleaned, such as a database."""
    paths = sorted((home.path / DAMAGED_FOLDER).rglob("*"))
    return {path: _markdown_in(path) for path in paths if not path.is_dir()}


def erase_from_damaged(home: Home, tombstones: Tombstones) -> list[str]:
    """Returns what could not be written."""
    problems = []
    for path, text in damaged_files(home).items():
        try:
            if text and (kept := _cleaned(text, tombstones)).strip():
                save_atomic(path, packed(kept))
            else:
                path.unlink()
        except OSError as error:
            problems.append(f"Cannot erase from {path}: {error.strerror}. Delete it yourself.")
    folder = home.path / DAMAGED_FOLDER
    for path in sorted([folder, *folder.rglob("*")], reverse=True):
        with suppress(OSError):  # only an empty folder goes
            path.rmdir()
    rename_under(folder, tombstones)
    return problems


def _markdown_in(path: Path) -> str | None:
    if not path.name.lower().endswith(_MARKDOWN) or path.is_symlink():
        return None
    try:
        return gzip.decompress(path.read_bytes()).decode()
    except (OSError, EOFError, zlib.error, UnicodeDecodeError):
        return None


def _cleaned(text: str, tombstones: Tombstones) -> str:
    """Trident's headings and its other blocks hold no edit, and may give away what was erased in other words."""
    for block in find_blocks(text):
        pieces = split_pieces(block.body) if block.name == BLOCK else []
        kept = [each for each in pieces if each.type in ("entry", "other") and each.memory_id not in tombstones.ids]
        text = with_block(text, block.name, "".join(piece.raw for piece in kept))
    return without_erased(text, tombstones)
