"""Whose each line is, in a file that a host has named with its turns.

The claims are kept in `claims/` in the home, outside the store: a restore takes the store back, and the lines are
then read again. They hold no text.
"""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from trident.files import save_atomic
from trident.home import Home
from trident.ids import make_id
from trident.sources.records import Record, UnreadableError

CLAIMED = " claimed"  # in the signature of a cursor whose file has claims


class Claim(NamedTuple):
    """It holds wherever the line itself does not say."""

    agent: str
    audience: str
    by_owner: bool = False


class ClaimedLine(NamedTuple):
    number: int
    digest: str
    claim: Claim


@dataclass
class Claims:
    lines: list[ClaimedLine] = field(default_factory=list)
    place: dict[str, object] = field(default_factory=dict)  # where they end
    signature: str = ""  # the file's, when every line had a claim
    audiences: set[str] = field(default_factory=set)  # of the turns so far
    names_sessions: bool = False  # its lines call a session what the turns do


class Lookup:
    """Gives out each line's claim once, in the file's order."""

    def __init__(self, claims: Claims) -> None:
        self._claims: defaultdict[tuple[int, str], list[Claim]] = defaultdict(list)
        for line in reversed(claims.lines):  # a JSON list can have all its messages on one line
            self._claims[line.number, line.digest].append(line.claim)

    def take(self, record: Record) -> Claim | None:
        left = self._claims.get((record.line, digest(record)))
        return left.pop() if left else None


def digest(record: Record) -> str:
    return make_id(ascii(record.raw) if record.value is None else json.dumps(record.value, sort_keys=True))


def claims_file(home: Home, transcript: str) -> Path:
    """Not named .json: an erasure would cover a line's number there, if that number were the erased text."""
    return home.path / "claims" / make_id(transcript)


def load_claims(home: Home, transcript: str) -> Claims | None:
    path = claims_file(home, transcript)
    try:
        saved = json.loads(path.read_bytes())
        claims = [Claim(*claim) for claim in saved["claims"]]
        lines = [ClaimedLine(number, words, claims[index]) for number, words, index in saved["lines"]]
        return Claims(lines, saved["place"], saved["signature"], set(saved["audiences"]), saved["names_sessions"])
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, LookupError):
        raise UnreadableError(f"{path}, which says whose a transcript's lines are, is damaged. Delete it.") from None


def save_claims(home: Home, transcript: str, claims: Claims) -> None:
    indexes: dict[Claim, int] = {}
    lines = [(line.number, line.digest, indexes.setdefault(line.claim, len(indexes))) for line in claims.lines]
    saved = vars(claims) | {"lines": lines, "claims": list(indexes), "audiences": sorted(claims.audiences)}
    save_atomic(claims_file(home, transcript), json.dumps(saved, separators=(",", ":")).encode())
