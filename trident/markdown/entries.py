"""One memory as one line of a bucket, and the way back from a file that others have edited or reformatted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from trident.ids import make_id
from trident.markdown.blocks import as_text, from_text

BLOCK = "memories"
SOURCES_SHOWN = 2  # the comment costs tokens in every prompt, and `trident explain` lists them all

_TRACE = re.compile(r"<!--\s*memory:([0-9a-f]{16})\b[^<>]*-->")
_CUT_TRACE = re.compile(r"<(!-{0,2}(\s*m[^<>]*)?)?$")
_STAMP = re.compile(r"\s*<!-- Trident keeps this list(?:.*Revision (\w+))?")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)(?:\[([ xX])\]\s+)?")
_HEADING = re.compile(r" {0,3}#{1,6}(?:\s|$)")
_FENCE = re.compile(r"\s*(```|~~~)")
_OTHER = re.compile(r"\s*(?:\||<!--|[-*_=]{3,}\s*$)")
_LABEL = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d:\d\d)(,[^·]*)? ·(?: |$)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_TYPOGRAPHY = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "*": "_", "\\": None})

PieceType = Literal["entry", "heading", "stamp", "blank", "other"]


@dataclass(frozen=True, slots=True)
class Piece:
    """Whole lines of a file. A file's pieces, joined, are the file."""

    type: PieceType
    raw: str

    @property
    def memory_id(self) -> str:
        trace = _TRACE.search(self.raw) if self.type == "entry" else None
        return trace[1] if trace else ""

    @property
    def untraced(self) -> str:
        return _TRACE.sub("", self.raw)

    @property
    def ticked(self) -> bool:
        bullet = _BULLET.match(self.raw)
        return bool(bullet and bullet[1] in ("x", "X"))

    @property
    def label(self) -> str:
        label = _LABEL.match(self._line)
        return label[0] if label else ""

    @property
    def text(self) -> str:
        if self.type == "heading":
            return from_text(self.raw.strip().lstrip("#"))
        return from_text(self._line.removeprefix(self.label))

    @property
    def text_before_cut(self) -> str:
        """The text, if the file was cut off inside this entry's comment."""
        return from_text(_CUT_TRACE.sub("", self._line.removeprefix(self.label)))

    @property
    def _line(self) -> str:
        bullet = _BULLET.match(self.raw)
        return " ".join(_TRACE.sub("", self.raw[bullet.end() if bullet else 0 :]).split())


def entry_line(memory_id: str, labels: Sequence[str], text: str, sources: Sequence[str]) -> str:
    label = ", ".join(as_text(label).replace("·", " ") for label in labels)
    shown = ",".join(quote(source, safe=":@").replace("--", "-%2D") for source in sources[:SOURCES_SHOWN])
    return f"- {label} · {as_text(text)} <!-- memory:{memory_id}{' from:' if shown else ''}{shown} -->"


def revision_of(memory_ids: Sequence[str]) -> str:
    return make_id(*memory_ids)[:8]


def stamp_line(revision: str) -> str:
    """It tells a deleted entry from one that came after the editor opened the file."""
    return f"<!-- Trident keeps this list: edit, add or delete lines. Revision {revision} -->"


def stamped_revision(pieces: Sequence[Piece]) -> str:
    stamps = (_STAMP.match(piece.raw) for piece in pieces if piece.type == "stamp")
    return next((stamp[1] for stamp in stamps if stamp and stamp[1]), "")


def wording(text: str) -> str:
    """Equal for two texts that differ only as formatters make them differ: spacing, emphasis, quotes, escapes."""
    return " ".join(from_text(as_text(text)).translate(_TYPOGRAPHY).split())


def split_pieces(text: str) -> list[Piece]:
    return [Piece(piece_type, "".join(lines)) for piece_type, lines in _group_lines(text)]


def without_entries(text: str) -> str:
    """The text without any line that Trident wrote, wherever it was copied to."""
    if "<!--" not in text:
        return text
    return "".join(piece.raw for piece in split_pieces(text) if piece.type != "stamp" and not piece.memory_id)


def _group_lines(text: str) -> Iterator[tuple[PieceType, list[str]]]:
    """An entry runs on over wrapped lines, up to the end of its comment."""
    entry: list[str] = []
    fenced = False
    for line in _LINE.findall(text):
        line_type = _type_of(line, fenced)
        fenced ^= bool(_FENCE.match(line))
        if entry and (line_type != "entry" or _BULLET.match(line)):
            yield "entry", entry
            entry = []
        if line_type != "entry":
            yield line_type, [line]
            continue
        entry.append(line)
        if "-->" in line:
            yield "entry", entry
            entry = []
    if entry:
        yield "entry", entry


def _type_of(line: str, fenced: bool) -> PieceType:
    if _TRACE.search(line):
        return "entry"
    if _STAMP.match(line):
        return "stamp"
    if fenced or _FENCE.match(line) or _OTHER.match(line):
        return "other"
    if _HEADING.match(line):
        return "heading"
    return "entry" if line.strip() else "blank"
