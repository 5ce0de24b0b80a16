"""Reviews what is tracked, keeps its status file current, and raises each alert once."""

from collections.abc import Iterator
from typing import NamedTuple

from trident.errors import TridentError
from trident.home import Home
from trident.markdown.blocks import write_block
from trident.markdown.location import agents, bucket_folder
from trident.notify import notify, prune_notices, send_unsent
from trident.routines.agenda import Agenda, load_agenda
from trident.routines.mentions import STATUS_FILE, mention, sections
from trident.routines.subagents import cancel
from trident.stages import Report
from trident.store.audit import Event, record_events
from trident.store.database import reading, transaction
from trident.store.memories import set_state


class Alert(NamedTuple):
    key: str
    title: str
    body: str


def heartbeat(home: Home) -> Report:
    with reading(home) as db:
        names = agents(db)
    report = Report()
    for agent in names:
        report.add(_review(home, agent))
    return report


def _review(home: Home, agent: str) -> Report:
    agenda = load_agenda(home, agent)
    report = Report(problems=agenda.problems).add(send_unsent(home, agent)).add(_expire(home, agent, agenda))
    cancelled = _cancel_stalled(home, agenda, report)
    for alert in (*_due_alerts(agenda), *_trading_alerts(home, agenda), *_subagent_alerts(agenda, cancelled)):
        report.add(notify(home, *alert, agent=agent))
    with home.lock("markdown"):
        write_block(bucket_folder(home, agent) / STATUS_FILE, "heartbeat", _status(agenda))
    prune_notices(home, agent)
    return report


def _expire(home: Home, agent: str, agenda: Agenda) -> Report:
    report = Report()
    if expired := [due.memory.id for due in agenda.deadlines if due.stage == "expired"]:
        with transaction(home) as db:
            set_state(db, expired, done_at=home.now())
            record_events(db, [Event(agent, "expired", memory_id, "") for memory_id in expired])
        report.counts["expired"] = len(expired)
    return report


def _cancel_stalled(home: Home, agenda: Agenda, report: Report) -> set[str]:
    cancelled = set()
    for subagent in agenda.subagents:
        if subagent.stalled and home.settings.heartbeat.cancel_idle_subagents:
            try:
                cancel(subagent)
            except TridentError as error:
                report.problems.append(str(error))
            else:
                cancelled.add(subagent.key)
                report.counts["cancelled_subagents"] += 1
    return cancelled


def _due_alerts(agenda: Agenda) -> Iterator[Alert]:
    for due in agenda.deadlines:
        if due.pressing:
            yield Alert(f"deadline:{due.memory.thread}:{due.stage} {due.day}", f"Deadline {due.stage}", due.line)
    for domain, dues in agenda.follow_ups.items():
        for due in dues:
            if due.pressing:
                yield Alert(f"follow-up:{due.memory.thread}:{due.day}", f"Follow up on {domain}", due.line)


def _trading_alerts(home: Home, agenda: Agenda) -> Iterator[Alert]:
    settings = home.settings.heartbeat
    now = home.now().astimezone(settings.trading_timezone)
    opens, closes = settings.trading_hours
    in_hours = opens <= now.time() < closes if opens <= closes else not closes <= now.time() < opens
    if agenda.trades and in_hours and now.isoweekday() in settings.trading_days:
        lines = [mention(trade, f"{home.day_of(trade.valid_from)}") for trade in agenda.trades]
        yield Alert(f"trading:{now.date()}", "Positions and trades to review", "\n".join(lines))


def _subagent_alerts(agenda: Agenda, cancelled: set[str]) -> Iterator[Alert]:
    for subagent in agenda.subagents:
        if subagent.stalled:
            title = "Idle subagent cancelled" if subagent.key in cancelled else "Subagent idle"
            yield Alert(f"{subagent.key}:{title} {subagent.last_active.timestamp()}", title, subagent.line)
        elif subagent.overqualified:
            yield Alert(f"{subagent.key}:model", "A cheaper model would do", subagent.line)


def _status(agenda: Agenda) -> str:
    return sections(
        {
            "Deadlines": [due.line for due in agenda.deadlines if due.stage != "expired"],
            **agenda.follow_up_sections,
            "Subagents": [subagent.line for subagent in agenda.subagents],
        }
    )
