"""Takes hand edits into the store. Taking the same edit in twice changes nothing."""

from collections.abc import Mapping
from typing import NamedTuple

from trident.audience import OWNER
from trident.dates import find_dates
from trident.erasure.tombstones import load_tombstones
from trident.home import Home
from trident.markdown import layout, typed_dates
from trident.markdown.compose import Frame
from trident.markdown.entries import Piece, split_pieces, wording
from trident.markdown.records import Bucket, load_revisions
from trident.markdown.review import Review, Reviewer
from trident.recall.block import SHORT_ID_CHARS
from trident.stages import Report
from trident.store.audit import Event, record_events
from trident.store.database import Database, reading, transaction
from trident.store.memories import (
    MemoryRecord,
    Origin,
    add_memories,
    get_memories,
    get_versions,
    new_memory,
)


class Sheet(NamedTuple):
    """A file as it was when its edits were taken in."""

    text: str
    frame: Frame


def take_in(
    home: Home, agent: str, texts: Mapping[Bucket, str], report: Report, trusts_files: bool
) -> dict[Bucket, Sheet]:
    reviews = _review(home, agent, texts, trusts_files)
    moved = set().union(*(review.arrived for review in reviews.values()))
    for review in reviews.values():
        review.deleted = [memory for memory in review.deleted if memory.id not in moved]
        review.edited = [(memory, piece) for memory, piece in review.edited if _differs(home, memory, piece)]
    if any(review.edited or review.added or review.deleted for review in reviews.values()):
        from trident.lifecycle.log_entries import cover_new_entries
        from trident.lifecycle.writes import acknowledged  # it loads the index, which most runs never need

        with acknowledged(home) as db:
            for bucket, review in reviews.items():
                _apply(db, bucket, review, report)
            cover_new_entries(db)
    restored = {bucket: review.restored for bucket, review in reviews.items() if review.restored and bucket.checksum}
    if restored:
        with transaction(home) as db:
            record_events(db, [Event(agent, "block restored", _named(bucket), why) for bucket, why in restored.items()])
        report.counts["blocks_restored"] += len(restored)
        report.notices += [
            f"Restored Trident's block in {_named(bucket)}: {why}. Nothing was forgotten, and any new text was kept."
            for bucket, why in restored.items()
        ]
    return {bucket: Sheet(texts[bucket], review.frame) for bucket, review in reviews.items()}


def _named(bucket: Bucket) -> str:
    """A topic's file is named after something that was said, which reports and the audit log must not quote."""
    folder = bucket.path.rpartition("/")[0]
    return bucket.path if not folder or layout.is_daily(bucket.path) else f"a file in {folder}/"


def _review(home: Home, agent: str, texts: Mapping[Bucket, str], trusts_files: bool) -> dict[Bucket, Review]:
    scrub = load_tombstones(home).scrub
    named = {bucket: {piece.memory_id for piece in split_pieces(text)} for bucket, text in texts.items()}
    with reading(home) as db:
        revisions = load_revisions(db, agent, [bucket.path for bucket in texts])
        for bucket, ids in named.items():
            ids.update(*revisions[bucket.path].values())
        found = get_memories(db, set().union(*named.values()))
    # An id of another agent or audience, typed into a file, must not reach that memory.
    memories = {memory.id: memory for memory in found if (memory.agent, memory.audience) == (agent, OWNER)}
    return {
        bucket: Reviewer(
            bucket.path,
            revisions[bucket.path],
            {memory_id: memories[memory_id] for memory_id in sorted(named[bucket]) if memory_id in memories},
            home.settings.markdown.most_deletions,
            scrub,
            trusts_files,
        ).review(text)
        for bucket, text in texts.items()
    }


def _differs(home: Home, memory: MemoryRecord, piece: Piece) -> bool:
    ticked = piece.ticked and not memory.done_at
    moved = bool(typed_dates.typed_due(piece)) and (
        memory.due_on is None or typed_dates.due_day(home, piece) != memory.due_on
    )
    return ticked or moved or wording(piece.text) != wording(memory.text)


def _apply(db: Database, bucket: Bucket, review: Review, report: Report) -> None:
    from trident.lifecycle.manage import forget

    for memory, piece in review.edited:
        report.counts["edited_by_hand"] += _edit(db, memory, piece)
        if typed_dates.typed_due(piece) and not typed_dates.due_day(db.home, piece):
            outcome = f"it stays due {memory.due_on}" if memory.due_on else "it has no deadline"
            _refuse_date(db, bucket, memory, piece, outcome, report)
    for heading, piece in review.added:
        report.counts["added_by_hand"] += _add(db, bucket, heading, piece, report)
    for memory in get_memories(db, [memory.id for memory in review.deleted]):
        if memory.current:
            forget(db, memory)
            report.counts["forgotten_by_hand"] += 1


def _edit(db: Database, memory: MemoryRecord, piece: Piece) -> bool:
    from trident.lifecycle.manage import edit, mark_done

    versions = [version for version in get_versions(db, [memory.thread]) if version.status == "active"]
    if not versions:
        return False
    newest, text = versions[-1], _safe(db.home, piece.text)
    due_on = typed_dates.due_day(db.home, piece) or memory.due_on
    moved_to = due_on if due_on != memory.due_on else None
    if moved_to:
        text = typed_dates.with_due_day(db.home, text, memory.valid_from, memory.due_on, moved_to)
    later = [version for version in versions if version.valid_from >= memory.valid_from]
    reworded = all((wording(version.text), version.due_on) != (wording(text), due_on) for version in later)
    if reworded:
        # An agent can edit these files too. Rewording its own claim must not make that the owner's.
        origin: Origin = "note" if newest.trusted else newest.origin
        newest = edit(db, newest, text, origin, moved_to)
    closed = piece.ticked and not newest.done_at
    if closed:
        mark_done(db, newest)
    return reworded or closed


def _add(db: Database, bucket: Bucket, heading: str, piece: Piece, report: Report) -> bool:
    """An added line never replaces a memory and is never pinned: it may be an agent's."""
    home = db.home
    said, text = typed_dates.dated(home, bucket.path, piece)
    typed_due, due_on = typed_dates.typed_due(piece), typed_dates.due_day(home, piece)
    if due_on:
        text = typed_dates.with_due_day(home, text, said, None, due_on)
    elif typed_due:
        text = typed_dates.with_due_words(text, typed_due)
    text = _safe(home, text)
    kind, topic = layout.place_of(home.settings, bucket.path, _safe(home, heading))
    known = (
        "SELECT true FROM current_memories WHERE agent = ? AND audience = ? AND kind = ? AND text = ? AND origin = ?"
    )
    if not any(map(str.isalnum, text)) or db.value(known, [bucket.agent, OWNER, kind, text, "note"]):
        return False
    if kind == "deadline" and not due_on:
        due_on = next((span.last_day for span in find_dates(text, said, home.zone, prefer="future")), None)
    memory = new_memory(
        home.now(),
        agent=bucket.agent,
        audience=OWNER,
        text=text,
        valid_from=said,
        kind=kind,
        topic=topic,
        origin="note",
        memory_type=home.settings.kinds[kind].memory_type,
        due_on=due_on,
    )
    if get_memories(db, [memory.id]):
        return False
    add_memories(db, [memory])
    record_events(db, [Event(bucket.agent, "added by hand", memory.id, _named(bucket))])
    if (typed_due and not due_on) or typed_dates.impossible_days(text if kind == "deadline" else piece.label):
        _refuse_date(db, bucket, memory, piece, "it is kept only as words", report)
    return True


def _refuse_date(
    db: Database, bucket: Bucket, memory: MemoryRecord, piece: Piece, outcome: str, report: Report
) -> None:
    """Also in the audit log, since nobody reads the report of an edit that a turn took in."""
    typed = next(iter(typed_dates.impossible_days(_safe(db.home, piece.untraced))), "The due date")
    record_events(db, [Event(bucket.agent, "date refused", memory.id, _named(bucket))])
    report.problems.append(
        f"{typed}, typed for memory {memory.id[:SHORT_ID_CHARS]} in {_named(bucket)}, is not a day in the calendar, "
        f"so {outcome}. Correct the entry with a real day, as YYYY-MM-DD."
    )


def _safe(home: Home, text: str) -> str:
    from trident.sources.masking import mask

    return load_tombstones(home).scrub(mask(text))
