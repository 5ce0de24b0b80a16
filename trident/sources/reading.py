"""Reads one transcript from its cursor on, into the writer."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import PurePath

from trident.errors import TridentError
from trident.sources.claims import Claims, Lookup
from trident.sources.cursors import Cursor, cursor_row
from trident.sources.formats import READERS, recognise
from trident.sources.formats.branches import HistoryNeededError
from trident.sources.formats.reader import Context, Json, Reader
from trident.sources.identity import Numbering
from trident.sources.messages import BadLine, Entry, Message
from trident.sources.records import MAX_RECORD_BYTES, Record, UnreadableError
from trident.sources.transcripts import READ_ERRORS, Transcript
from trident.sources.writer import Writer

RECORDS_TO_RECOGNISE = 100


@dataclass
class Reading:
    transcript: Transcript
    context: Context
    writer: Writer
    cursor: Cursor  # as it will be once the transcript is read
    is_wanted: Callable[[Message], bool]
    saves_cursor: bool
    on_batch: Callable[[], None]
    claims: Claims | None = None  # if a host's turns named the file
    is_waiting: bool = False  # it stopped at a line that no turn has claimed yet

    @property
    def unfinished(self) -> str:
        return f"{self.cursor.signature} unfinished"

    def run(self, saved: str | None) -> int:
        """Returns how many messages the transcript has given, in this read and before it."""
        state = json.loads(saved or "{}")
        if state.get("place") and self.transcript.continues(state["place"]):
            try:
                return self._read(state, is_rewritten=False)
            except HistoryNeededError:
                self.writer.commit()
        return self._read({}, is_rewritten=bool(state))

    def _read(self, state: Json, *, is_rewritten: bool) -> int:
        records = self.transcript.records(state.get("place", {}))
        if not (name := state.get("format") or self.transcript.format):
            name, records = self._recognise(records)
        if not name:
            self._save({}, 0, self.cursor.signature)
            return 0
        state["format"] = name
        reader = READERS[name](self.context, state.setdefault("reader", {}))
        numbering = Numbering(state.setdefault("numbering", {}), self.transcript.saved_at, is_rewritten=is_rewritten)
        messages, last = state.get("messages", 0), None
        lookup = Lookup(self.claims) if self.claims else None
        for record in records:
            if lookup:
                if not (claim := lookup.take(record)):
                    self.is_waiting = True
                    break
                session = replace(self.context.session, agent=claim.agent)
                reader.context = replace(self.context, session=session, claim=claim)
            messages += self._take(reader, last := record, numbering)
            if self.writer.is_full:
                if numbering.can_resume:
                    self._save(state | {"place": self.transcript.place_after(last)}, messages, self.unfinished)
                self.writer.commit()
                self.on_batch()
        if last:
            state["place"] = self.transcript.place_after(last)
        self._save(state, messages, self.unfinished if self.is_waiting else self.cursor.signature)
        return int(messages)

    def _recognise(self, records: Iterator[Record]) -> tuple[str | None, Iterator[Record]]:
        """A folder may hold any other JSON or zip, so a fault counts only where a transcript was meant."""
        name = PurePath(self.transcript.name).name.lower()
        is_meant = self.transcript.is_named or ".jsonl" in name or name.endswith("conversations.json")
        seen = []
        try:
            for record in islice(records, RECORDS_TO_RECOGNISE):
                seen.append(record)
                if record.value and (reader := recognise(record.value)):
                    return reader.name, chain(seen, records)
                if sum(len(each.raw) for each in seen) > MAX_RECORD_BYTES:
                    break
        except READ_ERRORS as error:
            if is_meant or (name.endswith(".zip") and isinstance(error, UnreadableError)):  # it holds an export
                raise
        if seen and seen[0].fault and is_meant:
            raise UnreadableError(f"It yields no message. Line {seen[0].line}: {seen[0].fault}")
        return None, records

    def _take(self, reader: Reader, record: Record, numbering: Numbering) -> int:
        entries, fault = entries_of(reader, record)
        if fault:
            raw = record.raw if isinstance(record.raw, str) else record.raw.decode(errors="replace").replace("\0", "")
            self.writer.add(BadLine(self.transcript.name, record.line, fault, raw.strip()))
        for entry in entries:
            if not isinstance(entry, Message):
                self.writer.add(entry)
                continue
            if reader.context.claim:
                reader.follow_claim(entry, reader.context.claim)
            candidate = numbering.candidate(entry)
            entry.time = candidate.row["time"]
            if self.is_wanted(entry):
                self.writer.add(candidate)
        return sum(isinstance(entry, Message) for entry in entries)

    def _save(self, state: Json, messages: int, signature: str) -> None:
        if self.saves_cursor and (messages or not self.transcript.is_named):
            cursor = self.cursor._replace(signature=signature, messages=messages)
            self.writer.cursors[cursor.source] = cursor_row(cursor, state | {"messages": messages})


def entries_of(reader: Reader, record: Record) -> tuple[list[Entry], str]:
    entries: list[Entry] = []
    if record.value is None:
        reader.miss_record()
        return entries, record.fault
    try:
        for entry in reader.read(record.value):
            entries.append(entry)
    except TridentError as error:
        return entries, str(error)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        # One check here spares every format from testing the type of each field.
        return entries, f"A field is missing, or is not of the type that the format `{reader.name}` has."
    return entries, ""
