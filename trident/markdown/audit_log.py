"""The latest of Trident's decisions, as a file that people and agents can read."""

from pathlib import Path

from trident.errors import TridentError
from trident.markdown.blocks import as_text, with_block, write_block
from trident.markdown.disk import read_text
from trident.store.database import Database

PATH = "memory/layer0/audit-log.md"
BLOCK = "audit"


def latest_events(db: Database, agent: str) -> str:
    rows = db.rows(
        """
        SELECT strftime(ingested_at AT TIME ZONE ?, '%Y-%m-%d %H:%M') AS time, event, subject, detail
        FROM audit WHERE agent = ? ORDER BY ingested_at DESC, event, subject, detail LIMIT ?
        """,
        [db.home.settings.timezone, agent, db.home.settings.markdown.audit_entries],
    )
    lines = [
        f"- {row['time']} · " + as_text(f"{row['event']} {row['subject']}".strip() + f": {row['detail']}".rstrip(": "))
        for row in rows
    ]
    return "\n".join(["# Audit log", "", "What Trident decided, newest first.", "", *lines]) if lines else ""


def is_behind(folder: Path, events: str) -> bool:
    try:
        text = read_text(folder / PATH)
    except TridentError:
        return True
    return with_block(text, BLOCK, events) != text


def write(folder: Path, events: str) -> bool:
    return write_block(folder / PATH, BLOCK, events)
