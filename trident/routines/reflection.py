"""The weekly reflection. It reads memories and the audit log, never its own files, so it cannot feed on itself."""

from datetime import datetime, time, timedelta

from trident.audience import OWNER
from trident.home import Home
from trident.markdown.blocks import write_block
from trident.markdown.location import agents, bucket_folder
from trident.routines.mentions import REFLECTIONS_FOLDER, mention, sections
from trident.routines.merging import merge_near_duplicates
from trident.stages import Report
from trident.store.audit import Event, record_events
from trident.store.database import Database, reading, transaction
from trident.store.memories import CURRENT, MemoryRecord, select_memories, set_state

LASTING_DAYS = 2  # said on this many different days
LASTING_USES = 3
MOST_LINES = 15

_HEADINGS = {
    "correction": "Corrections",
    "decision": "Decisions",
    "preference": "Preferences",
    "project": "Projects",
    "lesson": "Lessons",
    "self": "About the agent",
    "fact": "Facts",
}


def reflect(home: Home) -> Report:
    # Reflection runs on Friday, so its week takes in the weekend before.
    since = datetime.combine(home.day_of(home.now()) - timedelta(days=7), time(), home.zone)
    with reading(home) as db:
        recent = select_memories(db, f"{CURRENT} AND ingested_at >= ? ORDER BY valid_from, id", [since])
    report = Report()
    report.counts["merged"] = merge_near_duplicates(home, recent)
    with transaction(home) as db:
        report.counts["promoted"] = _promote(db)
    name = f"{home.day_of(home.now()):%G-W%V}"
    with home.lock("markdown"), reading(home) as db:
        for agent in agents(db):
            if body := _week_in_review(db, agent, since):
                path = bucket_folder(home, agent, db) / REFLECTIONS_FOLDER / f"{name}.md"
                write_block(path, "reflection", f"# Reflection on {name}\n\n{body}")
                report.notices.append(f"The reflection is in {path}.")
    return report


def _promote(db: Database) -> int:
    """What the owner said, the classifier doubted, and time bore out, leaves the daily log for its bucket."""
    lasting = select_memories(
        db,
        f"""
        {CURRENT} AND NOT confident AND audience = $owner AND origin = 'owner' AND (uses >= {LASTING_USES} OR id IN (
            SELECT memory_id FROM evidence JOIN messages ON messages.id = message_id WHERE by_owner AND NOT echo
            GROUP BY memory_id HAVING count(DISTINCT timezone($zone, time)::DATE) >= {LASTING_DAYS}
        )) ORDER BY id
        """,
        {"owner": OWNER, "zone": db.home.settings.timezone},
    )
    set_state(db, [memory.id for memory in lasting], confident=True)
    record_events(db, [Event(memory.agent, "promoted", memory.id, "said or used again") for memory in lasting])
    return len(lasting)


def _week_in_review(db: Database, agent: str, since: datetime) -> str:
    def lines(condition: str, order: str = "importance DESC") -> list[str]:
        found = select_memories(
            db,
            f"{CURRENT} AND agent = $agent AND audience = $owner AND confident AND {condition} "
            f"ORDER BY {order}, valid_from, id LIMIT {MOST_LINES}",
            {"agent": agent, "owner": OWNER, "since": since},
        )
        return [_line(db.home, memory) for memory in found]

    def audited(event: str) -> str:
        return f"id IN (SELECT subject FROM audit WHERE event = '{event}' AND audit.ingested_at >= $since)"

    return sections(
        {title: lines(f"kind = '{kind}' AND valid_from >= $since") for kind, title in _HEADINGS.items()}
        | {
            "Done": lines(audited("done")),
            "Expired without being marked done": lines(audited("expired")),
            "Promoted, because it came up again": lines(audited("promoted")),
            "Took in a near-duplicate": lines(audited("merged")),
            "Most used": lines(f"last_used_at >= $since AND uses >= {LASTING_USES}", order="uses DESC"),
        }
    )


def _line(home: Home, memory: MemoryRecord) -> str:
    changed = ", changed" if memory.thread != memory.id else ""
    return mention(memory, f"{home.day_of(memory.valid_from)}{changed}")
