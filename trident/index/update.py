"""Brings the index up to date with the store. Embedding runs outside every lock."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import get_args

from trident.home import Home
from trident.index import upkeep
from trident.index.batch import Difference, Ids, Loaded, load_batch
from trident.index.embedder import DIMENSIONS
from trident.index.encoding import Done, Work, embed_batch, embed_now, model_name
from trident.index.rows import to_arrow
from trident.index.state import (
    LOCK,
    IndexState,
    looks_sound,
    read_state,
    record_files,
    renew_stamp,
    save_state,
    suspect,
    write_stamp,
)
from trident.index.table import DamagedIndexError, close_tables, explained, open_table, select
from trident.items import ItemType
from trident.stages import INLINE, Report, Runner
from trident.store.changes import Change, announce, count_waiting, settle, waiting
from trident.store.database import reading, transaction
from trident.store.items import all_ids

BATCH_ITEMS = 512
MAX_LOOSE_WRITES = 32
LOOSE_WRITES_AFTER_RUN = 6
REBUILT = "The search index was damaged, and is being rebuilt from the store."


def has_work(home: Home) -> bool:
    if not home.database.exists():
        return False
    state = read_state(home)
    if state and (state.model != model_name(home.settings.embedding) or not looks_sound(home)):
        return True
    with reading(home) as db:
        lost = not state and db.value("SELECT EXISTS (FROM messages) OR EXISTS (FROM memories) OR EXISTS (FROM notes)")
        return bool(lost or count_waiting(db, "index"))


def update_index(
    home: Home, runner: Runner = INLINE, *, only: Ids | None = None, loaded: Loaded | None = None
) -> Report:
    """Take in every waiting change or, for a write that somebody is waiting on, `only` these items.

    Those stay in the queue, which saves a transaction: the next full update finds them done.
    `loaded` is those items as their own transaction read them, which saves a visit to the store.
    """
    try:
        return _Update(home, runner).run(only, loaded)
    except DamagedIndexError:
        suspect(home)
        if not _repair(home):
            raise
        return Report(notices=[REBUILT]).add(_Update(home, runner).run(only))


def rebuild_index(home: Home, runner: Runner = INLINE) -> Report:
    """Compare every item with the store, then move to new files, so that no old byte is left."""
    with home.lock(LOCK):
        report = Report(notices=[REBUILT] if _repair(home) else [])
        state = _usable_state(home)
        with explained():
            held = select(open_table(home, state), "true", ["id", "type"])
        strays: defaultdict[ItemType, set[str]] = defaultdict(set)
        for item_id, item_type in zip(held["id"].to_pylist(), held["type"].to_pylist(), strict=True):
            strays[item_type].add(item_id)
        _announce_everything(home, strays)
        save_state(home, replace(state, keywords_through=0))
    report.add(update_index(home, runner))
    with home.lock(LOCK), explained():
        upkeep.rewrite(home, _usable_state(home))
    return report


def maintain_index(home: Home) -> Report:
    """Compact the index and delete its old versions. Updates do so too, when enough has been written."""
    with home.lock(LOCK):
        if read_state(home) is None:
            return Report()
        if _repair(home):
            return Report(notices=[REBUILT])
        with explained():
            state = upkeep.train_when_grown(home, _usable_state(home))
            upkeep.compact(home, upkeep.train_when_split(home, state))
    return Report()


def indexed_ids(home: Home) -> set[str]:
    state = read_state(home)
    if state is None:
        return set()
    with explained():
        return set(select(open_table(home, state), "true", ["id"])["id"].to_pylist())


@dataclass
class _Pending:
    difference: Difference
    changes: list[Change]
    stamp: bytes


class _Update:
    def __init__(self, home: Home, runner: Runner) -> None:
        self.home, self.runner = home, runner
        self.model = model_name(home.settings.embedding)
        self.report = Report()
        self.failure = ""
        self.cursor = 0
        self.renumbered: set[str] = set()

    def run(self, only: Ids | None, loaded: Loaded | None = None) -> Report:
        if only is None:
            self._drain()
        elif any(only.values()):
            pending = self._load(only, [], loaded)
            self._commit(pending, embed_now(self._work(pending)))
        if self.failure:
            self.report.problems.append(f"{self.failure} Until then, new items are found by keywords only.")
        return self.report

    def _drain(self) -> None:
        home = self.home
        with home.lock(LOCK):
            if not looks_sound(home) and _repair(home):
                self.report.notices.append(REBUILT)
            state = _usable_state(home)
            if state.model != self.model:
                self._switch_model(state, state.dimensions)
        done = 0
        while total := self._count_left():
            # The runner may read ahead, and gives its results in order.
            queue: deque[_Pending] = deque()
            total += done
            for result in self.runner.map(embed_batch, self._batches(queue)):
                pending = queue.popleft()
                self._commit(pending, result)
                done += len(pending.changes)
                self.runner.progress("embed", done, max(done, total))
        with home.lock(LOCK), explained():
            state = upkeep.train_when_grown(home, _usable_state(home))
            if done >= upkeep.ROWS_PER_FILE:
                state = upkeep.train_when_split(home, state)
            if done >= BATCH_ITEMS // 4 or upkeep.loose_writes(home, state) >= LOOSE_WRITES_AFTER_RUN:
                upkeep.compact(home, state)
            elif done:
                record_files(home, state)

    def _count_left(self) -> int:
        with reading(self.home) as db:
            return int(db.value("SELECT count(*) FROM changes WHERE layer = 'index' AND number > ?", [self.cursor]))

    def _batches(self, queue: deque[_Pending]) -> Iterator[Work]:
        while True:
            with reading(self.home) as db:
                changes = waiting(db, "index", BATCH_ITEMS, after=self.cursor)
            if not changes:
                return
            self.cursor = changes[-1].number
            ids: defaultdict[ItemType, set[str]] = defaultdict(set)
            for change in changes:
                ids[change.type].add(change.id)
            queue.append(self._load(ids, changes))
            yield self._work(queue[-1])

    def _load(self, ids: Ids, changes: list[Change], loaded: Loaded | None = None) -> _Pending:
        with self.home.lock(LOCK):
            state = _usable_state(self.home)
            if loaded is None or loaded.stamp != write_stamp(self.home):
                with reading(self.home) as db:
                    loaded = load_batch(db, ids)
            with explained():
                difference = Difference.find(open_table(self.home, state), ids, loaded.rows)
            return _Pending(difference, changes, loaded.stamp)

    def _work(self, pending: _Pending) -> Work:
        """Once the model has failed, the rest of the run does not wait for it again."""
        return Work(self.home.settings.embedding, [] if self.failure else pending.difference.to_embed())

    def _commit(self, pending: _Pending, result: Done) -> None:
        home = self.home
        self.failure = self.failure or result.failure
        with home.lock(LOCK):
            state = _usable_state(home)
            # A process that was started before the model was changed must not mix its vectors in.
            vectors = result.by_text if state.model == self.model else {}
            size = next((len(stored.vector) for stored in vectors.values()), state.dimensions)
            if size != state.dimensions:
                state = self._switch_model(state, size)
            if pending.stamp != write_stamp(home):  # somebody may have indexed a newer state, such as a forget
                pending = self._load(pending.difference.ids, pending.changes)
            pending.difference.stored.update(vectors)
            self.report.counts["embedded"] += len(vectors)
            renew_stamp(home)
            displaced = self._write(state, pending)
            self._settle(pending, displaced)
            with explained():
                if upkeep.loose_writes(home, state) >= MAX_LOOSE_WRITES:
                    # Training takes too long for a write that somebody is waiting on.
                    state = _usable_state(home)
                    upkeep.compact(home, upkeep.train_when_grown(home, state) if pending.changes else state)
                    if pending.changes:  # or a backfill would keep 300 MB of indexes that compactions replaced
                        close_tables()

    def _write(self, state: IndexState, pending: _Pending) -> set[str]:
        difference = pending.difference
        rows = difference.to_write()
        written = to_arrow(rows, difference.stored, state.dimensions)
        if rows and pending.changes:  # pandera's import alone would take longer than an acknowledged write
            from trident.schemas.checking import checked
            from trident.schemas.index import PASSAGES

            checked(PASSAGES, written)
        with explained():
            table = open_table(self.home, state)
            displaced = set(difference.displaced(table)) - self.renumbered
            difference.apply(table, written)
        self.renumbered |= displaced
        self.report.counts["indexed"] += len({row["id"] for row in rows})
        return displaced

    def _settle(self, pending: _Pending, displaced: set[str]) -> None:
        """Changes that still lack vectors stay in the queue, so that a later run catches up."""
        owed = set(pending.difference.to_embed())
        unfinished = {row["id"] for row in pending.difference.rows if row["embedded"] and row["text"] in owed}
        finished = [change for change in pending.changes if change.id not in unfinished]
        if finished or displaced:
            with transaction(self.home) as db:
                settle(db, finished)
                announce(db, "message", sorted(displaced), only="index")
        if self.failure and pending.changes:
            state = _usable_state(self.home)
            self.cursor = max(self.cursor, state.keywords_through)
            save_state(
                self.home, replace(state, keywords_through=max(state.keywords_through, pending.changes[-1].number))
            )

    def _switch_model(self, state: IndexState, dimensions: int) -> IndexState:
        _announce_everything(self.home)
        with explained():
            return upkeep.drop_vectors(self.home, state, self.model, dimensions)


def _usable_state(home: Home) -> IndexState:
    return read_state(home) or _start_afresh(home)


def _start_afresh(home: Home) -> IndexState:
    _announce_everything(home)  # first, so that a crash cannot leave an empty index with nothing owed
    with explained():
        return upkeep.new_generation(home, model_name(home.settings.embedding), DIMENSIONS)


def _repair(home: Home) -> bool:
    """Replace the index with an empty one if it is damaged, and say whether it was."""
    with home.lock(LOCK):
        state = read_state(home)
        if state is None or looks_sound(home):
            return False
        try:
            with explained():
                upkeep.read_everything(home, state)
        except DamagedIndexError:
            _start_afresh(home)
            return True
        return False


def _announce_everything(home: Home, strays: Ids | None = None) -> None:
    with transaction(home) as db:
        for item_type in get_args(ItemType):
            queued = set(db.column("SELECT id FROM changes WHERE layer = 'index' AND type = ?", [item_type]))
            ids = dict.fromkeys([*all_ids(db, item_type), *sorted((strays or {}).get(item_type, ()))])
            announce(db, item_type, [each for each in ids if each not in queued], only="index")
