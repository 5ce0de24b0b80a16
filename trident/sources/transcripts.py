"""A transcript that can be read from a cursor on, and its commonest kind, a file."""

import os
import re
import sqlite3
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import blake2b
from pathlib import Path
from typing import IO, Any

from zstandard import ZstdError

from trident.sources.formats.reader import Session
from trident.sources.records import (
    Record,
    UnreadableError,
    check_decompressed_size,
    decompressed,
    json_elements,
    json_lines,
)

Place = dict[str, Any]  # where a read stopped, as JSON

EXPORT_NAME = re.compile(r"(?:^|/)conversations?(?:[-_ ]?\(?\d+\)?)?\.json$", re.IGNORECASE)
SEAM_BYTES = 32768
READ_ERRORS = (UnreadableError, OSError, EOFError, sqlite3.Error, zipfile.BadZipFile, zlib.error, ZstdError)


@dataclass(kw_only=True)
class Transcript(ABC):
    name: str  # in messages to the user, and the key of its cursor
    signature: str
    session: Session
    saved_at: datetime
    format: str | None = None  # None if its records must tell
    is_named: bool = False  # the user named it, so it must yield messages

    @abstractmethod
    def continues(self, place: Place) -> bool:
        """Whether what was read up to there is unchanged."""

    @abstractmethod
    def records(self, place: Place) -> Iterator[Record]: ...

    @abstractmethod
    def place_after(self, record: Record) -> Place:
        """Empty if a read cannot go on from there."""


@dataclass(kw_only=True)
class TranscriptFile(Transcript):
    path: Path
    size: int  # when it was found

    @classmethod
    def at(cls, path: Path, session: Session, *, is_named: bool = False) -> "TranscriptFile":
        status = path.stat()
        return cls(
            path=path,
            size=status.st_size,
            name=printable(path),
            signature=f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}",
            session=session,
            saved_at=datetime.fromtimestamp(status.st_mtime, UTC),
            is_named=is_named,
        )

    def continues(self, place: Place) -> bool:
        # A file that changed without growing was edited somewhere.
        return self.path.stat().st_size > place["offset"] and self.begins_with(place)

    def begins_with(self, place: Place) -> bool:
        return bool(self._seam(place["offset"]) == place["seam"])

    def records(self, place: Place) -> Iterator[Record]:
        suffix = self.path.suffix.lower()
        with self.path.open("rb") as file:
            if suffix == ".zip":
                yield from _export_records(file)
            elif suffix == ".zst":
                yield from (record._replace(resume_at=None) for record in json_lines(decompressed(file)))
            elif _is_document(file):
                yield from json_elements(file)
            else:
                file.seek(place.get("offset", 0))
                growing = not re.search(r"\.jsonl\.(?:reset|deleted)\.", self.path.name)
                yield from json_lines(file, file.tell(), place.get("line", 1), growing=growing)

    def place_after(self, record: Record) -> Place:
        if not record.resume_at:
            return {}
        offset, line = record.resume_at
        return {"offset": offset, "line": line, "seam": self._seam(offset)}

    def _seam(self, offset: int) -> str:
        """A digest of both ends of what was read. All of it would cost as much as the file is long."""
        with self.path.open("rb") as file:
            head = file.read(min(offset, SEAM_BYTES))
            file.seek(max(offset - SEAM_BYTES, 0))
            return blake2b(head + file.read(min(offset, SEAM_BYTES)), digest_size=8).hexdigest()


def printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _is_document(file: IO[bytes]) -> bool:
    """A list of objects, or an indented object, whatever the file is called."""
    head = file.read(4096)
    file.seek(0)
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*(?:\[\s*[{\]]|\{[ \t]*\r?\n\s*\")", head))


def _export_records(file: IO[bytes]) -> Iterator[Record]:
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if EXPORT_NAME.search(member.filename)]
        check_decompressed_size(sum(member.file_size for member in members))
        for member in sorted(members, key=lambda member: member.filename):
            with _unpacked(archive, member) as stream:
                yield from json_elements(stream)


@contextmanager
def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    try:
        stream = archive.open(member)
    except RuntimeError:
        raise UnreadableError("The zip is encrypted, or packed in an unknown way. Unpack it, and sync that.") from None
    with stream:
        yield stream
