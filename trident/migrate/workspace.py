"""Routes a workspace's files. All stay searchable as notes, and their list items also become memories."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from markdown_it import MarkdownIt

from trident.home import Home
from trident.markdown.blocks import outside_blocks
from trident.markdown.disk import read_text
from trident.markdown.entries import without_entries
from trident.markdown.files import LEARNINGS_FOLDER, ONTOLOGY_FOLDER, PRIORITY_FILES
from trident.markdown.layout import own_series, place_of, readable, standing_kinds
from trident.markdown.sections import time_in_name
from trident.migrate.memories import imported
from trident.settings.kinds import LOG_KIND, STANDING_FILE
from trident.sources.cleaning import without_blocks
from trident.sources.masking import mask
from trident.store.memories import MemoryRecord

LONGEST_ITEM = 600

# Logs, what OpenClaw's dreaming wrote, and the state of the moment. None of it is a lasting statement.
_NOTES_ONLY = (
    *(name.lower() for name in PRIORITY_FILES),
    *(f"memory/{name}/" for name in ("daily", "dreaming", "reflections", "layer0", "archive")),
    ONTOLOGY_FOLDER,
)
_KIND_WORDS = {
    "correction": r"corrections?",
    "preference": r"preferences?|rules|likes|dislikes",
    "decision": r"decisions?",
    "lesson": r"lessons?|learnings?|mistakes|gotchas",
    "deadline": r"deadlines?",
    "project": r"projects?",
}
_COMMENT = re.compile(r"<!--[^<>]*-->")
_CHECKBOX = re.compile(r"\[[ xX]\]\s")
_PARSER = MarkdownIt("commonmark").disable("inline")


def memories_in(home: Home, agent: str, folder: Path, path: str) -> list[MemoryRecord]:
    written = read_text(folder / path)
    if path.lower().startswith(_NOTES_ONLY) or time_in_name(path, home.zone):
        return []
    text = mask(without_blocks(without_entries(outside_blocks(written)))).lstrip("\ufeff")
    saved = min(datetime.fromtimestamp((folder / path).stat().st_mtime, UTC), home.now())
    memories = []
    for headings, statement in _statements(text, has_summaries=path.startswith(LEARNINGS_FOLDER)):
        kind, topic = _route(home, path, headings)
        # An unsure memory is in no bucket, so the line is not written a second time into the file that it is in.
        confident = path.lower() not in map(str.lower, _buckets_of(home, kind, topic))
        fields = {"origin": "note", "topic": topic, "source": mask(path), "confident": confident}
        memories.append(imported(home, agent, statement, kind, saved, **fields))
    return memories


def _buckets_of(home: Home, kind: str, topic: str) -> list[str]:
    standing = [STANDING_FILE] if kind in standing_kinds(home.settings) else []
    return standing + [path for pair in own_series(home.settings, kind, topic, learnings=True) for path in pair]


def _route(home: Home, path: str, headings: list[str]) -> tuple[str, str]:
    """By the bucket that the file already is, or else by the nearest heading or file name that names a kind."""
    kind, topic = place_of(home.settings, path, headings[-1] if headings else "")
    if kind != LOG_KIND and path != STANDING_FILE:
        return kind, topic
    names = [readable(part) for part in PurePosixPath(path).with_suffix("").parts[1:]] + headings
    for place in reversed(range(len(names))):
        for kind, words in _KIND_WORDS.items():
            if re.search(rf"\b(?:{words})\b", names[place], re.IGNORECASE):
                return kind, next(iter(names[place + 1 :]), "")
    return "fact", next(reversed(names), "")


def _statements(markdown: str, *, has_summaries: bool) -> Iterator[tuple[list[str], str]]:
    """Each list item, after the items above it. In .learnings, an entry's summary stands for its other fields."""
    tokens = _PARSER.parse(_COMMENT.sub("", markdown).replace("\xa0", " ").replace("\0", ""))
    by_summary = has_summaries and any(token.content.lower() == "summary" for token in tokens)
    headings: dict[str, str] = {}
    above: dict[int, str] = {}
    for before, opening, token in zip(tokens[-1:] + tokens, tokens, tokens[1:], strict=False):
        if token.type != "inline":
            continue
        text = " ".join(token.content.replace("**", "").split())
        if opening.type == "heading_open":
            headings = {tag: name for tag, name in headings.items() if tag < opening.tag} | {opening.tag: text}
            continue
        trail = list(headings.values())
        if by_summary:
            if trail and trail[-1].lower() == "summary" and len(text) <= LONGEST_ITEM:
                yield trail, text
        elif before.type == "list_item_open":
            above = {level: item for level, item in above.items() if level < token.level} | {token.level: text}
            statement = ": ".join(item.removesuffix(":") for item in above.values())
            says_something = len(statement.split()) > 1 or not statement.isascii()
            if (
                says_something
                and len(statement) <= LONGEST_ITEM
                and not (text.endswith(":") or _CHECKBOX.match(statement))
            ):
                yield trail, statement
