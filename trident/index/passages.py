"""Splits a text into passages that, joined, give it back."""

import re
from typing import NamedTuple

from trident.items import Item

PASSAGE_CHARS = 600  # about 130 tokens, the length that the local model was trained on
UNSPACED_PASSAGE_CHARS = 200  # Chinese and Japanese take a token a character
MAX_EMBEDDED_PASSAGES = 32
KEYWORD_PASSAGE_CHARS = 1500

_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?]\s|[。！？\n]", r"\s", r"\W")]


class Passage(NamedTuple):
    text: str
    embedded: bool


def passages_of(item: Item) -> list[Passage]:
    """Tool output, and the tail of a very long text, are found by keywords alone and cost no embedding."""
    text = item.text
    passages: list[Passage] = []
    start = 0
    while start < len(text):
        embedded = item.kind != "tool" and len(passages) < MAX_EMBEDDED_PASSAGES
        end = _cut(text, start, _embedded_size(text[start : start + 100]) if embedded else KEYWORD_PASSAGE_CHARS)
        passages.append(Passage(text[start:end], embedded and not text[start:end].isspace()))
        start = end
    return passages


def _embedded_size(opening: str) -> int:
    return UNSPACED_PASSAGE_CHARS if len(opening.encode()) > 2 * len(opening) else PASSAGE_CHARS


def _cut(text: str, start: int, size: int) -> int:
    """The last paragraph break that fits, else the last end of a sentence, else the last end of a word."""
    if len(text) - start <= size * 1.2:  # no scrap is left over
        return len(text)
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, start + size // 3, start + size)]:
            return ends[-1]
    return start + size
