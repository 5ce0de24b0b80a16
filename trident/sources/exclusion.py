"""What `sources.exclude` keeps from being read."""

import os
import unicodedata
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from trident.home import Home


def is_excluded(home: Home, *names: str) -> bool:
    patterns = _patterns(home.settings.sources.exclude)
    return bool(patterns) and any(fnmatchcase(_folded(name), each) for name in names if name for each in patterns)


def is_path_excluded(home: Home, folder: Path, inside: str = "") -> bool:
    """By its name, by that of a folder on the way `inside`, or by the whole path of it or anything above it."""
    if not home.settings.sources.exclude:
        return False
    path = folder / inside
    return is_excluded(home, path.name, *Path(inside).parts, *(each.as_posix() for each in (path, *path.parents)))


@cache
def _patterns(written: tuple[str, ...]) -> frozenset[str]:
    """Each way to take what was written, since a pattern that misses lets in what the user meant to keep out."""
    patterns = set()
    for pattern in written:
        path = os.path.expanduser(os.path.expandvars(pattern.strip()).replace("\\", "/"))  # noqa: PTH111
        patterns.add(path)
        if Path(path).is_absolute():
            patterns.add(os.path.realpath(path))  # the paths that it is matched with are resolved
        elif "/" in path.rstrip("/"):
            patterns.add(f"*/{path.removeprefix('./')}")
    patterns |= {pattern.replace("[", "[[]") for pattern in patterns}
    return frozenset(_folded(pattern).rstrip("/") for pattern in patterns)


def _folded(name: str) -> str:
    """Windows and macOS ignore case, and macOS may store an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
