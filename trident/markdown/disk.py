"""Reads and writes of files that people and agents may be editing at the same moment."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from trident.errors import TridentError
from trident.files import DRAFT_MARK, save_atomic

MAX_FILE_MB = 64
MISSING = "missing"


def signature(path: str | Path) -> str:
    """Changes whenever the file does, and costs no read."""
    try:
        status = os.stat(path)  # noqa: PTH116  (every file, on every run: building a Path costs more than the call)
    except OSError:
        return MISSING
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def read_text(path: Path) -> str:
    """The file as it is, with its BOM and line endings. A missing file is empty."""
    try:
        if path.stat().st_size > MAX_FILE_MB * 2**20:
            raise TridentError(f"{path} is over {MAX_FILE_MB} MB, so it was left alone. Split it into smaller files.")
        return path.read_bytes().decode()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise TridentError(f"{path} is not in UTF-8, so it was left alone. Save it as UTF-8.") from None
    except OSError as error:
        raise TridentError(f"Cannot read {path}: {error.strerror}. Check the file and its permissions.") from error


def swap_text(path: Path, old: str, new: str) -> bool:
    """Replace the file in one step, unless somebody changed it since `old` was read. No text removes it."""
    try:
        if new == old:
            _drop_companions(path.resolve())  # a writer may have been killed just after it replaced the file
            return True
        return _swap(path.resolve(), old, new, remove=not new and not path.is_symlink())
    except OSError as error:
        if blocker := next((parent for parent in path.parents if os.path.isfile(parent)), None):  # noqa: PTH113  (never raises)
            raise TridentError(
                f"{blocker} is a file, and the markdown needs a folder there. "
                "Move the file away, or set `workspace` to a folder in trident.toml."
            ) from error
        raise TridentError(f"Cannot write {path}: {error.strerror}. Check the disk and the permissions.") from error


def sweep_drafts(folder: Path) -> None:
    """Remove what a killed writer left behind, since it may hold text that has been erased."""
    for leftover in folder.glob(f".*.{DRAFT_MARK}*"):
        leftover.unlink(missing_ok=True)


def _swap(path: Path, old: str, new: str, remove: bool) -> bool:
    draft, replaced = _companions(path)
    try:
        for name in os.listdir(path.parent) if path.parent.is_dir() else ():  # noqa: PTH208  (glob compiles a pattern)
            if name.startswith(f".{draft.name}."):  # a killed writer's, named for its process
                path.with_name(name).unlink(missing_ok=True)
        save_atomic(draft, new.encode())
        replaced.unlink(missing_ok=True)
        with suppress(OSError):  # the file may be new, and not every file system has hard links
            shutil.copymode(path, draft)
            replaced.hardlink_to(path)
        if read_text(path) != old:
            return False
        if remove:
            path.unlink()
        else:
            draft.replace(path)
        if replaced.exists() and read_text(replaced) != old:  # an editor got in between the check and the rename
            replaced.replace(path)
            return False
        return True
    finally:
        _drop_companions(path)


def _companions(path: Path) -> list[Path]:
    """Where the new text waits, and where the old file stays until it is known to hold no edit."""
    return [path.with_name(f".{path.name}.{DRAFT_MARK}{role}") for role in ("new", "old")]


def _drop_companions(path: Path) -> None:
    for companion in _companions(path):
        if companion.exists():  # unlinking fails on a read-only disk even when there is no such file
            companion.unlink()
