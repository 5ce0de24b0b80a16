"""The stage that summarises messages up to conversations, days and weeks."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from trident.home import Home
from trident.stages import INLINE, Report, Runner
from trident.store.changes import Change, count_waiting, settle, waiting
from trident.store.database import Database, reading, transaction
from trident.store.marks import get_mark, set_mark
from trident.summaries.records import LEVELS, Summary, drop_summaries_of, replace_summaries, select_summaries
from trident.summaries.week import Sitting, Week, WeekBuilder
from trident.summaries.writer import ModelWriter

_HISTORY_MARK = "summaries.without_model_until"
_UNFINISHED = "list_contains($levels, level) AND (text = '' OR model_due <= $now)"
_CHANGED = "(SELECT * FROM changes WHERE layer = 'summaries') AS changed"


@dataclass
class Work:
    sittings: set[Sitting] = field(default_factory=set)
    changes: list[Change] = field(default_factory=list)


def has_work(home: Home) -> bool:
    with reading(home) as db:
        unfinished = f"SELECT true FROM summaries WHERE {_UNFINISHED} LIMIT 1"
        return bool(count_waiting(db, "summaries") or db.value(unfinished, {"levels": LEVELS, "now": home.now()}))


def summarise(home: Home, runner: Runner = INLINE) -> Report:
    report = Report()
    with home.lock("summaries"):
        if not has_work(home):
            return report
        with transaction(home) as db:
            model_after = _end_of_history(db)
            _drop_stranded(db)
            newest = db.value("SELECT coalesce(max(number), 0) FROM changes")
            weeks = _find_work(db)
        model = ModelWriter(home, report)
        for done, week in enumerate(sorted(weeks, key=lambda week: (week.monday, week)), start=1):
            with reading(home) as db:
                stored = _stored(db, week)
            changed_ids = {change.id for change in weeks[week].changes}
            built = WeekBuilder(home, week, stored, changed_ids, model, model_after).build(weeks[week].sittings)
            with transaction(home) as db:
                if _stored(db, week) == stored:  # else a forget emptied one meanwhile, and the next run starts over
                    report.counts["summaries"] += _commit(db, stored, built, newest)
                    settle(db, weeks[week].changes)
            runner.progress("summarise", done, len(weeks))
    report.counts = +report.counts
    return report


def _end_of_history(db: Database) -> datetime | None:
    """Messages that were summarised without a model keep their extracts, even if one reclassifies them later."""
    if not db.home.settings.llm.model and (last := db.value("SELECT max(ingested_at) FROM messages")):
        set_mark(db, _HISTORY_MARK, last.isoformat())
    until = get_mark(db, _HISTORY_MARK)
    return datetime.fromisoformat(until) if until else None


def _drop_stranded(db: Database) -> None:
    """Empty the summaries of messages that are gone, or that now belong to another audience or day."""
    gone = [
        Change(**row)
        for row in db.rows(f"SELECT number, type, id FROM {_CHANGED} WHERE id NOT IN (SELECT id FROM messages)")
    ]
    moved = db.column(
        f"""
        WITH said AS (SELECT id, conversation, audience, time, visibility FROM messages SEMI JOIN {_CHANGED} USING (id))
        SELECT said.id FROM said JOIN (
            SELECT unnest(children) AS id, level, audience, day FROM summaries
            WHERE conversation IN (SELECT conversation FROM said) OR NOT list_contains($levels, level)
        ) AS above USING (id)
        WHERE said.audience != above.audience OR visibility != 'current'
            OR (level IN ('part', 'conversation') AND day != (time AT TIME ZONE $zone)::DATE)
        """,
        {"zone": db.home.settings.timezone, "levels": LEVELS},
    )
    drop_summaries_of(db, {*moved, *(change.id for change in gone)})
    settle(db, gone)


def _find_work(db: Database) -> dict[Week, Work]:
    weeks: defaultdict[Week, Work] = defaultdict(Work)

    def work_on(agent: str, audience: str, conversation: str, day: date) -> Work:
        work = weeks[Week(agent, audience, day - timedelta(days=day.weekday()))]
        if conversation:
            work.sittings.add((conversation, day))
        return work

    for row in db.rows(
        f"""
        SELECT agent, audience, conversation, (time AT TIME ZONE ?)::DATE AS day, list((number, id)) AS changes
        FROM messages JOIN {_CHANGED} USING (id) GROUP BY ALL
        """,
        [db.home.settings.timezone],
    ):
        changes = [Change(number, "message", message_id) for number, message_id in row.pop("changes")]
        work_on(**row).changes += changes
    unfinished = f"SELECT DISTINCT agent, audience, conversation, day FROM summaries WHERE {_UNFINISHED}"
    for row in db.rows(unfinished, {"levels": LEVELS, "now": db.home.now()}):
        work_on(**row)
    return weeks


def _stored(db: Database, week: Week) -> dict[str, Summary]:
    found = select_summaries(
        db,
        "agent = ? AND audience = ? AND day BETWEEN ? AND ? AND list_contains(?, level)",
        [*week, week.monday + timedelta(days=6), LEVELS],
    )
    return {summary.id: summary for summary in found}


def _commit(db: Database, stored: dict[str, Summary], built: dict[str, Summary], newest_change: int) -> int:
    written = [summary for summary in built.values() if summary != stored.get(summary.id)]
    replace_summaries(db, written, stored.keys() - built.keys())
    # A message may have been forgotten since it was read, when there was no summary yet to empty.
    late = {change.id for change in waiting(db, "summaries", after=newest_change)}
    drop_summaries_of(db, late.intersection(child for summary in written for child in summary.children))
    return len(written)
