"""The day's briefing: what is due, what is new, and what waits for the owner."""

from datetime import timedelta

from trident.audience import OWNER
from trident.home import Home
from trident.markdown.location import agents
from trident.notify import notify
from trident.routines.agenda import load_agenda
from trident.routines.mentions import mention, sections
from trident.stages import Report
from trident.store.database import reading
from trident.store.memories import CURRENT, select_memories

DAYS_AHEAD = 14
MOST_NEWS = 12


def compose_briefing(home: Home, agent: str) -> str:
    """Markdown, or "" when there is nothing to say."""
    agenda = load_agenda(home, agent)
    with reading(home) as db:
        news = select_memories(
            db,
            f"agent = ? AND audience = ? AND {CURRENT} AND confident "
            f"AND kind != 'deadline' AND valid_from > ? ORDER BY importance DESC, valid_from, id LIMIT {MOST_NEWS}",
            [agent, OWNER, home.now() - timedelta(days=1)],
        )
        erasures = db.column(
            "SELECT id FROM memory_versions WHERE agent = ? AND erase_requested AND valid_until IS NULL ORDER BY id",
            [agent],
        )
    near = [due for due in agenda.deadlines if due.stage != "expired" and due.days_left <= DAYS_AHEAD]
    return sections(
        {
            "Deadlines": [due.line for due in near],
            **agenda.follow_up_sections,
            "Standing priorities": agenda.priority_lines,
            "Since yesterday": [mention(memory, memory.kind) for memory in news],
            "Subagents": [subagent.line for subagent in agenda.subagents],
            "Waiting for you": [f"- To erase as asked: `trident forget {each} --hard --confirm`" for each in erasures],
        }
    )


def send_briefing(home: Home) -> Report:
    """One a day for each agent that has something to say."""
    with reading(home) as db:
        names = agents(db)
    today = home.day_of(home.now())
    report = Report()
    for agent in names:
        if text := compose_briefing(home, agent):
            report.add(notify(home, f"briefing:{today}", f"Briefing for {today:%A} {today}", text, agent))
    return report
