"""Decides whose the new lines of a host's file are: the turn's, or nobody's where that is in doubt."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, timedelta
from itertools import islice
from pathlib import Path

from trident.audience import NOBODY, OWNER
from trident.files import save_atomic
from trident.home import Home
from trident.sources.claims import CLAIMED, Claim, ClaimedLine, Claims, claims_file, digest, load_claims, save_claims
from trident.sources.cursors import load_cursors, load_states
from trident.sources.discovery import hosts_files
from trident.sources.formats import recognise
from trident.sources.formats.json_lines import JsonLinesReader
from trident.sources.formats.reader import Context, Reader, Session
from trident.sources.messages import Message
from trident.sources.reading import RECORDS_TO_RECOGNISE, entries_of
from trident.sources.transcripts import READ_ERRORS, Place, TranscriptFile
from trident.store.database import reading

LOCK = "claims"
LONGEST_TURN = timedelta(hours=1)  # a turn that has not come by then was missed

_UNSAID = ""
_BLANK = Context(Session(agent="", id=_UNSAID), UTC, (), lambda session, began: None, Claim("", _UNSAID))


@dataclass
class _Line:
    number: int
    digest: str
    end: int  # its offset in the file, or 0 where that is unknown
    is_prompt: bool
    session: str
    audience: str  # as the file says it
    claim: Claim | None = None


@dataclass
class _Unclaimed:
    """The part of a file that its claims do not cover. That is all of it once it has been rewritten."""

    lines: list[_Line] = field(default_factory=list)
    place: Place = field(default_factory=dict)
    signature: str = ""
    is_whole: bool = False
    late: list[_Line] = field(default_factory=list)  # written since the file was found, so a later turn's

    @property
    def new(self) -> list[_Line]:
        return [line for line in self.lines if not line.claim]


def claim_turn(home: Home, path: Path, session: str, claim: Claim) -> None:
    """Call it as the turn ends: a moment later, the file's last prompt may be somebody else's."""
    files = hosts_files(home, path, claim.agent)
    own = [file for file in files if file.is_named or file.path.stem == session]
    for file in files:
        is_known, is_the_turns = claims_file(home, file.name).exists(), file in own
        if claim.audience != OWNER:
            if not (mark := _shared_mark(home, file.path)).exists():
                save_atomic(mark, b"")
        elif not needs_claims(home, file):
            may_be_in_a_turn = bool(own) and home.now() - file.saved_at <= LONGEST_TURN
            if not ((is_the_turns or may_be_in_a_turn) and _format(file) is JsonLinesReader):
                continue  # it is read as the owner's
        if is_known and not is_the_turns:
            continue
        earlier = None if is_known else _read_before(home, file)  # it waits for the store, so not under the lock
        with home.lock(LOCK):
            claims = load_claims(home, file.name) or earlier or Claims()
            if is_the_turns:
                unclaimed = _unclaimed(file, claims)
                _give_to_turn(claims, unclaimed, session, claim)
                _add(claims, unclaimed)
            save_claims(home, file.name, claims)


def needs_claims(home: Home, file: TranscriptFile) -> bool:
    """Beside other people's transcripts, a new or renamed file may be theirs too."""
    return claims_file(home, file.name).exists() or (not file.session.key and _shared_mark(home, file.path).exists())


def settled_claims(home: Home, file: TranscriptFile) -> Claims:
    """The file's claims, with those of the new lines that need no turn or will get none. The rest have to wait."""
    earlier = None if claims_file(home, file.name).exists() else _read_before(home, file)
    with home.lock(LOCK):
        claims = load_claims(home, file.name) or earlier or Claims()
        unclaimed = _unclaimed(file, claims)
        agent = claims.lines[-1].claim.agent if claims.lines else file.session.agent
        is_over = home.now() - file.saved_at > LONGEST_TURN
        for line in unclaimed.new:
            if not (line.audience or is_over):
                break
            line.claim = _without_turn(claims.audiences, agent)
        _add(claims, unclaimed)
        save_claims(home, file.name, claims)
    return claims


def _shared_mark(home: Home, transcript: Path) -> Path:
    """It exists once another person's turn has named a file beside this one."""
    return claims_file(home, f"the folder {transcript.parent}")


def _give_to_turn(claims: Claims, unclaimed: _Unclaimed, session: str, claim: Claim) -> None:
    """The session's last prompt and what follows are the turn's. Lines before it may be from a turn that was missed."""
    lines = unclaimed.lines
    claims.names_sessions |= any(line.session == session for line in lines)
    if not claims.names_sessions:
        session = next((line.session for line in reversed(lines) if line.is_prompt and line.session), _UNSAID)
    own = [line for line in lines if line.session in (session, _UNSAID) or not session]
    start = max((index for index, line in enumerate(own) if line.is_prompt), default=0)
    if any(not (line.audience or line.claim) for line in own):
        claims.audiences.add(claim.audience)
    # A host that names other people's audiences on their lines may leave the owner's unsaid.
    named = {line.audience for line in lines if line.audience and claim.audience != OWNER}
    is_shared = bool((claims.audiences | named) - {claim.audience})
    earlier = Claim(claim.agent, NOBODY) if is_shared else claim._replace(by_owner=claim.audience == OWNER)
    for index, line in enumerate(own):
        line.claim = line.claim or (claim if index >= start else earlier)
    for line in unclaimed.new:
        line.claim = _without_turn(claims.audiences | {claim.audience}, claim.agent)


def _without_turn(audiences: set[str], agent: str) -> Claim:
    return Claim(agent, OWNER, by_owner=True) if audiences == {OWNER} else Claim(agent, NOBODY)


def _add(claims: Claims, unclaimed: _Unclaimed) -> None:
    """While some lines wait the place is dropped, and the next look finds the others again by their digests."""
    kept = [] if unclaimed.is_whole else claims.lines
    lines = unclaimed.lines + unclaimed.late
    claims.lines = kept + [ClaimedLine(line.number, line.digest, line.claim) for line in lines if line.claim]
    is_complete = all(line.claim for line in lines)
    claims.place, claims.signature = (unclaimed.place, unclaimed.signature) if is_complete else ({}, "")


def _unclaimed(file: TranscriptFile, claims: Claims) -> _Unclaimed:
    """Whatever cannot be read, ingest reports."""
    unclaimed = _Unclaimed(place=claims.place, signature=claims.signature)
    with suppress(*READ_ERRORS):
        if claims.signature == file.signature or not (format_ := _format(file)):
            return unclaimed
        reader, is_whole = format_(_BLANK, {}), not (claims.place and file.continues(claims.place))
        lines, last = [], None
        for record in file.records({} if is_whole else claims.place):
            end = record.resume_at[0] if record.resume_at else 0
            entries, fault = entries_of(reader, last := record)
            said = next((entry for entry in entries if isinstance(entry, Message)), None)
            is_prompt = bool(fault or (said and said.role == "user"))  # a bad line may have been one
            audience = said.audience if said and format_ is JsonLinesReader else _UNSAID
            lines.append(_Line(record.line, digest(record), end, is_prompt, said.session if said else "", audience))
        if is_whole:
            _find_again(lines, claims.lines)
        if last:
            found = sum(line.end <= file.size for line in lines)
            unclaimed = _Unclaimed(lines[:found], file.place_after(last), file.signature, is_whole, lines[found:])
    return unclaimed


def _find_again(lines: Sequence[_Line], claimed: Iterable[ClaimedLine]) -> None:
    """Equal lines are paired in order. If some have gone, nothing tells whose the rest are."""
    present = Counter(line.digest for line in lines)
    known = defaultdict(list)
    for each in claimed:
        known[each.digest].append(each.claim)
    for words, claims in known.items():
        if present[words] < len(claims) and len(set(claims)) > 1:
            claims[:] = [Claim(claim.agent, NOBODY) for claim in claims]
        claims.reverse()
    for line in lines:
        line.claim = known[line.digest].pop() if known[line.digest] else None


def _format(file: TranscriptFile) -> type[Reader] | None:
    with suppress(*READ_ERRORS):
        records = islice(file.records({}), RECORDS_TO_RECOGNISE)
        return next(filter(None, (recognise(record.value) for record in records if record.value)), None)
    return None


def _read_before(home: Home, file: TranscriptFile) -> Claims | None:
    """A sync took the lines as the owner's. If turns named them and the claims are lost, they are nobody's."""
    with reading(home) as db:
        cursors = [cursor for cursor in load_cursors(db).values() if cursor.transcript == file.name and cursor.messages]
        if not cursors:
            return None
        cursor = max(cursors, key=lambda each: (CLAIMED in each.signature, each.agent == file.session.agent))
        place = json.loads(load_states(db, [cursor.source])[cursor.source]).get("place")
    audiences = {NOBODY if CLAIMED in cursor.signature else OWNER}
    claims, unclaimed = Claims(audiences=audiences), _unclaimed(file, Claims())
    is_unchanged = file.signature in cursor.signature
    read_until = place["offset"] if place and file.begins_with(place) else 0
    for line in unclaimed.lines:
        if is_unchanged or 0 < line.end <= read_until:
            line.claim = _without_turn(audiences, cursor.agent)
    _add(claims, unclaimed)
    return claims
