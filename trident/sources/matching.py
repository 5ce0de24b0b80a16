"""Tells which messages the store already has.

A message is a stored one if it has the same id and the same words. Failing that, the store's messages with the same
words at the same time are paired with it in order. A transcript that tells its conversation again with no times, or
with other times, is paired by words and occurrence alone.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

from trident.sources.identity import Candidate
from trident.store.database import Database

Words = tuple[str, str, int, datetime | None]  # conversation, audience, fingerprint, and the time if it counts

MIN_RETOLD = 3  # fewer equal messages at the start of another file may be chance


def stored_ids(db: Database, candidates: Sequence[Candidate]) -> set[str]:
    ids = [candidate.row["id"] for candidate in candidates]
    return set(db.column("SELECT id FROM messages WHERE id IN (SELECT unnest(?::VARCHAR[]))", [ids]))


def unstored(db: Database, candidates: Sequence[Candidate], known: set[str]) -> list[Candidate]:
    _judge_retellings(db, candidates, known)
    twins = _count_twins(db, [candidate for candidate in candidates if candidate.row["id"] not in known])
    new: dict[str, Candidate] = {}
    claimed: Counter[Words] = Counter()  # by later messages, through their ids
    for candidate in reversed(candidates):
        words, occurrence = _pairing(candidate)
        if candidate.row["id"] in known:
            claimed[words] += 1
        elif occurrence is None or occurrence + claimed[words] >= twins[words]:
            new.pop(candidate.row["id"], None)  # the first copy decides the place
            new[candidate.row["id"]] = candidate
    return list(reversed(new.values()))


def _pairing(candidate: Candidate) -> tuple[Words, int | None]:
    row = candidate.row
    words = row["conversation"], row["audience"], row["fingerprint"]
    if candidate.read.retold.get(row["conversation"]) or not (candidate.has_time or candidate.has_id):
        return (*words, None), candidate.in_this_read
    return (*words, row["time"]), candidate.at_this_time if candidate.has_time else None


def _count_twins(db: Database, candidates: Sequence[Candidate]) -> Counter[Words]:
    wanted = [words for words, occurrence in map(_pairing, candidates) if occurrence is not None]
    if not wanted:
        return Counter()
    conversations, _, fingerprints, times = (list(set(column)) for column in zip(*wanted, strict=True))
    span = [] if None in times else [min(times), max(times)]
    rows = db.arrow(
        f"""
        SELECT conversation, audience, fingerprint, time, count(*) AS copies FROM messages
        WHERE conversation IN (SELECT unnest(?::VARCHAR[])) AND fingerprint IN (SELECT unnest(?::BIGINT[]))
        {"AND time BETWEEN ? AND ?" if span else ""} GROUP BY ALL
        """,
        [conversations, fingerprints, *span],
    )
    twins: Counter[Words] = Counter()
    for row in rows.to_pylist():
        for time in (row["time"], None):
            twins[row["conversation"], row["audience"], row["fingerprint"], time] += row["copies"]
    return twins


def _judge_retellings(db: Database, candidates: Sequence[Candidate], known: set[str]) -> None:
    openings = defaultdict(list)
    for candidate in candidates:
        if candidate.in_this_read is not None and candidate.row["conversation"] not in candidate.read.retold:
            openings[candidate.row["conversation"]].append(candidate)
    if not openings:
        return
    rows = db.rows(
        """
        SELECT conversation, list(fingerprint ORDER BY position) AS opening FROM messages
        WHERE conversation IN (SELECT unnest(?::VARCHAR[])) AND position < ? GROUP BY ALL
        """,
        [list(openings), max(map(len, openings.values()))],
    )
    stored = {row["conversation"]: row["opening"] for row in rows}
    for conversation, opening in openings.items():
        before = stored.get(conversation, [])
        opening[0].read.retold[conversation] = _is_retold(opening, before, known)


def _is_retold(opening: Sequence[Candidate], stored: Sequence[int], known: set[str]) -> bool:
    first = opening[0]
    if any(candidate.row["id"] in known for candidate in opening):
        return False  # its ids survived, so they can be trusted
    if first.read.is_rewritten and not first.has_time:
        return True
    same = [candidate.row["fingerprint"] == words for candidate, words in zip(opening, stored, strict=False)]
    return all(same) and len(same) >= (2 if first.read.is_rewritten else MIN_RETOLD)
