"""Managed blocks: the only parts of a markdown file that Trident writes."""

import html
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from trident.errors import TridentError
from trident.markdown.disk import read_text, swap_text

BOM = "\ufeff"
WRITE_ATTEMPTS = 5

_MARKER = re.compile(
    r"(?:(?<![^\r\n])|(?<=\A\ufeff))[ \t]*<!--[ \t]*trident:(begin|end)[ \t]+([\w.-]+?)[ \t]*-->[ \t]*(?:\r\n?|\n|\Z)",
    re.IGNORECASE,
)
_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_ENTITY = r"&#?\w{1,32};"
_ACTIVE = re.compile(rf"\\(?={_PUNCTUATION}|$)|(?<=\])\(|^[#>+*=|~`_\[-]|(?={_ENTITY})&|<(?=[!/?A-Za-z])")
_LIST_NUMBER = re.compile(r"^\d{1,9}(?=[.)](?: |$))")
_ESCAPED = re.compile(rf"\\({_PUNCTUATION})|{_ENTITY}")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


class Block(NamedTuple):
    name: str
    start: int
    end: int
    body: str


def find_blocks(text: str) -> list[Block]:
    """The intact blocks: a begin marker, then its own end marker, with no other marker in between."""
    return [
        Block(begin[2].lower(), begin.start(), end.end(), text[begin.end() : end.start()])
        for begin, end in pairwise(_MARKER.finditer(text))
        if (begin[1].lower(), end[1].lower(), begin[2].lower()) == ("begin", "end", end[2].lower())
    ]


def count_markers(text: str, name: str) -> int:
    return sum(marker[2].lower() == name for marker in _MARKER.finditer(text))


def without_markers(text: str, name: str) -> str:
    return _MARKER.sub(lambda marker: "" if marker[2].lower() == name else marker[0], text)


def outside_blocks(text: str) -> str:
    """What somebody else wrote."""
    return _MARKER.sub("", _without(text, find_blocks(text))).removeprefix(BOM)


def _without(text: str, blocks: Sequence[Block]) -> str:
    ends, starts = [0, *(block.end for block in blocks)], [*(block.start for block in blocks), len(text)]
    return "".join(text[end:start] for end, start in zip(ends, starts, strict=True))


def around_block(text: str, name: str) -> tuple[str, str]:
    """The text before and after the block's place, without its copies and its stray markers."""
    blocks = [block for block in find_blocks(text) if block.name == name]
    if not blocks:
        return without_markers(text, name), ""
    rest, place = _without(text, blocks), blocks[0].start
    return without_markers(rest[:place], name), without_markers(rest[place:], name)


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def join_block(before: str, name: str, body: str, after: str, newline: str) -> str:
    """The file with that block between the two texts. With no body, the block is left out."""
    if not body:
        if not after and before.endswith(newline * 2):
            before = before.removesuffix(newline)  # the blank line that was put in front of the block
        return before + after if (before + after).strip(BOM + " \t\r\n") else ""
    lines = [f"<!-- trident:begin {name} -->", *body.strip("\r\n").splitlines(), "", f"<!-- trident:end {name} -->", ""]
    if before.removeprefix(BOM) and not before.endswith("\n"):
        before += newline
    return before + newline.join(lines) + after


def room_for_block(text: str, newline: str) -> str:
    """The text, ending in a blank line, for a block to follow."""
    while text.removeprefix(BOM) and not text.endswith(newline * 2):
        text += newline
    return text


def with_block(text: str, name: str, body: str) -> str:
    if not body and not count_markers(text, name):
        return text
    newline = newline_of(text)
    before, after = around_block(text, name)
    if body and all(block.name != name for block in find_blocks(text)):
        before = room_for_block(before, newline)
    return join_block(before, name, body, after, newline)


def write_block(path: Path, name: str, body: str) -> bool:
    """Set one block and keep all else byte for byte. An empty body removes it. Returns whether the file changed.

    Hold the "markdown" lock, and pass every user's text in the body through `as_text`.
    """
    for _ in range(WRITE_ATTEMPTS):
        old = read_text(path)
        new = with_block(old, name, body)
        if swap_text(path, old, new):
            return new != old
    raise TridentError(f"Another program keeps changing {path}. Try again when it has finished.")


def as_text(text: str) -> str:
    """One line that shows as these words: no heading, list, link, image, tag or marker."""
    line = " ".join(_CONTROL.sub(" ", text).split())
    line = _ACTIVE.sub(lambda match: {"<": "&lt;", "&": "&amp;"}.get(match[0], "\\" + match[0]), line)
    return _LIST_NUMBER.sub(r"\g<0>\\", line)


def from_text(line: str) -> str:
    """Undo `as_text`, and the escapes that editors add."""
    return _ESCAPED.sub(lambda match: match[1] or html.unescape(match[0]), " ".join(line.split()))
