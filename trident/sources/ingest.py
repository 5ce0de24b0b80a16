"""The ingest stage: transcripts into the store, incrementally and idempotently."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from trident.audience import MAIN_AGENT
from trident.home import Home
from trident.ids import make_id
from trident.sources.audiences import conversation_kind_of
from trident.sources.claiming import needs_claims, settled_claims
from trident.sources.claims import CLAIMED
from trident.sources.cursors import Cursor, load_cursors, load_states
from trident.sources.discovery import Found, chosen_paths, discover, unreadable, walk
from trident.sources.exclusion import is_excluded
from trident.sources.formats.reader import Context, Session
from trident.sources.identity import Numbering
from trident.sources.messages import Message
from trident.sources.openclaw_state import agent_workspaces
from trident.sources.reading import Reading
from trident.sources.transcripts import READ_ERRORS, Transcript, TranscriptFile, printable
from trident.sources.writer import Writer
from trident.stages import INLINE, Report, Runner
from trident.store.database import reading

SPAWN_MARGIN = timedelta(minutes=10)

_NO_SOURCE = (
    "Found no OpenClaw state folder. Name a file or folder, or set OPENCLAW_STATE_DIR, or `sources.paths` in "
    "trident.toml."
)
_FORMATS = "OpenClaw, Claude Code, Codex, ChatGPT exports, and JSON Lines with `role` and `text`"


def ingest(
    home: Home,
    paths: Sequence[Path] = (),
    *,
    agent: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    session_key: str | None = None,
    runner: Runner = INLINE,
) -> Report:
    """`agent` is for transcripts that name none. `since` and `until` leave the other messages for a later run.

    `session_key` spares live capture a look at every other session. A subagent needs its parent, so it reads them all.
    """
    report = Report()
    report.counts.update(new_messages=0, skipped=0)
    is_enough = session_key and conversation_kind_of(session_key) in ("main", "group")
    plan = _plan(home, paths, agent, session_key if is_enough else None)
    writer = Writer(home, report)
    unfinished = _read_all(plan, writer, runner, since, until)
    for found in plan.found:
        report.problems += found.problems
        if not (found.problems or unfinished.intersection(transcript.name for transcript in found.transcripts)):
            _report_if_empty(plan, found, report, is_named=bool(paths))
    if not plan.found:
        report.notices.append(_NO_SOURCE)
    return report


def has_work(home: Home, paths: Sequence[Path] = (), agent: str | None = None) -> bool:
    """True too for a path that `ingest` would report as unreadable or empty."""
    plan = _plan(home, paths, agent)
    return bool(plan.changed) or any(found.problems or (paths and plan.is_empty(found)) for found in plan.found)


def store_messages(home: Home, messages: Iterable[Message]) -> Report:
    """Mask, clean and store messages from anywhere, leaving out those that the store has."""
    report = Report()
    writer = Writer(home, report)
    numbering = Numbering({}, home.now())
    for message in messages:
        if not is_excluded(home, message.agent, message.session, message.session_key):
            writer.add(numbering.candidate(message))
        if writer.is_full:
            writer.commit()
    writer.commit()
    return report


def note_folders(home: Home, paths: Sequence[Path] = (), agent: str | None = None) -> dict[str, list[Path]]:
    """The workspaces among the paths, and those of the agents in a state folder."""
    folders: defaultdict[str, list[Path]] = defaultdict(list)
    for path in chosen_paths(home, paths):
        found = Found(path)
        for _ in walk(home, found):
            pass
        workspaces = [(agent or MAIN_AGENT, folder) for folder in found.workspaces]
        workspaces += [pair for state in found.states for pair in agent_workspaces(state).items()]
        for name, folder in workspaces:
            if folder.is_dir() and folder not in folders[name] and not is_excluded(home, name, folder.as_posix()):
                folders[name].append(folder)
    return {name: listed for name, listed in folders.items() if listed}


@dataclass
class _Plan:
    found: list[Found]
    changed: list[tuple[Transcript, Cursor]]  # each with the cursor that it will have
    states: dict[str, str]
    messages: dict[str, int]  # how many each transcript has given, by name

    def is_empty(self, found: Found) -> bool:
        if found.workspaces or found.has_excluded or any(self.messages.get(each.name) for each in found.transcripts):
            return False
        return not any(folder.is_dir() for state in found.states for folder in agent_workspaces(state).values())


def _plan(home: Home, paths: Sequence[Path], agent: str | None, only_key: str | None = None) -> _Plan:
    plan = _Plan([discover(home, path, agent, only_key) for path in chosen_paths(home, paths)], [], {}, {})
    # Other settings read the same transcript differently.
    rules = make_id(sorted(home.settings.owner.ids), sorted(home.settings.sources.exclude))
    with reading(home) as db:
        cursors = load_cursors(db, only_key)
        keys = {cursor.session: cursor.session_key for cursor in cursors.values() if cursor.session_key}
        transcripts = [(found, transcript) for found in plan.found for transcript in found.transcripts]
        keys |= {
            transcript.session.id: transcript.session.key for _, transcript in transcripts if transcript.session.key
        }
        claimed = {cursor.transcript: cursor.agent for cursor in cursors.values() if CLAIMED in cursor.signature}
        for found, transcript in transcripts:
            # An archive's file has lost its key, and with it its audience.
            if not transcript.session.key and transcript.session.id in keys:
                transcript.session = replace(transcript.session, key=keys[transcript.session.id])
            session = transcript.session
            # The turns say whose each line is, so such a file has one cursor, for whichever agent it is read.
            source = f"{transcript.name} for {claimed.get(transcript.name, session.agent)}"
            before = cursors.get(source)
            if is_excluded(home, session.agent, session.id, session.key):
                found.has_excluded = True
            elif transcript.name not in plan.messages:
                plan.messages[transcript.name] = before.messages if before else 0
                has_claims = transcript.name in claimed or (
                    isinstance(transcript, TranscriptFile) and needs_claims(home, transcript)
                )
                signature = f"{rules} {transcript.signature}{CLAIMED if has_claims else ''}"
                cursor = Cursor(source, signature, session.id, session.key, 0)
                if not before or before.signature != cursor.signature or (transcript.is_named and not before.messages):
                    plan.changed.append((transcript, cursor))
        resumable = [
            cursor.source
            for _, cursor in plan.changed
            if cursor.source in cursors and cursors[cursor.source].signature.startswith(rules)
        ]
        plan.states = load_states(db, resumable) if resumable else {}
    # A subagent takes its audience from its parent's turn, so the parent goes first.
    plan.changed.sort(key=lambda pair: _depth(pair[0].session))
    return plan


def _depth(session: Session) -> int:
    return sum(conversation_kind_of(key) == "subagent" for key in (session.key, session.parent_key))


def _read_all(plan: _Plan, writer: Writer, runner: Runner, since: datetime | None, until: datetime | None) -> set[str]:
    """Returns the names of the transcripts that could not be read to the end."""
    home, unfinished = writer.home, set()
    excludes = bool(home.settings.sources.exclude)

    def is_wanted(message: Message) -> bool:
        if message.time and ((since and message.time < since) or (until and message.time > until)):
            return False
        return not (excludes and is_excluded(home, message.agent, message.session))

    def parent_audience(session: Session, began: datetime) -> str | None:
        writer.commit()
        return _parent_audience(home, session, began)

    for done, (transcript, cursor) in enumerate(plan.changed):
        read = Reading(
            transcript,
            Context(transcript.session, home.zone, home.settings.owner.ids, parent_audience),
            writer,
            cursor,
            is_wanted,
            saves_cursor=not (since or until),
            on_batch=lambda done=done: runner.progress("ingest", done, len(plan.changed)),  # type: ignore[misc]
        )
        try:
            if CLAIMED in cursor.signature and isinstance(transcript, TranscriptFile):
                read.claims = settled_claims(home, transcript)
            plan.messages[transcript.name] = read.run(plan.states.get(cursor.source))
        except READ_ERRORS as error:
            unfinished.add(transcript.name)
            writer.report.problems.append(unreadable(transcript.name, error))
        if read.is_waiting:
            unfinished.add(transcript.name)
            writer.report.notices.append(f"The last lines of {transcript.name} wait for their turn, for up to an hour.")
    writer.commit()
    if plan.changed:
        runner.progress("ingest", len(plan.changed), len(plan.changed))
    return unfinished


def _parent_audience(home: Home, session: Session, began: datetime) -> str | None:
    """That of the tool result which names the subagent, or else of the parent's last turn before it began."""
    with reading(home) as db:
        spawner = db.value(
            "SELECT audience FROM messages WHERE time BETWEEN ? AND ? AND role = 'tool' AND tool LIKE '%spawn%' "
            "AND contains(raw, ?) ORDER BY time LIMIT 1",
            [began - SPAWN_MARGIN, began + SPAWN_MARGIN, session.key],
        )
        latest = "SELECT arg_max(audience, (time, position)) FROM messages WHERE session_key = ? AND time <= ?"
        audience: str | None = spawner or db.value(latest, [session.parent_key or None, began])
    return audience


def _report_if_empty(plan: _Plan, found: Found, report: Report, *, is_named: bool) -> None:
    path = printable(found.path)
    if not plan.is_empty(found):
        silent = sorted({each.name for each in found.transcripts} & {each.name for each, _ in plan.changed})
        if silent := [name for name in silent if name.lower().endswith(".jsonl") and not plan.messages[name]]:
            report.notices.append(f"No message in {', '.join(silent[:3])}{' and others' if silent[3:] else ''}.")
    elif found.states and not is_named:
        report.notices.append(f"No message in {path} yet.")
    else:
        report.problems.append(f"No message found in {path}. Trident reads {_FORMATS}.")
