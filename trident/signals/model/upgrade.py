"""Applies a model's answer in place of earlier readings, keeping what people did to those."""

from dataclasses import replace
from functools import partial
from itertools import chain

from trident.home import Home
from trident.index.terms import terms_of
from trident.signals.change.commit import commit, withdraw
from trident.signals.change.known import load_known
from trident.signals.change.ledger import TIE, Ledger
from trident.signals.echoes import take_in
from trident.signals.history import get_messages, turns_before
from trident.signals.model.answers import Answer, Checker
from trident.signals.scope import LOCK
from trident.signals.statements import Source, Statement
from trident.signals.validation import validate
from trident.stages import Report
from trident.store.audit import Event, record_events
from trident.store.database import Database, reading, transaction
from trident.store.memories import MemoryRecord

_AMONG = "IN (SELECT unnest($ids))"


def apply_answer(home: Home, answer_id: str, answer: Answer) -> Report:
    with home.lock(LOCK):
        with reading(home) as db:
            messages = get_messages(db, answer.batch_ids)
            messages += turns_before(db, messages)
            counted = f"SELECT message_id, count(*) AS reads FROM model_reads WHERE message_id {_AMONG} GROUP BY 1"
            reads = {row["message_id"]: row["reads"] for row in db.rows(counted, {"ids": answer.batch_ids})}
        checker = Checker(home, answer, messages, reads)
        by_message = checker.statements()
        statements = list(chain.from_iterable(by_message.values()))
        ledger = Ledger(load_known(home, statements, answer.batch_ids))
        upheld = {earlier.id for source in checker.misread for earlier in _read_before(ledger, source)}
        take_in(ledger, messages, by_message, partial(_take, ledger, _heirs(ledger, statements), upheld))
        validate(ledger)
        with transaction(home) as db:
            if not db.column("DELETE FROM model_answers WHERE id = ? RETURNING id", [answer_id]):
                return Report()  # an erasure dropped it, so the messages are read again
            commit(db, ledger)
            mark_read(db, answer.batch_ids, answer.reader)
            earlier = {held for each in by_message for _, held in ledger.known.readings.get(each, ())}
            cited = {link.memory_id for link in ledger.outcome.evidence if not link.echo}
            dropped = _drop_unconfirmed(db, sorted(earlier - upheld - cited), answer.model)
    counts = ledger.outcome.counts()
    counts.update(read_by_model=len(by_message), dropped=dropped, rejected=len(answer.statements) - len(statements))
    return Report(+counts)


def mark_read(db: Database, ids: list[str], reader: str) -> None:
    db.execute(f"UPDATE messages SET classification = 'done', owed_to_model = false WHERE id {_AMONG}", {"ids": ids})
    db.execute(f"DELETE FROM model_failures WHERE message_id {_AMONG}", {"ids": ids})
    db.insert("model_reads", [{"message_id": each, "reader": reader, "ingested_at": db.home.now()} for each in ids])


def _read_before(ledger: Ledger, source: Source) -> list[MemoryRecord]:
    earlier = ledger.known.readings.get(source.message_id, ())
    return [ledger.known.versions[held] for span, held in earlier if span.overlap(source)]


def _heirs(ledger: Ledger, statements: list[Statement]) -> dict[str, str]:
    """For each statement, the earlier reading whose place it takes. One sentence may have become several."""
    pairs = [
        (-len(set(terms_of(statement.memory.text)) & set(terms_of(earlier.text))), statement.memory.id, earlier.id)
        for statement in statements
        for earlier in _read_before(ledger, statement.sources[0])
        if earlier.status == "active"
    ]
    heirs: dict[str, str] = {}
    for _, statement_id, earlier_id in sorted(pairs):
        if statement_id not in heirs and earlier_id not in heirs.values():
            heirs[statement_id] = earlier_id
    return heirs


def _take(ledger: Ledger, heirs: dict[str, str], upheld: set[str], statement: Statement) -> MemoryRecord | None:
    memory, before = statement.memory, _read_before(ledger, statement.sources[0])
    if any(earlier.status == "forgotten" or not earlier.classifier for earlier in before):
        upheld.update(earlier.id for earlier in before)  # a forget or an edit is the last word on these words
        return None
    if any(earlier.pinned for earlier in before):
        statement = replace(statement, memory=replace(memory, pinned=True))
    if memory.id not in heirs:
        held = ledger.take(statement)
        upheld.add(held.id)
        return held
    earlier = ledger.known.versions[heirs[memory.id]]
    if earlier.status != "active":  # it has an heir from another message of the batch
        return ledger.repeat(statement, ledger.known.versions[ledger.outcome.heirs[earlier.id]])
    if earlier.valid_from + TIE < memory.valid_from:  # it was first said elsewhere, and that reading stands
        upheld.add(earlier.id)
        return ledger.close(earlier, ledger.match(statement, apart_from=earlier.thread).rivals)
    match = ledger.match(statement, apart_from=earlier.thread)
    if match.repeated and ledger.stands_alone(earlier):
        ledger.give_way(earlier, match.repeated)
        return ledger.settle(statement, match)
    return ledger.close(ledger.inherit(statement, earlier), match.rivals)


def _drop_unconfirmed(db: Database, ids: list[str], model: str) -> int:
    """Withdraw what the model did not find, unless somebody relies on it or the model has yet to read a source."""
    if not ids:
        return 0
    rows = db.rows(
        f"""
        SELECT id, agent FROM memory_versions AS memory
        WHERE id {_AMONG} AND status = 'active' AND classifier != ''
          AND NOT (pinned OR confirmed OR done_at IS NOT NULL OR (kind = 'correction' AND confident))
          AND thread NOT IN (SELECT thread FROM shares)
          AND NOT EXISTS (FROM memory_versions AS other WHERE other.thread = memory.thread AND other.status = 'active'
                          AND (other.valid_from < memory.valid_from OR other.classifier = ''))
          AND NOT EXISTS (FROM evidence JOIN messages ON messages.id = message_id
                          WHERE memory_id = memory.id AND NOT echo AND classification != 'done')
          AND (classifier != $model OR (SELECT count(*) FROM evidence WHERE memory_id = memory.id AND NOT echo) = 1)
        ORDER BY id
        """,
        {"ids": ids, "model": model},
    )
    withdraw(db, [row["id"] for row in rows])
    record_events(db, [Event(row["agent"], "dropped", row["id"], f"not kept by {model}") for row in rows])
    return len(rows)
