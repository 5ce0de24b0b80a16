"""DVC's cache, read and written in its documented layout: each file once, under its MD5.

Going through DVC would take a process for each snapshot, and its `gc` cannot rewrite one.
"""

import json
from collections.abc import Iterable
from hashlib import md5
from pathlib import Path

from trident.errors import TridentError
from trident.files import save_atomic
from trident.home import Home

Listing = dict[str, str]  # checksum by path

_LISTING_SUFFIX = ".dir"


class DamagedSnapshotError(TridentError):
    """A file of a snapshot is missing, or does not match its checksum."""


def checksum_of(content: bytes) -> str:
    return md5(content, usedforsecurity=False).hexdigest()


def listing_checksum(listing: Listing) -> str:
    """What dvc.lock holds for a folder with these files."""
    return checksum_of(_encoded(listing)) + _LISTING_SUFFIX


def path_of(home: Home, checksum: str) -> Path:
    return home.snapshots.joinpath(".dvc/cache/files/md5", checksum[:2], checksum[2:])


def holds(home: Home, checksums: Iterable[str]) -> bool:
    return all(path_of(home, checksum).exists() for checksum in checksums)


def read(home: Home, checksum: str) -> bytes:
    """A damaged file is moved aside, so that the next snapshot or pull stores a good one in its place."""
    path = path_of(home, checksum)
    if path.exists():
        content = path.read_bytes()
        if checksum_of(content) == checksum.removesuffix(_LISTING_SUFFIX):
            return content
        path.replace(path.with_name(f"{path.name}.damaged"))
    raise DamagedSnapshotError(
        f"{path} is missing or fails its checksum. `trident snapshot pull` fetches it from a remote; "
        "without one, pick another snapshot from `trident snapshot list`."
    )


def write(home: Home, content: bytes, suffix: str = "") -> str:
    checksum = checksum_of(content) + suffix
    save_atomic(path_of(home, checksum), content)
    return checksum


def read_listing(home: Home, checksum: str) -> Listing:
    return {entry["relpath"]: entry["md5"] for entry in json.loads(read(home, checksum))}


def write_listing(home: Home, listing: Listing) -> str:
    return write(home, _encoded(listing), _LISTING_SUFFIX)


def keep_only(home: Home, listings: Iterable[str]) -> None:
    """Delete every file that none of these listings names."""
    used = set(listings)
    used.update(*(read_listing(home, listing).values() for listing in used.copy() if holds(home, [listing])))
    for path in (home.snapshots / ".dvc" / "cache").rglob("*"):
        if path.is_file() and path.parent.name + path.name not in used:
            path.chmod(0o600)  # DVC makes them read-only, and Windows would refuse
            path.unlink()


def _encoded(listing: Listing) -> bytes:
    return json.dumps([{"md5": listing[path], "relpath": path} for path in sorted(listing)]).encode()
