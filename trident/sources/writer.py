"""Commits messages in batches, each together with the cursors and bad lines that belong to it."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa

from trident.audience import NOBODY, OWNER
from trident.erasure.tombstones import Tombstones, load_tombstones
from trident.home import Home
from trident.ids import make_id
from trident.signals.scope import owed_to_model
from trident.signals.support import follow_owner, follow_visibility
from trident.sources.cursors import save_cursors
from trident.sources.identity import Candidate, Numbering, fingerprint, storable
from trident.sources.masking import mask
from trident.sources.matching import stored_ids, unstored
from trident.sources.messages import BadLine, VisibilityChange
from trident.sources.remasked import adopt_stored_identity
from trident.stages import Report
from trident.store.changes import announce
from trident.store.database import Database, Row, transaction

BATCH_MESSAGES = 5000
BATCH_CHARACTERS = 8_000_000
MAX_REPORTED_LINES = 10

_UNKNOWN_SENDER = "Some turns name no sender. You can search them, but they do not count as your words."


class Writer:
    def __init__(self, home: Home, report: Report) -> None:
        self.home = home
        self.report = report
        self._empty()

    def _empty(self) -> None:
        self.cursors: dict[str, Row] = {}
        self._candidates: list[Candidate] = []
        self._reads: dict[str, Numbering] = {}  # by conversation
        self._changes: list[VisibilityChange] = []
        self._bad_lines: list[BadLine] = []
        self._characters = 0

    @property
    def is_full(self) -> bool:
        return len(self._candidates) + len(self._bad_lines) >= BATCH_MESSAGES or self._characters >= BATCH_CHARACTERS

    def add(self, entry: Candidate | VisibilityChange | BadLine) -> None:
        if isinstance(entry, VisibilityChange):
            self._changes.append(entry)
        elif isinstance(entry, BadLine):
            self._bad_lines.append(entry)
            self._characters += len(entry.raw)
        else:
            # Two transcripts of one conversation are matched through the store.
            if self._reads.get(entry.row["conversation"], entry.read) is not entry.read:
                self.commit()
            self._reads[entry.row["conversation"]] = entry.read
            self._candidates.append(entry)
            self._characters += len(entry.row["raw"])

    def commit(self) -> None:
        if not (self._candidates or self._changes or self._bad_lines or self.cursors):
            return
        if self._candidates:
            import trident.schemas.messages  # noqa: F401  (slow the first time, so not under the store's lock)
        with transaction(self.home) as db:
            added = self._store_messages(db) if self._candidates else 0
            changed = sum(_change_visibility(db, change) for change in self._changes)
            kept = self._keep_bad_lines(db)
            save_cursors(db, self.cursors.values())
        self.report.counts.update(new_messages=added)
        self.report.counts.update(+Counter(changed_messages=changed))
        for bad in kept:
            self.report.counts["skipped"] += 1
            if self.report.counts["skipped"] <= MAX_REPORTED_LINES:
                self.report.problems.append(f"{bad.source}, line {bad.line}: {bad.reason} It is kept in `bad_lines`.")
            elif self.report.counts["skipped"] == MAX_REPORTED_LINES + 1:
                self.report.problems.append("More lines were skipped. The store's table `bad_lines` has them all.")
        self._empty()

    def _store_messages(self, db: Database) -> int:
        from trident.schemas.checking import checked
        from trident.schemas.messages import ARROW_SCHEMA, VALUES

        candidates = self._candidates
        # Loaded under the lock, so that an erasure cannot come between the check and the write.
        if tombstones := load_tombstones(self.home):
            candidates = list(_without_erased(candidates, tombstones))
        adopt_stored_identity(db, candidates)
        known = stored_ids(db, candidates)
        _credit_owner(db, [each.row for each in candidates if each.row["id"] in known])
        rows = [candidate.row for candidate in unstored(db, candidates, known)]
        if any(row["audience"] == NOBODY and row["role"] == "user" for row in rows):
            self.report.add(Report(notices=[_UNKNOWN_SENDER]))
        if rows:
            _place(db, rows)
            table = checked(VALUES, pa.Table.from_pylist(rows, ARROW_SCHEMA))
            db.insert("messages", table.append_column("owed_to_model", pa.array(owed_to_model(self.home, rows))))
            announce(db, "message", [row["id"] for row in rows if row["text"]])
        return len(rows)

    def _keep_bad_lines(self, db: Database) -> list[BadLine]:
        if not self._bad_lines:
            return []
        tombstones = load_tombstones(self.home)
        masked = {bad: mask(storable(bad.raw)) for bad in self._bad_lines}
        lines = {make_id(bad.source, bad.line, raw): bad for bad, raw in masked.items()}
        for known in db.column("SELECT id FROM bad_lines WHERE id IN (SELECT unnest(?))", [list(lines)]):
            del lines[known]
        rows = [
            {"id": line_id, "source": bad.source, "line": bad.line, "reason": bad.reason}
            | {"raw": tombstones.scrub(masked[bad]), "ingested_at": self.home.now()}
            for line_id, bad in lines.items()
        ]
        db.insert("bad_lines", rows)
        return list(lines.values())


def _without_erased(candidates: Sequence[Candidate], tombstones: Tombstones) -> Iterator[Candidate]:
    """The id stays that of the whole text, as it was when the message was first stored."""
    for candidate in candidates:
        row = candidate.row
        if not tombstones.blocks(row["id"], row["conversation"], row["time"]):
            row |= {column: tombstones.scrub(row[column]) for column in ("speaker", "text", "raw")}
            row["fingerprint"] = fingerprint(row["role"], row["speaker"], row["text"], row["raw"])
            yield candidate


def _place(db: Database, rows: Sequence[Row]) -> None:
    """Number the new messages after the last one of their conversation."""
    ends = db.rows(
        "SELECT conversation, max(position) + 1 AS next FROM messages "
        "WHERE conversation IN (SELECT unnest(?::VARCHAR[])) GROUP BY ALL",
        [list({row["conversation"] for row in rows})],
    )
    positions = Counter({end["conversation"]: end["next"] for end in ends})
    now = db.home.now()
    for row in rows:
        row["position"], row["ingested_at"] = positions[row["conversation"]], now
        positions[row["conversation"]] += 1


def _change_visibility(db: Database, change: VisibilityChange) -> int:
    before = "retracted" if change.visibility == "current" else "current"
    sessions, source_ids = list(map(storable, change.sessions)), list(map(storable, change.source_ids or ()))
    ids = db.column(
        "SELECT id FROM messages WHERE agent = ? AND visibility = ? AND session IN (SELECT unnest(?::VARCHAR[])) "
        "AND (? OR source_id IN (SELECT unnest(?::VARCHAR[])))",
        [change.agent, before, sessions, change.source_ids is None, source_ids],
    )
    if ids:
        db.execute("UPDATE messages SET visibility = ? WHERE id IN (SELECT unnest(?))", [change.visibility, ids])
        announce(db, "message", ids)
        follow_visibility(db, ids)
    return len(ids)


def _credit_owner(db: Database, rows: Sequence[Row]) -> None:
    """Messages read before `owner.ids` named their sender become the owner's, and are classified again."""
    names = [name.lower() for name in db.home.settings.owner.ids]
    owners = {f"sender:{spelt}" for name in names for spelt in (name, name.rpartition(":")[2])}
    if not (owners and rows):
        return
    again = [{key: row[key] for key in ("id", "audience", "by_owner")} for row in rows]
    with db.registered("again", again):
        ids = db.column(
            """
            SELECT id FROM messages AS stored JOIN again USING (id)
            WHERE (again.audience = ? AND lower(stored.audience) IN (SELECT unnest(?::VARCHAR[])))
               OR (again.audience = stored.audience AND again.by_owner AND NOT stored.by_owner)
            """,
            [OWNER, list(owners)],
        )
        if ids:
            db.execute(
                "UPDATE messages SET audience = again.audience, by_owner = again.by_owner, classification = 'pending' "
                "FROM again WHERE messages.id = again.id AND again.id IN (SELECT unnest(?))",
                [ids],
            )
    announce(db, "message", ids)
    follow_owner(db, ids)
