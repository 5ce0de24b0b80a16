"""What OpenClaw's subagents are doing."""

import json
import re
import shutil
import sqlite3
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from trident.errors import TridentError
from trident.home import Home
from trident.markdown.blocks import as_text
from trident.sources.discovery import STORE_NAME
from trident.sources.masking import mask
from trident.sources.openclaw_state import state_dir
from trident.sources.openclaw_store import open_store

CANCEL_TIMEOUT_SECONDS = 120

_ROUTINE_TASK = re.compile(
    r"\b(summar|format|renam|list|fetch|check|monitor|translat|extract|look.?up|convert|lint|count|tag)", re.IGNORECASE
)


@dataclass(frozen=True)
class Subagent:
    key: str
    label: str
    model: str
    last_active: datetime
    idle_minutes: int
    stalled: bool
    overqualified: bool

    @property
    def line(self) -> str:
        state = f"idle for {self.idle_minutes} minutes" if self.stalled else "working"
        advice = f". The task looks routine: a cheaper model than {self.model} would do" if self.overqualified else ""
        return "- " + as_text(f"{self.label}: {state}{advice}.")


def running_subagents(home: Home, agent: str) -> list[Subagent]:
    """Read from OpenClaw's store, since its command takes five seconds to start."""
    state = state_dir()
    database = state and state / "agents" / agent / "agent" / STORE_NAME
    if not database or not database.is_file():
        return []
    try:
        with open_store(database) as store:
            rows = store.execute(
                """
                SELECT node.session_key, label, model,
                       max(node.updated_at, coalesce(last_activity_at, 0), coalesce(transcript_updated_at, 0)) AS active
                FROM session_nodes AS node JOIN session_windows ON session_id = current_session_id
                WHERE node.status = 'running' AND node.session_key LIKE '%:subagent:%' ORDER BY node.session_key
                """
            ).fetchall()
    except sqlite3.Error as error:
        raise TridentError(f"Cannot read subagents from {database} ({error}). Try `openclaw doctor`.") from error
    return [_subagent(home, row) for row in rows]


def cancel(subagent: Subagent) -> None:
    program = shutil.which("openclaw")
    if not program:
        raise TridentError("Cannot cancel an idle subagent: `openclaw` is not on the PATH of Trident's worker.")
    command = [program, "gateway", "call", "sessions.abort", "--params", json.dumps({"key": subagent.key})]
    try:
        subprocess.run(command, check=True, capture_output=True, timeout=CANCEL_TIMEOUT_SECONDS)
    except subprocess.SubprocessError as error:
        raise TridentError(f"OpenClaw did not cancel {subagent.key}. Check that its gateway is running.") from error


def _subagent(home: Home, row: sqlite3.Row) -> Subagent:
    settings = home.settings.heartbeat
    last_active = datetime.fromtimestamp(row["active"] / 1000, UTC)
    idle_minutes = (home.now() - last_active) // timedelta(minutes=1)
    label, model = mask(row["label"] or row["session_key"]), row["model"] or ""
    costly = any(name.lower() in model.lower() for name in settings.costly_models)
    return Subagent(
        key=row["session_key"],
        label=label,
        model=model,
        last_active=last_active,
        idle_minutes=idle_minutes,
        stalled=idle_minutes >= settings.subagent_idle_minutes,
        overqualified=costly and bool(_ROUTINE_TASK.search(label.replace("_", " "))),
    )
