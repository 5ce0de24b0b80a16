"""What was erased, as ids and keyed hashes. Restores never roll it back."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from trident.erasure.phrases import Phrase, PhraseFinder, blank, keyed_hash
from trident.errors import TridentError
from trident.files import save_atomic
from trident.home import Home
from trident.settings.kinds import STANDING_FILE

if TYPE_CHECKING:
    import pyarrow as pa

TOMBSTONES_FILE = "tombstones.json"
TEXT_SUFFIXES = frozenset({".md", ".markdown", ".txt", ".log", ".jsonl", ".yaml"})
LONGEST_CACHED = 40  # characters; longer pieces seldom come again


@dataclass(frozen=True)
class Tombstone:
    """One erasure."""

    key: str
    at: float = 0  # seconds since 1970
    ids: list[str] = field(default_factory=list)  # messages and memories that went whole
    stale: list[str] = field(default_factory=list)  # summaries, and memories' entities, to be made again
    conversations: list[str] = field(default_factory=list)  # keyed hashes
    phrases: list[Phrase] = field(default_factory=list)


class Tombstones:
    def __init__(self, stones: Iterable[Tombstone] = ()) -> None:
        self.stones = list(stones)
        self.ids = {erased for stone in self.stones for erased in stone.ids}
        by_time = sorted(self.stones, key=lambda stone: stone.at)
        self.stale_until = {stale: stone.at for stone in by_time for stale in stone.stale}
        self._erased_until = {hashed: stone.at for stone in by_time for hashed in stone.conversations}
        phrases: defaultdict[str, list[Phrase]] = defaultdict(list)
        for stone in self.stones:
            phrases[stone.key] += map(Phrase._make, stone.phrases)
        self._keys = list(phrases)
        self._finders = [PhraseFinder(key, listed) for key, listed in phrases.items() if listed]
        self._is_suspect_again = lru_cache(1 << 18)(self._is_suspect)

    def __bool__(self) -> bool:
        return bool(self.stones)

    def blocks(self, message_id: str, conversation: str, time: datetime | None = None) -> bool:
        """Whether the message was erased whole. An erased conversation may go on: later messages are kept."""
        if message_id in self.ids:
            return True
        hashes = (keyed_hash(key, conversation) for key in self._keys) if self._erased_until else ()
        erased = (self._erased_until[hashed] for hashed in hashes if hashed in self._erased_until)
        return any(time is None or time.timestamp() <= until for until in erased)

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [span for finder in self._finders for span in finder.spans(text)]

    def suspects(self, texts: "pa.Array | pa.ChunkedArray") -> list[int]:
        """The places of the texts that may have spans. Arrow splits them, so Python sees each distinct piece once."""
        import pyarrow as pa
        import pyarrow.compute as pc

        split = pc.ascii_split_whitespace(texts if self._finders else texts[:0])
        pieces = pc.list_flatten(split)
        found = [
            piece
            for piece in pieces.unique().to_pylist()
            if (self._is_suspect_again if len(piece) <= LONGEST_CACHED else self._is_suspect)(piece)
        ]
        if not found:
            return []
        places = pc.list_parent_indices(split).filter(pc.is_in(pieces, pa.array(found, pieces.type)))
        return list(places.unique().to_pylist())

    def _is_suspect(self, piece: str) -> bool:
        return any(finder.may_be_in(piece) for finder in self._finders)

    def scrub(self, text: str) -> str:
        """The text with every erased phrase covered, at the same length."""
        return blank(text, self.spans(text)) if self._finders else text

    def scrub_name(self, name: str) -> str:
        """A file or a folder may be named after a project. Its suffix stays, and so do the workspace's own names."""
        suffix = Path(name).suffix if Path(name).suffix.lower() in TEXT_SUFFIXES else ""
        return name if name in (STANDING_FILE, "memory") else self.scrub(name.removesuffix(suffix)) + suffix


def tombstones_path(home: Home) -> Path:
    return home.path / TOMBSTONES_FILE


def load_tombstones(home: Home) -> Tombstones:
    path = tombstones_path(home)
    try:
        return parse_tombstones(path.read_bytes() if path.exists() else b"[]")
    except (orjson.JSONDecodeError, TypeError) as error:
        raise TridentError(
            f"{path} is damaged. Delete it, and `trident snapshot restore` brings it back from the snapshots."
        ) from error


@lru_cache(4)
def parse_tombstones(content: bytes) -> Tombstones:
    return Tombstones(Tombstone(**stone) for stone in orjson.loads(content))


def with_tombstones(present: Tombstones, added: Iterable[Tombstone]) -> bytes:
    """The union, in an order that is the same on every machine."""
    stones = {orjson.dumps(stone, default=list) for stone in [*present.stones, *added]}
    return b"[" + b",\n".join(sorted(stones)) + b"]"


def add_tombstones(home: Home, added: Iterable[Tombstone]) -> None:
    save_atomic(tombstones_path(home), with_tombstones(load_tombstones(home), added))
