"""Recognises a stored message in a transcript that is read again, although more of it is masked by now.

A message is known by its masked words, and a release may mask more of them than the one that stored it. Where it masks
fewer, the message is stored again: nothing tells that the words which now show were the hidden ones.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from trident.items import FILLER
from trident.sources.identity import Candidate
from trident.sources.masking import MASK
from trident.store.database import Database, Row

Place = tuple[str, object]  # a column, and the value that a stored copy would have there

_COVERED = re.compile(f"{re.escape(MASK)}|{FILLER}+")
_VOICE = ("conversation", "audience", "role", "speaker")


def adopt_stored_identity(db: Database, candidates: Sequence[Candidate]) -> None:
    """Give such a candidate the stored fingerprint, so that matching finds it."""
    placed = list(_with_places(candidates))
    stored = defaultdict(list)
    for row in _unmatched_rows(db, placed):
        for column in ("source_id", "time", "position"):
            stored[*(row[name] for name in _VOICE), column, row[column]].append(row)
    taken: set[str] = set()
    for candidate, places in placed:
        row = candidate.row
        beside = (each for place in places for each in stored.get((*(row[name] for name in _VOICE), *place), ()))
        if same := next((each for each in beside if each["id"] not in taken and _fits(row["raw"], each["raw"])), None):
            taken.add(same["id"])
            row["fingerprint"] = same["fingerprint"]
            if row["source_id"] == same["source_id"]:
                row["id"] = same["id"]
            # Two secrets mask to the same words, but under its stored fingerprint each is the first.
            candidate.at_this_time = 0
            candidate.in_this_read = None if candidate.in_this_read is None else 0


def _with_places(candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, list[Place]]]:
    """Those with a mask. A read that goes on from a cursor meets no stored message."""
    positions: Counter[str] = Counter()
    for candidate in (each for each in candidates if not each.read.is_resumed):
        row = candidate.row
        when: Place = ("time", row["time"]) if candidate.has_time else ("position", positions[row["conversation"]])
        positions[row["conversation"]] += 1
        if MASK in row["raw"]:
            yield candidate, [("source_id", row["source_id"]), when] if candidate.has_id else [when]


def _unmatched_rows(db: Database, placed: Sequence[tuple[Candidate, list[Place]]]) -> list[Row]:
    """Stored messages at those places, whose words none of these candidates has."""
    if not placed:
        return []
    values: dict[str, set[object]] = {name: set() for name in ("conversation", "source_id", "time", "position")}
    for candidate, places in placed:
        for column, value in (("conversation", candidate.row["conversation"]), *places):
            values[column].add(value)
    ids = db.column(
        """
        SELECT id FROM messages
        WHERE conversation IN (SELECT unnest($conversation::VARCHAR[]))
          AND fingerprint NOT IN (SELECT unnest($fingerprint::BIGINT[]))
          AND (source_id IN (SELECT unnest($source_id::VARCHAR[])) OR time IN (SELECT unnest($time::TIMESTAMPTZ[]))
               OR position IN (SELECT unnest($position::BIGINT[])))
        """,
        {name: list(some) for name, some in values.items()}
        | {"fingerprint": [candidate.row["fingerprint"] for candidate, _ in placed]},
    )
    columns = f"id, fingerprint, source_id, time, position, raw, {', '.join(_VOICE)}"
    sql = f"SELECT {columns} FROM messages WHERE id IN (SELECT unnest(?)) ORDER BY position"
    return db.rows(sql, [ids]) if ids else []


def _fits(covered: str, text: str) -> bool:
    """Whether the text has all that the covered one shows, in order and at both ends."""
    first, *rest = _COVERED.split(covered)
    if not text.startswith(first):
        return False
    cursor = len(first)
    for part in rest[:-1]:
        if (found := text.find(part, cursor)) < 0:
            return False
        cursor = found + len(part)
    return text.endswith(rest[-1], cursor)
