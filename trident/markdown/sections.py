"""Cuts a markdown file into the sections that are stored and searched as notes."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from markdown_it import MarkdownIt

SECTION_CHARS = 1500  # what the embedding model reads of one text
HEADING_CHARS = 200

_PARSER = MarkdownIt("commonmark").disable("inline")
_FRONT_MATTER = re.compile(r"\A---\n((?:[\w-]+:.*\n)(?:.*\n){0,50}?)---\n")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_STRETCH = re.compile(rf".{{1,{SECTION_CHARS - 1}}}(?:\s|$)|.{{{SECTION_CHARS}}}")
_FILE_DATE = re.compile(r"(?<!\d)(\d{4})([-_./]?)(\d\d)\2(\d\d)(?:[-_T](\d\d)-?(\d\d))?(?!\d)")


class Section(NamedTuple):
    name: str  # the headings above it, unique in its file
    text: str


def split_sections(markdown: str) -> list[Section]:
    seen: Counter[str] = Counter()
    sections = []
    for headings, body in _under_headings(markdown):
        name = " > ".join(headings)
        for part in _parts(body):
            seen[name] += 1
            sections.append(Section(name + (f" ({seen[name]})" if seen[name] > 1 else ""), f"{name}\n{part}".strip()))
    return sections


def time_in_name(path: str, zone: ZoneInfo) -> datetime | None:
    """The date of a daily log, with the time where its name has one. Else noon, which is that day in most zones."""
    for found in reversed(list(_FILE_DATE.finditer(path))):
        year, _, month, day, hour, minute = found.groups()
        for clock in ((hour or 12, minute or 0), (12, 0)):
            with suppress(ValueError):
                if 1970 < int(year) < 2200:
                    return datetime(int(year), int(month), int(day), int(clock[0]), int(clock[1]), tzinfo=zone)
    return None


def _under_headings(markdown: str) -> Iterator[tuple[list[str], str]]:
    text = _COMMENT.sub("", re.sub(r"\r\n?", "\n", markdown).replace("\xa0", " ").replace("\0", ""))
    text = re.sub(r"\n{3,}", "\n\n", text)
    text = _FRONT_MATTER.sub(r"\1\n", text)  # or its closing rule would make it a heading
    lines = text.split("\n")
    trail: list[tuple[str, str]] = []
    start = 0
    for token, inline in pairwise(_PARSER.parse(text)):
        if token.type == "heading_open" and token.level == 0 and token.map and len(inline.content) <= HEADING_CHARS:
            body = "\n".join(lines[start : token.map[0]])
            closes = bool(trail) and trail[-1][0] >= token.tag
            yield from _section(trail, body, closes)
            trail = [*(above for above in trail if above[0] < token.tag), (token.tag, " ".join(inline.content.split()))]
            start = token.map[1]
    yield from _section(trail, "\n".join(lines[start:]), closes=True)


def _section(trail: list[tuple[str, str]], body: str, closes: bool) -> Iterator[tuple[list[str], str]]:
    headings = [heading for _, heading in trail]
    if any(map(str.isalnum, body)):
        yield headings, body
    elif closes and headings and len(headings[-1].split()) > 3:  # a statement written as a heading
        yield headings[:-1], headings[-1]


def _parts(body: str) -> Iterator[str]:
    """Whole lines, up to the size of a section."""
    part = ""
    for line in map(str.rstrip, body.split("\n")):
        for piece in _STRETCH.findall(line) if len(line) > SECTION_CHARS else [line]:
            if part.strip() and len(part) + len(piece) > SECTION_CHARS:
                yield part.strip()
                part = ""
            part += f"{piece}\n"
    if part.strip():
        yield part.strip()
