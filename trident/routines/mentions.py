"""Notices, the heartbeat's status and reflections quote memories a line each, so a forget can take them out."""

import re
from collections.abc import Collection

from trident.files import save_atomic
from trident.home import Home
from trident.markdown.blocks import as_text
from trident.markdown.files import STATE_FILE
from trident.notify import notices_folder
from trident.recall.block import SHORT_ID_CHARS
from trident.store.memories import MemoryRecord

STATUS_FILE = "memory/heartbeat/status.md"
REFLECTIONS_FOLDER = "memory/reflections"

_QUOTING_FILES = (STATUS_FILE, f"{REFLECTIONS_FOLDER}/*.md", STATE_FILE)
_MENTION = re.compile(rb"^- .* \(([0-9a-f]{%d})\)\r?\n" % SHORT_ID_CHARS, re.MULTILINE)


def mention(memory: MemoryRecord, lead: str = "") -> str:
    text = as_text(memory.text) + ("" if memory.trusted else " [untrusted]")
    return f"- {lead + ': ' if lead else ''}{text} ({memory.id[:SHORT_ID_CHARS]})"


def sections(lines_by_title: dict[str, list[str]]) -> str:
    """Markdown with a heading for each title that has lines."""
    return "\n\n".join(f"## {title}\n\n" + "\n".join(lines) for title, lines in lines_by_title.items() if lines)


def drop_mentions(home: Home, agent: str, ids: Collection[str]) -> None:
    gone = {memory_id[:SHORT_ID_CHARS].encode() for memory_id in ids}
    files = list(notices_folder(home, agent).glob("*.md"))
    for workspace in {home.workspace(agent), home.own_workspace(agent)}:
        files += [path for pattern in _QUOTING_FILES for path in workspace.glob(pattern)]
    for path in files:
        save_atomic(path, _MENTION.sub(lambda line: b"" if line[1] in gone else line[0], path.read_bytes()))
