"""Sends batches to the model within the budget, and deals with those that fail."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from trident.home import Home
from trident.ids import make_id
from trident.index.update import update_index
from trident.llm.budget import Allowance, daily_allowance, own_allowance, record_usage
from trident.llm.calls import Fault, Reply, Usage
from trident.signals.model.answers import Answer, masked
from trident.signals.model.batches import MAX_PAGES, Batch
from trident.signals.model.form import Findings
from trident.signals.model.reader import Reader, Request, send_together
from trident.signals.model.requests import build_request
from trident.signals.model.upgrade import apply_answer, mark_read
from trident.stages import Report, Runner
from trident.store.audit import Event, record_events
from trident.store.database import Database, reading, transaction

# A round is planned against one state of the store, so its result is the same on one machine or on a cluster.
GROUPS_PER_ROUND = 4
FAILURES_IN_A_ROW = 4  # of batches, after which the run stops asking
SET_ASIDE_AFTER = 3  # failures of one batch
LONGEST_REST = timedelta(days=7)


def apply_stored_answers(home: Home) -> Report:
    report = Report()
    with reading(home) as db:
        stored = db.rows("SELECT id, answer FROM model_answers ORDER BY rowid")
    for row in stored:
        report.add(apply_answer(home, row["id"], Answer.model_validate_json(row["answer"])))
    return report


@dataclass
class ModelRun:
    home: Home
    runner: Runner
    reader: Reader
    budget_usd: float | None  # in place of the daily budget
    report: Report = field(default_factory=Report)
    _spent: Usage = field(default_factory=Usage)
    _failures_in_a_row: int = 0
    _indexed_up_to: int = 0

    def read(self, batches: list[Batch]) -> Report:
        left = deque(batch for batch in batches if not self._is_too_long(batch))
        done, total = 0, sum(len(batch.ids) for batch in left)
        while left and self._failures_in_a_row < FAILURES_IN_A_ROW and (planned := self._plan_round(left)):
            answered = iter(planned)
            for replies in self.runner.map(send_together, self._groups([request for _, request in planned])):
                with transaction(self.home) as db:
                    for reply, (batch, request) in zip(replies, answered, strict=False):
                        self._record(db, batch, request, reply)
                        done += len(batch.ids)
                self.report.add(apply_stored_answers(self.home))
                self.runner.progress("model", done, total)
        return self.report

    def _groups(self, requests: list[Request]) -> Iterator[list[Request]]:
        size = self.reader.endpoint.concurrency
        for start in range(0, len(requests), size):
            if self._failures_in_a_row < FAILURES_IN_A_ROW:
                yield requests[start : start + size]

    def _plan_round(self, left: deque[Batch]) -> list[tuple[Batch, Request]]:
        """As many requests as the budget covers if every answer is as long as it may be."""
        self._index_new_memories()
        allowance, most = self._allowance(), Usage()
        planned: list[tuple[Batch, Request]] = []
        while left and len(planned) < GROUPS_PER_ROUND * self.reader.endpoint.concurrency:
            request = build_request(self.home, self.reader, left[0])
            if request is None:
                with transaction(self.home) as db:
                    mark_read(db, left.popleft().ids, self.reader.id)
                continue
            most += request.most_usage
            if not allowance.covers(most):
                break
            planned.append((left.popleft(), request))
        if left and not planned:
            self.report.problems.append(f"The model stopped: its next call might go over {allowance.name}.")
        return planned

    def _index_new_memories(self) -> None:
        """The nearest memories come from the index, whose own stage runs later."""
        with reading(self.home) as db:
            rows = db.rows(
                "SELECT number, id FROM changes WHERE layer = 'index' AND type = 'memory' AND number > ?",
                [self._indexed_up_to],
            )
        if rows:
            self._indexed_up_to = max(row["number"] for row in rows)
            update_index(self.home, only={"memory": {row["id"] for row in rows}})

    def _allowance(self) -> Allowance:
        if self.budget_usd is not None:
            return own_allowance(self.reader.endpoint, self.budget_usd, self._spent)
        with reading(self.home) as db:
            return daily_allowance(db, self.reader.endpoint)

    def _record(self, db: Database, batch: Batch, request: Request, reply: Reply[Findings]) -> None:
        endpoint = self.reader.endpoint
        self._spent += reply.usage
        self.report.cost_usd += record_usage(db, endpoint, reply.usage, "classify", self.budget_usd is not None)
        self.report.counts.update(model_calls=reply.usage.calls, tokens=reply.usage.tokens)
        if reply.fault:
            self._record_failure(db, batch, reply.fault)
        elif reply.answer:
            self._failures_in_a_row = 0
            answer = Answer(
                model=endpoint.name,
                reader=self.reader.id,
                batch_ids=batch.ids,
                message_ids=list(request.message_ids),
                memory_ids=list(request.memory_ids),
                statements=list(map(masked, reply.answer.statements)),
            )
            db.execute("INSERT INTO model_answers VALUES (?, ?)", [make_id(*batch.ids), answer.model_dump_json()])

    def _record_failure(self, db: Database, batch: Batch, fault: Fault) -> None:
        problem = f"The model {self.reader.endpoint.name} failed: {fault.reason}."
        self.report.add(Report(problems=[problem]))
        if fault.blame == "outage":
            self._failures_in_a_row = FAILURES_IN_A_ROW
            return
        self._failures_in_a_row += 1
        failures = max(batch.failures + 1, 2 if fault.blame == "size" else 0)
        rests = failures - SET_ASIDE_AFTER
        retry_at = self.home.now() + (
            min(timedelta(hours=2 ** min(rests, 8)), LONGEST_REST) if rests >= 0 else timedelta()
        )
        db.execute("DELETE FROM model_failures WHERE message_id IN (SELECT unnest(?))", [batch.ids])
        db.execute("INSERT INTO model_failures SELECT unnest(?), ?, ?", [batch.ids, failures, retry_at])
        if rests >= 0:
            db.execute(
                "UPDATE messages SET classification = 'set_aside' WHERE owed_to_model AND id IN (SELECT unnest(?))",
                [batch.ids],
            )
            self.report.counts["set_aside"] += len(batch.ids)
            detail = f"{len(batch.ids)} messages, until {retry_at:%Y-%m-%d %H:%M} UTC: {fault.reason}"
            record_events(db, [Event(batch.agent, "set aside", batch.ids[0], detail)])

    def _is_too_long(self, batch: Batch) -> bool:
        if batch.pages(self.reader) <= MAX_PAGES:
            return False
        notice = f"Message {batch.ids[0]} would take over {MAX_PAGES} calls, so only the built-in classifier read it."
        self.report.notices.append(notice)
        with transaction(self.home) as db:
            db.execute("UPDATE messages SET owed_to_model = false WHERE id = ?", batch.ids)
            record_events(db, [Event(batch.agent, "too long", batch.ids[0], "left to the built-in classifier")])
        return True
