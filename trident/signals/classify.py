"""The classify stage: the built-in classifier reads every message at once, and a model improves on it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from trident.errors import TridentError
from trident.home import Home
from trident.signals.change.keys import unkeyed_ids
from trident.signals.prompt import check_before_use
from trident.signals.scope import Scope
from trident.stages import INLINE, Report, Runner
from trident.store.database import Database, reading, transaction

MODEL_LOCK = "model"  # two runs must not pay for the same messages
# For an estimate: the share of a request's spare room that is used, and the answer's length for each message.
SPARE_ROOM_USED = 0.5
ANSWER_TOKENS_PER_MESSAGE = 20

BUILTIN_NOTICE = (
    "Classified by the built-in classifier. To use a language model, set llm.model in trident.toml "
    "or TRIDENT_LLM__MODEL, for example to ollama_chat/qwen3:8b."
)


@dataclass(frozen=True, slots=True)
class Estimate:
    messages: int
    calls: int = 0
    tokens: int = 0
    cost_usd: float | None = 0.0  # None for a remote model with no known price


def classify(
    home: Home,
    runner: Runner = INLINE,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    reclassify: bool = False,
    budget_usd: float | None = None,
    builtin_only: bool = False,
) -> Report:
    """`reclassify` has the model read what it has not read with its present prompt. `budget_usd` is this run's own."""
    from trident.signals.change.known import catch_up
    from trident.signals.first_pass import run_first_pass

    scope, model = Scope.of(home, since, until), home.settings.llm.model
    if reclassify and not model:
        with transaction(home) as db:
            db.execute(f"UPDATE messages SET classification = 'pending' WHERE {_builtin_read(scope)}")
    if not builtin_only:
        with suppress(TridentError):  # the model's step reports it
            check_before_use(home)  # now, since a run killed after the first pass leaves no work to come back for
    report = run_first_pass(home, runner, scope, validates=not builtin_only)
    if not builtin_only:
        catch_up(home)
        report.add(_run_model(home, runner, scope, reclassify, budget_usd))
        report.notices.append(f"Classified by {model}, after the built-in classifier." if model else BUILTIN_NOTICE)
    with reading(home) as db:
        report.counts.update(pending=backlog(db)[0])
        # The model's readings take the place of the built-in ones, which must not count twice.
        report.counts["kept"] = max(report.counts["kept"] - report.counts["dropped"], 0)
        if model and not builtin_only:
            report.problems += _left_owing(db, scope)
    return report


def has_work(home: Home) -> bool:
    scope = Scope.of(home)
    due = scope.due(home.now()) if home.settings.llm.model else "false"
    with reading(home) as db:
        return bool(
            db.value("SELECT true FROM messages WHERE classification = 'pending' LIMIT 1")
            or db.value(f"SELECT true FROM messages WHERE {due} LIMIT 1")
            or db.value("SELECT true FROM model_answers LIMIT 1")
            or unkeyed_ids(db, 1)
        )


def backlog(db: Database) -> tuple[int, datetime | None]:
    """How many messages wait for a classifier, and when the oldest of them arrived."""
    owed = Scope.of(db.home).owed if db.home.settings.llm.model else "false"
    return _count_and_oldest(db, f"classification = 'pending' OR ({owed})")


def estimate(
    home: Home, since: datetime | None = None, until: datetime | None = None, reclassify: bool = False
) -> Estimate:
    scope = Scope.of(home, since, until)
    pending = f"classification = 'pending' AND {scope.readable}"
    if not home.settings.llm.model:
        with reading(home) as db:
            return Estimate(_count_and_oldest(db, f"({pending}) OR ({reclassify} AND {_builtin_read(scope)})")[0])

    from trident.llm.endpoint import count_tokens
    from trident.signals.model.batches import MAX_PAGES, plan_batches, unread_by
    from trident.signals.model.reader import Reader
    from trident.signals.prompt import verify

    reader = Reader.of(home, verify(home).text)
    with reading(home) as db:
        condition = (
            unread_by(reader, scope) if reclassify else f"({pending} AND owed_to_model) OR ({scope.due(home.now())})"
        )
        batches = [batch for batch in plan_batches(db, reader, condition) if batch.pages(reader) <= MAX_PAGES]
    messages, calls = sum(len(batch.ids) for batch in batches), sum(batch.pages(reader) for batch in batches)
    per_call = count_tokens(reader.instructions) + int(SPARE_ROOM_USED * (reader.room - reader.message_room))
    read, written = sum(batch.tokens for batch in batches) + calls * per_call, messages * ANSWER_TOKENS_PER_MESSAGE
    return Estimate(messages, calls, read + written, reader.endpoint.prices and reader.endpoint.cost(read, written))


def _run_model(home: Home, runner: Runner, scope: Scope, reclassify: bool, budget_usd: float | None) -> Report:
    model = home.settings.llm.model
    try:
        prompt = check_before_use(home)
    except TridentError as error:
        return Report(problems=[str(error)] if model else [])
    with reading(home) as db:
        has_answers = db.value("SELECT true FROM model_answers LIMIT 1")
    if not model and not has_answers:
        return Report()

    from trident.signals.model.batches import plan_batches, unread_by
    from trident.signals.model.reader import Reader
    from trident.signals.model.run import ModelRun, apply_stored_answers

    with home.lock(MODEL_LOCK):
        report = apply_stored_answers(home)
        if not model:
            return report
        if not prompt.ok:
            return report.add(Report(problems=[f"The model was not asked. {prompt.problem}"]))
        try:
            reader = Reader.of(home, prompt.text)
        except TridentError as error:  # the later stages still have the built-in classifier's work to show
            return report.add(Report(problems=[str(error)]))
        with reading(home) as db:
            batches = plan_batches(db, reader, unread_by(reader, scope) if reclassify else scope.due(home.now()))
        report.add(ModelRun(home, runner, reader, budget_usd).read(batches))
    if reclassify and report.problems:
        report.problems.append("Run the same backfill again to go on where it stopped.")
    return report


def _builtin_read(scope: Scope) -> str:
    """Messages that no model has read, with those of a kind of conversation that was not captured at the time."""
    return f"{scope.readable} AND id NOT IN (SELECT message_id FROM model_reads)"


def _count_and_oldest(db: Database, condition: str) -> tuple[int, datetime | None]:
    [row] = db.rows(f"SELECT count(*) AS count, min(ingested_at) AS oldest FROM messages WHERE {condition}")
    return row["count"], row["oldest"]


def _left_owing(db: Database, scope: Scope) -> list[str]:
    count, oldest = _count_and_oldest(db, scope.owed)
    if not oldest:
        return []
    hours = (db.home.now() - oldest).total_seconds() / 3600
    return [
        f"{count:,} {'message is' if count == 1 else 'messages are'} still owed to the model, "
        f"the oldest for {hours:.1f} hours. "
        "The built-in classifier has covered them, and a later run tries again."
    ]
