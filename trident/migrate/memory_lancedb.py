"""Reads the table of OpenClaw's memory-lancedb plugin."""

from datetime import UTC, datetime
from pathlib import Path

from trident.errors import TridentError
from trident.home import Home
from trident.index.table import connect
from trident.migrate.memories import imported
from trident.sources.cleaning import clean
from trident.sources.masking import mask
from trident.store.memories import MemoryRecord

TABLE = "memories"
SOURCE = "memory-lancedb"

_COLUMNS = ("text", "importance", "category", "createdAt", "agentId")  # older tables have no agentId
_KINDS = ("preference", "decision")  # its other categories are fact, entity and other


def read_table(home: Home, folder: Path, agent: str) -> list[MemoryRecord]:
    """The table does not say whose words a row holds, so each is the agent's until the owner confirms it."""
    try:
        table = connect(folder).open_table(TABLE)
        columns = [name for name in _COLUMNS if name in table.schema.names or name == "text"]
        rows = table.search().select(columns).limit(None).to_arrow().to_pylist()
    except (RuntimeError, ValueError, OSError) as error:
        raise TridentError(f"Cannot read {folder} as memory-lancedb's table ({type(error).__name__}).") from None
    return [
        imported(
            home,
            row.get("agentId") or agent,
            text,
            row["category"] if row.get("category") in _KINDS else "fact",
            datetime.fromtimestamp(min(max(row.get("createdAt") or 0, 0) / 1000, home.now().timestamp()), UTC),
            origin="tool",
            speaker="agent",
            source=SOURCE,
            importance=0.5 if row.get("importance") is None else min(max(row["importance"], 0.0), 1.0),
        )
        for row in rows
        if (text := clean(mask(row["text"] or "")))
    ]
