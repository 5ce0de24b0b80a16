"""The text of one bucket."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trident.home import Home
from trident.markdown import layout
from trident.markdown.blocks import as_text, join_block, newline_of, room_for_block
from trident.markdown.entries import BLOCK, entry_line, revision_of, stamp_line
from trident.settings.kinds import LOG_KIND, STANDING_FILE
from trident.store.memories import MemoryRecord

PINNED = "Pinned"
REPLACED = "replaced"


class Frame(NamedTuple):
    """What others wrote around the block."""

    before: str
    after: str
    newline: str

    @classmethod
    def ending(cls, text: str) -> "Frame":
        return cls(room_for_block(text, newline_of(text)), "", newline_of(text))

    def around(self, body: str) -> str:
        return join_block(self.before, BLOCK, body, self.after, self.newline)


class Line(NamedTuple):
    memory: MemoryRecord
    heading: str
    text: str


def compose(
    home: Home, path: str, frame: Frame, memories: Sequence[MemoryRecord], sources: Mapping[str, Sequence[str]]
) -> tuple[str, list[str]]:
    """The whole file, and the ids in it. For MEMORY.md, the memories come best first."""
    lines = []
    for memory in memories:
        entry = entry_line(memory.id, _labels(home, memory, path), memory.text, sources.get(memory.id, ()))
        lines.append(Line(memory, heading_of(memory, path), entry))
    if path == STANDING_FILE:
        lines = _fitting(home, frame, [line for line in lines if line.memory.may_stand])
    ids = sorted(line.memory.id for line in lines)
    return frame.around(_body(home, path, frame, lines, revision_of(ids)) if lines else ""), ids


def heading_of(memory: MemoryRecord, path: str) -> str:
    if path == STANDING_FILE and memory.pinned:
        return PINNED
    if layout.is_daily(path) and memory.kind == LOG_KIND and memory.topic.strip():
        return " ".join(memory.topic.split())
    if path == STANDING_FILE or layout.is_daily(path) or path.startswith(layout.PROJECT_FOLDER):
        return "Progress" if memory.kind == "project" else layout.kind_heading(memory.kind)
    if f"/{layout.GENERAL}." in path and layout.slug(memory.topic) != layout.GENERAL:
        return layout.readable(layout.slug(memory.topic))
    return ""


def _labels(home: Home, memory: MemoryRecord, path: str) -> list[str]:
    said = memory.valid_from.astimezone(home.zone)
    labels = [f"{said:%H:%M}" if layout.is_daily(path) else said.date().isoformat()]
    if memory.kind == LOG_KIND and memory.source:
        labels.append(f"tag {memory.source}")
    if memory.due_on:
        labels.append(f"due {memory.due_on}")
    if memory.done_at:
        labels.append("closed")
    if memory.valid_until:
        labels.append(f"{REPLACED} {home.day_of(memory.valid_until)}")
    if memory.origin == "other" and not memory.trusted:
        labels.append(f"said by {memory.speaker or 'somebody else'}")
    elif not memory.trusted and memory.kind != LOG_KIND:
        labels.append("by the agent")
    if not memory.confident:
        labels.append("unsure")
    return labels


def _body(home: Home, path: str, frame: Frame, lines: Sequence[Line], revision: str) -> str:
    def place(line: Line) -> tuple[object, ...]:
        due = line.memory.due_on if not layout.is_daily(path) else None
        return due is None, due, line.memory.valid_from, line.memory.id

    sections = defaultdict(list)
    for line in sorted(lines, key=place):
        sections[line.heading].append(line)

    def order(heading: str) -> tuple[object, ...]:
        rank = min(layout.rank_of(home.settings, line.memory.kind) for line in sections[heading])
        return heading not in ("", PINNED), rank, heading

    parts = [stamp_line(revision)]
    if not frame.before.strip("\ufeff \t\r\n"):
        parts.append(f"# {as_text(layout.title_of(path))}")
    for heading in sorted(sections, key=order):
        parts += [f"## {as_text(heading)}"] if heading else []
        parts.append("\n".join(line.text for line in sections[heading]))
    return "\n\n".join(parts)


def _fitting(home: Home, frame: Frame, lines: Sequence[Line]) -> list[Line]:
    settings = home.settings.markdown
    empty = _length(frame.around(_body(home, STANDING_FILE, frame, [], revision_of([]))))
    own_text = _length(frame.before + frame.after)
    room = min(settings.memory_file_chars, own_text + settings.memory_block_chars) - empty
    kept: list[Line] = []
    headings = set()
    for line in lines:
        heading = "" if line.heading in headings else f"## {as_text(line.heading)}" + frame.newline * 3
        size = _length(heading + line.text + frame.newline)
        if size <= room:
            room -= size
            kept.append(line)
            headings.add(line.heading)
    return kept


def _length(text: str) -> int:
    """As OpenClaw counts, in JavaScript: an emoji is two."""
    return len(text.encode("utf-16-le")) // 2
