"""Takes pending messages through the built-in classifier. A model, if one is set, reads them afterwards."""

import re
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Literal, NamedTuple

from trident.erasure.tombstones import Tombstones, load_tombstones
from trident.home import Home
from trident.lifecycle.retellings import link_arrivals
from trident.signals.builtin import Proposal, Turn, propose
from trident.signals.change.commit import commit
from trident.signals.change.known import load_known
from trident.signals.change.ledger import Ledger
from trident.signals.echoes import Personas, take_in
from trident.signals.forget_requests import without_requests
from trident.signals.history import SPOKEN, following_their_own, previous_texts, select_messages, turns_before
from trident.signals.projects import Projects
from trident.signals.reconcile import reconcile
from trident.signals.scope import LOCK, Scope
from trident.signals.statements import BUILTIN, Message, Source, Statement, draft_memory, was_erased
from trident.signals.timing import is_over, resolve_dates
from trident.signals.updates import possible_updates
from trident.signals.validation import validate
from trident.stages import Report, Runner
from trident.stop_words import STOP_WORDS
from trident.store.database import Row, reading, transaction
from trident.store.memories import MemoryRecord

BATCH_ROWS = 4096
TURNS_PER_TASK = 512
OPENING_WORDS = ("always", "never", "use", "stop", "keep", "call", "please", "let", "staging", "production")


class _Batch(NamedTuple):
    condition: str
    rows: int
    last_row: int
    messages: list[Message]
    context: list[Message]


def run_first_pass(home: Home, runner: Runner, scope: Scope, validates: bool) -> Report:
    """The schema check costs more than all the rest of one turn, so live capture goes without it."""
    report, personas, projects = Report(), Personas(home), Projects(home)
    with reading(home) as db:
        [pending] = db.rows(
            "SELECT count(*) AS rows, min(rowid) AS first_row FROM messages "
            f"WHERE classification = 'pending' AND {scope.sql}"
        )
    done, first_row = 0, pending["first_row"]
    while pending["rows"] and (batch := _read_batch(home, scope, first_row)):
        if (counts := _classify_batch(home, runner, batch, personas, projects, validates)) is None:
            continue
        report.add(counts)
        done, first_row = done + batch.rows, batch.last_row + 1
        runner.progress("classify", min(done, pending["rows"]), pending["rows"])
        if batch.rows < BATCH_ROWS:
            break
    return report


def _read_batch(home: Home, scope: Scope, first_row: int) -> _Batch | None:
    """Rows are taken by their place in the table, so that a batch costs the same however large the table is."""
    pending = f"classification = 'pending' AND {scope.sql} AND rowid >= {first_row}"
    with reading(home) as db:
        rows = db.column(f"SELECT rowid FROM messages WHERE {pending} ORDER BY rowid LIMIT {BATCH_ROWS}")
        if not rows:
            return None
        condition = f"{pending} AND rowid <= {rows[-1]}"
        messages = select_messages(db, f"{condition} AND {SPOKEN} AND {scope.captured}")
        return _Batch(condition, len(rows), rows[-1], messages, turns_before(db, messages))


def _classify_batch(
    home: Home, runner: Runner, batch: _Batch, personas: Personas, projects: Projects, validates: bool
) -> Report | None:
    """Returns None if these messages or their memories changed meanwhile, so that they must be read again."""
    turns = _turns(batch)
    tasks = [turns[start : start + TURNS_PER_TASK] for start in range(0, len(turns), TURNS_PER_TASK)]
    proposals = list(chain.from_iterable(runner.map(propose, tasks)))
    tombstones = load_tombstones(home)
    statements = {
        message.id: _statements(home, message._replace(text=turn.text), found, tombstones, personas)
        for message, turn, found in zip(batch.messages, turns, proposals, strict=True)
    }
    if validates and any(statements.values()):
        import trident.schemas.memories  # noqa: F401  (slow the first time, and `remember` waits for the lock)
    with home.lock(LOCK):
        read_before = [message.id for message in batch.context + batch.messages if message.role == "user"]
        read_before += [message.id for message in batch.messages if message.role != "user" and statements[message.id]]
        ledger = Ledger(load_known(home, list(chain.from_iterable(statements.values())), read_before))
        if reconcile(home, _read_again(ledger, batch)):
            return None
        take_in(ledger, batch.context + batch.messages, statements, partial(_take_once, ledger, projects))
        if validates:
            validate(ledger)
        with transaction(home) as db:
            left = db.value(f"SELECT count(*) FROM messages WHERE {batch.condition}")
            captured = Scope.of(home).captured
            spoken = f"{SPOKEN} AND {captured}"
            standing = db.value(f"SELECT count(*) FROM messages WHERE {batch.condition} AND {spoken}")
            if (left, standing) != (batch.rows, len(batch.messages)) or load_tombstones(home) is not tombstones:
                return None
            commit(db, ledger)
            link_arrivals(db, batch.condition)
            db.execute(
                f"UPDATE messages SET classification = CASE WHEN {spoken} THEN 'provisional' ELSE 'done' END, "
                f"owed_to_model = owed_to_model AND {captured} WHERE {batch.condition}"
            )
    return Report(ledger.outcome.counts())


def _read_again(ledger: Ledger, batch: _Batch) -> set[str]:
    """The threads that an earlier reading made of these messages. They may have changed hands since."""
    readings = chain.from_iterable(ledger.known.readings.get(message.id, ()) for message in batch.messages)
    versions = (ledger.known.versions[held] for _, held in readings)
    return {version.thread for version in versions if version.classifier}


def _turns(batch: _Batch) -> list[Turn]:
    messages = batch.context + batch.messages
    texts = {message.id: without_requests(message.text) for message in messages}
    previous = previous_texts([message._replace(text=texts[message.id]) for message in messages])
    roles: dict[str, Literal["user", "assistant"]] = {"user": "user", "assistant": "assistant"}
    own = following_their_own(messages)
    return [
        Turn(roles[each.role], texts[each.id], previous[each.id].rstrip(), each.id in own) for each in batch.messages
    ]


def _statements(
    home: Home, message: Message, proposals: list[Proposal], tombstones: Tombstones, personas: Personas
) -> list[Statement]:
    if message.role == "assistant":
        proposals = [each for each in proposals if not personas.restates(message.agent, each.text)]
    updates = list(possible_updates(message.text, proposals)) if message.role == "user" else []
    statements = []
    for each in sorted(proposals + updates, key=lambda proposal: proposal.start):
        fields = {"importance": each.importance, "confident": each.confident, "topic": each.topic}
        text = _as_sentence(each.text) if each.start else each.text
        memory = draft_memory(home, message, text, each.kind, (BUILTIN, each.start), classifier=BUILTIN, **fields)
        if not was_erased(memory, tombstones):
            sources = (Source(message.id, each.start, each.end),)
            statements.append(Statement(memory, sources, message.conversation_kind, only_as_update=each in updates))
    return statements


def _as_sentence(text: str) -> str:
    """After a lead-in was cut. Any other word may be a name that is written in lower case, such as pnpm."""
    first = re.match(r"[a-z]+(?=[ ,'’])", text)
    return text[0].upper() + text[1:] if first and (first[0] in STOP_WORDS or first[0] in OPENING_WORDS) else text


def _take_once(ledger: Ledger, projects: Projects, statement: Statement) -> MemoryRecord | None:
    """Words that were read before are not read again, so a forgotten memory does not come back."""
    [source], memory = statement.sources, statement.memory
    earlier = ledger.known.readings.get(source.message_id, ())
    if memory.id in ledger.known.versions or any(source.overlap(span) for span, _ in earlier):
        return None
    match = ledger.match(statement)
    if statement.only_as_update and match.rivals:
        rival = match.rivals[0]
        is_plain = rival.kind == "correction" or (rival.kind == "deadline" and is_over(memory.text))
        kind = "fact" if is_plain else rival.kind
        dated = resolve_dates(memory.text, kind, memory.valid_from, projects.home.zone)
        like_rival: Row = {"memory_type": rival.memory_type, "importance": rival.importance, "topic": rival.topic}
        memory = replace(memory, kind=kind, **dated._asdict(), **like_rival)
    elif statement.only_as_update and not memory.confident:
        return None
    return ledger.settle(replace(statement, memory=projects.filed(memory)), match)
