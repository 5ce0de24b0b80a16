"""Decides, for each statement in turn, whether it is new, a repeat or a replacement. It touches no store."""

from bisect import bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from trident.lifecycle.rests import rest_id_of
from trident.signals.change.comparison import (
    differs_in_substance,
    is_written_otherwise,
    outdates,
    says_the_same,
    what_stays_true,
)
from trident.signals.change.keys import Shelf, keys_of
from trident.signals.change.known import Known
from trident.signals.change.voices import may_replace, same_voice, standing
from trident.signals.change.wording import Said
from trident.signals.statements import Statement
from trident.store.audit import Event
from trident.store.memories import STATE_FIELDS, Evidence, MemoryRecord

# Messages with no time of their own share their file's, and their order must survive that.
TICK = timedelta(microseconds=1)
TIE = 999 * TICK


class Match(NamedTuple):
    repeated: MemoryRecord | None
    rivals: list[MemoryRecord]  # what it replaces or, if it was said earlier, what replaces it


@dataclass
class Outcome:
    """Everything to write. The ids are those of versions."""

    added: dict[str, Statement] = field(default_factory=dict)
    keys: dict[str, frozenset[int]] = field(default_factory=dict)
    evidence: list[Evidence] = field(default_factory=list)
    restated: set[str] = field(default_factory=set)
    vouched: set[str] = field(default_factory=set)
    replaced: set[str] = field(default_factory=set)
    backdated: dict[str, datetime] = field(default_factory=dict)
    merged: list[tuple[str, str]] = field(default_factory=list)  # a thread, and the thread that it joins
    heirs: dict[str, str] = field(default_factory=dict)  # what a model's reading took the place of, and its own id
    rests: dict[str, str] = field(default_factory=dict)  # what stays true, and the version that it was part of
    events: list[Event] = field(default_factory=list)

    def counts(self) -> Counter[str]:
        upgraded = len(self.added.keys() & self.heirs.values())
        counts = {"repeated": len(self.restated), "replaced": len(self.replaced), "upgraded": upgraded}
        return +Counter(counts | {"kept": len(self.added) - upgraded})


class Ledger:
    def __init__(self, known: Known) -> None:
        self.known = known
        self.outcome = Outcome()
        self._shelf = Shelf()
        self._threads: defaultdict[str, list[MemoryRecord]] = defaultdict(list)
        for version in sorted(known.versions.values(), key=_place):
            if version.status != "withdrawn":
                self._threads[version.thread].append(version)

    def take(self, statement: Statement) -> MemoryRecord:
        """Returns the version that now holds the statement."""
        return self.settle(statement, self.match(statement))

    def match(self, statement: Statement, apart_from: str = "") -> Match:
        memory, repeated, rivals = statement.memory, None, []
        for thread in self._candidate_threads(statement):
            if thread == apart_from:
                continue
            versions = self._threads[thread]
            place = bisect_right(versions, memory.valid_from + TIE, key=lambda version: version.valid_from)
            before, after = versions[place - 1] if place else None, versions[place] if place < len(versions) else None
            same = next((each for each in (before, after) if each and self._repeats(statement, each)), None)
            if same:
                repeated = repeated or same
            elif versions and versions[-1].status == "active" and self._fits_between(before, statement, after):
                rivals.append(before or versions[0])
        return Match(repeated, rivals)

    def settle(self, statement: Statement, match: Match) -> MemoryRecord:
        rivals = match.rivals
        if match.repeated:
            held = self.repeat(statement, match.repeated)
        elif rivals:
            held = self._add(statement, _successor(statement.memory, rivals[0]))
        else:
            held = self._add(statement, statement.memory)
        return self.close(held, rivals)

    def close(self, held: MemoryRecord, rivals: list[MemoryRecord]) -> MemoryRecord:
        """Put the rivals in the thread of the version that outdates them."""
        for rival in rivals:
            if rival.thread != held.thread and not self._merge(rival, held):
                continue
            older, newer = sorted((rival, held), key=_place)
            self.outcome.replaced.add(older.id)
            self._note(newer, "replaces", older.id)
            self._keep_the_rest(older, newer)
        return held

    def _keep_the_rest(self, older: MemoryRecord, newer: MemoryRecord) -> None:
        """Of "I work at Acme and have two kids", the kids outlast the job."""
        rest_id = rest_id_of(older.id)
        if (
            older.valid_until
            or rest_id in self.known.versions
            or not (text := what_stays_true(_said(older), _said(newer)))
        ):
            return
        rest = replace(older, id=rest_id, thread=rest_id, text=text, ingested_at=newer.ingested_at, due_on=None)
        self.known.keys[rest_id] = keys_of(rest)
        self.outcome.rests[rest_id] = older.id
        self._add(Statement(rest), rest)

    def repeat(self, statement: Statement, memory: MemoryRecord) -> MemoryRecord:
        said = statement.memory
        is_echo = standing(said) < standing(memory) or memory.status == "forgotten"
        cited = {source for source, held in self.known.readings.get(_message_of(statement), ()) if held == memory.id}
        fresh = [source for source in statement.sources if not any(map(source.overlap, cited))]
        self.outcome.evidence += [Evidence(memory.id, *source, echo=is_echo) for source in fresh]
        if (statement.sources and not fresh) or memory.status == "forgotten":
            return memory
        if said.origin != "assistant":
            self.outcome.restated.add(memory.id)
            self._note(memory, "repeated", _message_of(statement))
        if said.trusted and said.confident and not (memory.trusted and memory.confident):
            self.outcome.vouched.add(memory.id)
            memory = self._update(memory, confirmed=True, confident=True)
        if said.valid_from + TIE < memory.valid_from and not is_echo:
            self.outcome.backdated[memory.id] = said.valid_from
            memory = self._update(memory, valid_from=said.valid_from)
        return memory

    def inherit(self, statement: Statement, earlier: MemoryRecord) -> MemoryRecord:
        """Store a better reading of what `earlier` holds, in its place and with its pin and uses."""
        state = {name: getattr(earlier, name) for name in STATE_FIELDS if name != "confident"}
        memory = replace(statement.memory, thread=earlier.thread, valid_from=earlier.valid_from, **state)
        self.give_way(earlier, memory)
        return self._add(replace(statement, conversation_kind=None), memory)

    def stands_alone(self, memory: MemoryRecord) -> bool:
        return len(self._threads[memory.thread]) == 1 and memory.thread not in self.known.shared_threads

    def give_way(self, earlier: MemoryRecord, heir: MemoryRecord, event: str = "upgrades") -> None:
        self._threads[earlier.thread].remove(self.known.versions[earlier.id])
        self.known.versions[earlier.id] = replace(earlier, status="withdrawn")
        self.outcome.heirs[earlier.id] = heir.id
        self._note(heir, event, earlier.id)

    def absorb(self, lesser: MemoryRecord, holder: MemoryRecord) -> None:
        """The holder takes over its sources and pin. In the same thread, it is erased when the holder is.

        Both stay if a sign, a spelling or a reason would be lost.
        """
        if is_written_otherwise(_said(holder), _said(lesser)):
            return
        self.give_way(lesser, holder, "merged")
        self.outcome.merged.append((lesser.thread, holder.thread))

    def reconcile(self, memory: MemoryRecord) -> None:
        """Relate a stored memory to the other threads, as if it were said now and dated as it is."""
        statement = Statement(memory)
        match = self.match(statement, apart_from=memory.thread)
        others = match.rivals
        if match.repeated and self.stands_alone(memory):
            held = self.repeat(statement, match.repeated)
            self.absorb(memory, held)
            memory = held
        elif match.repeated:
            others = [match.repeated, *others]
        for other in others:
            threads = (self._threads[self.known.versions[each.id].thread] for each in (memory, other))
            older, newer = sorted((versions[-1] for versions in threads), key=_place)
            if older.thread != newer.thread and older.status == "active" and may_replace(newer, older):
                self.close(newer, [older])

    def _candidate_threads(self, statement: Statement) -> Iterator[str]:
        memory_id, known = statement.memory.id, self.known
        ids = [statement.repeats or "", *statement.replaces, *self._shelf.nearest(known.keys[memory_id])]
        versions = (known.versions.get(candidate) for candidate in [*ids, *known.candidates[memory_id]])
        return iter(dict.fromkeys(version.thread for version in versions if version))

    def _repeats(self, statement: Statement, memory: MemoryRecord) -> bool:
        said = statement.memory
        if not same_voice(said, memory) or (said.due_on and memory.due_on and said.due_on != memory.due_on):
            return False
        if memory.status == "forgotten":  # saying it again afterwards is a new memory
            forgotten_at = self.known.forgotten_at.get(memory.thread, memory.ingested_at)
            if not said.classifier or (said.valid_from > forgotten_at and said.origin != "assistant"):
                return False
        old, new = _said(memory), _said(said)
        if said.kind == "trade" and new.wording.past and abs(said.valid_from - memory.valid_from) > timedelta(hours=12):
            return False  # the same order on another day is another trade
        if new.wording.first_person and (said.origin == "assistant") != (memory.origin == "assistant"):
            return False
        return (memory.id == statement.repeats and not differs_in_substance(old, new)) or says_the_same(old, new)

    def _fits_between(self, before: MemoryRecord | None, statement: Statement, after: MemoryRecord | None) -> bool:
        memory = statement.memory
        named = {self.known.versions[each].thread for each in statement.replaces if each in self.known.versions}
        pairs = [(older, newer) for older, newer in ((before, memory), (memory, after)) if older and newer]
        by_model = (before or after or memory).thread in named
        return all(may_replace(newer, older) and (by_model or _outdates(older, newer)) for older, newer in pairs)

    def _add(self, statement: Statement, memory: MemoryRecord) -> MemoryRecord:
        self.outcome.added[memory.id] = statement
        self.outcome.keys[memory.id] = self.known.keys[memory.id]
        self.outcome.evidence += [Evidence(memory.id, *source) for source in statement.sources]
        self.known.versions[memory.id] = memory
        self._shelf.add(memory.id, self.known.keys[memory.id])
        insort(self._threads[memory.thread], memory, key=_place)
        return memory

    def _update(self, memory: MemoryRecord, **changes: object) -> MemoryRecord:
        self._threads[memory.thread].remove(self.known.versions[memory.id])
        updated = self.known.versions[memory.id] = replace(memory, **changes)  # type: ignore[arg-type]
        insort(self._threads[updated.thread], updated, key=_place)
        return updated

    def _merge(self, rival: MemoryRecord, held: MemoryRecord) -> bool:
        """Only where `held` stays the newest of both threads, and neither is shared with another agent."""
        own, other = self._threads[held.thread], self._threads[rival.thread]
        if not other or held.status != "active" or own[-1].id != held.id or _place(other[-1]) >= _place(held):
            return False
        if self.known.shared_threads & {rival.thread, held.thread}:
            return False
        for version in list(other):
            self._update(version, thread=held.thread)
        self.outcome.merged.append((rival.thread, held.thread))
        return True

    def _note(self, memory: MemoryRecord, event: str, detail: str) -> None:
        self.outcome.events.append(Event(memory.agent, event, memory.id, detail))

    def new_versions(self) -> list[MemoryRecord]:
        """Each closed when the next was said, which spares the store an update for each."""
        touched = {self.known.versions[memory_id].thread for memory_id in self.outcome.added}
        closes = {
            version.id: following.valid_from
            for thread in touched
            for version, following in pairwise(self._threads[thread])
        }
        return [replace(self.known.versions[each], valid_until=closes.get(each)) for each in self.outcome.added]


def _successor(memory: MemoryRecord, rival: MemoryRecord) -> MemoryRecord:
    is_tie = timedelta(0) <= rival.valid_from - memory.valid_from <= TIE
    return replace(
        memory,
        thread=rival.thread,
        valid_from=rival.valid_from + TICK if is_tie else memory.valid_from,
        confident=memory.confident or (rival.confident and not _said(memory).wording.points_outside),
        topic=memory.topic or (rival.topic if rival.kind == memory.kind else ""),
    )


def _outdates(older: MemoryRecord, newer: MemoryRecord) -> bool:
    old, new = _said(older), _said(newer)
    if old.wording.first_person and (older.origin == "assistant") != (newer.origin == "assistant"):
        return False
    is_put_off = older.due_on and newer.due_on and older.due_on != newer.due_on and older.text == newer.text
    return bool(is_put_off) or outdates(old, new)


def _said(memory: MemoryRecord) -> Said:
    return Said(memory.text, memory.kind)


def _place(memory: MemoryRecord) -> tuple[datetime, datetime, str]:
    return memory.valid_from, memory.ingested_at, memory.id


def _message_of(statement: Statement) -> str:
    return statement.sources[0].message_id if statement.sources else ""
