"""Takes pending messages through the built-in classifier. A model, if one is set, reads them afterwards."""

from functools import partial
from itertools import chain
from typing import Literal, NamedTuple

from trident.erasure.tombstones import Tombstones, load_tombstones
from trident.home import Home
from trident.signals.builtin import Proposal, Turn, propose
from trident.signals.change.commit import commit
from trident.signals.change.known import load_known
from trident.signals.change.ledger import Ledger
from trident.signals.echoes import Personas, take_in
from trident.signals.history import SPOKEN, in_order, select_messages, turns_before
from trident.signals.scope import LOCK, Scope
from trident.signals.statements import BUILTIN, Message, Source, Statement, draft_memory, was_erased
from trident.signals.validation import validate
from trident.stages import Report, Runner
from trident.store.database import reading, transaction
from trident.store.memories import MemoryRecord

BATCH_ROWS = 4096
TURNS_PER_TASK = 512


class _Batch(NamedTuple):
    condition: str
    rows: int
    last_row: int
    messages: list[Message]
    context: list[Message]


def run_first_pass(home: Home, runner: Runner, scope: Scope) -> Report:
    report, personas = Report(), Personas(home)
    with reading(home) as db:
        [pending] = db.rows(
            "SELECT count(*) AS rows, min(rowid) AS first_row FROM messages "
            f"WHERE classification = 'pending' AND {scope.sql}"
        )
    done, first_row = 0, pending["first_row"]
    while pending["rows"] and (batch := _read_batch(home, scope, first_row)):
        if (counts := _classify_batch(home, runner, batch, personas)) is None:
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


def _classify_batch(home: Home, runner: Runner, batch: _Batch, personas: Personas) -> Report | None:
    """Returns None if another process changed these messages meanwhile."""
    turns = _turns(batch)
    tasks = [turns[start : start + TURNS_PER_TASK] for start in range(0, len(turns), TURNS_PER_TASK)]
    proposals = list(chain.from_iterable(runner.map(propose, tasks)))
    tombstones = load_tombstones(home)
    statements = {
        message.id: [each for proposal in found if (each := _statement(home, message, proposal, tombstones, personas))]
        for message, found in zip(batch.messages, proposals, strict=True)
    }
    with home.lock(LOCK):
        read_before = [message.id for message in batch.context + batch.messages if message.role == "user"]
        read_before += [message.id for message in batch.messages if message.role != "user" and statements[message.id]]
        ledger = Ledger(load_known(home, list(chain.from_iterable(statements.values())), read_before))
        take_in(ledger, batch.context + batch.messages, statements, partial(_take_once, ledger))
        validate(ledger)
        with transaction(home) as db:
            left = db.value(f"SELECT count(*) FROM messages WHERE {batch.condition}")
            spoken = f"{SPOKEN} AND {Scope.of(home).captured}"
            standing = db.value(f"SELECT count(*) FROM messages WHERE {batch.condition} AND {spoken}")
            if (left, standing) != (batch.rows, len(batch.messages)) or load_tombstones(home) is not tombstones:
                return None
            commit(db, ledger)
            db.execute(
                f"UPDATE messages SET classification = CASE WHEN {spoken} THEN 'provisional' ELSE 'done' END, "
                f"owed_to_model = (owed_to_model OR ?) AND {spoken} WHERE {batch.condition}",
                [bool(home.settings.llm.model)],
            )
    return Report(ledger.outcome.counts())


def _turns(batch: _Batch) -> list[Turn]:
    last: dict[tuple[str, str], str] = {}
    previous: dict[str, str] = {}
    for message in in_order(batch.context + batch.messages):
        previous[message.id] = last.get((message.conversation, message.audience), "")
        last[message.conversation, message.audience] = message.text
    roles: dict[str, Literal["user", "assistant"]] = {"user": "user", "assistant": "assistant"}
    return [Turn(roles[message.role], message.text, previous[message.id]) for message in batch.messages]


def _statement(
    home: Home, message: Message, proposal: Proposal, tombstones: Tombstones, personas: Personas
) -> Statement | None:
    if message.role == "assistant" and personas.restates(message.agent, proposal.text):
        return None
    fields = {"importance": proposal.importance, "confident": proposal.confident, "topic": proposal.topic}
    salt = (BUILTIN, proposal.start)
    memory = draft_memory(home, message, proposal.text, proposal.kind, salt, classifier=BUILTIN, **fields)
    if was_erased(memory, tombstones):
        return None
    return Statement(memory, (Source(message.id, proposal.start, proposal.end),), message.conversation_kind)


def _take_once(ledger: Ledger, statement: Statement) -> MemoryRecord | None:
    """Words that were read before are not read again, so a forgotten memory does not come back."""
    [source] = statement.sources
    earlier = ledger.known.readings.get(source.message_id, ())
    if statement.memory.id in ledger.known.versions or any(source.overlap(span) for span, _ in earlier):
        return None
    return ledger.take(statement)
