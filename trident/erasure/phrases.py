"""Finds phrases by keyed hash, so that erased text is recognised without being kept.

A phrase is a run of words. Case, punctuation, spacing and JSON escapes do not matter.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from trident.items import FILLER

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff"
_WORD = re.compile(rf"\d+|(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])+|[{_UNSPACED}]|{FILLER}+")
_ASCII_WORD = re.compile(r"[a-z]+|[0-9]+")
_ESCAPE = re.compile(r"\\{1,4}(?:u([0-9a-fA-F]{4})|[nrt])")
_STRUCTURE = re.compile(r'(\\{1,4}[nrt"]|["\r\n](?:[\s,:\[\]{}]*")?)')  # kept, so that lines and JSON survive


class Word(NamedTuple):
    text: str
    start: int
    end: int


class Phrase(NamedTuple):
    length: int  # in words
    anchor_at: int
    anchor: str  # a short hash of the longest word, which rules out most text at once
    digest: str


def words_of(text: str) -> list[Word]:
    if "\\" not in text:
        return [Word(_folded(found[0]), *found.span()) for found in _WORD.finditer(text)]
    plain, offsets = _unescaped(text)
    return [Word(_folded(found[0]), offsets[found.start()], offsets[found.end()]) for found in _WORD.finditer(plain)]


def vocabulary(text: str) -> list[str]:
    """The words alone, several times faster."""
    if "\\" in text:
        text = _ESCAPE.sub(_character, text)
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else list(map(_folded, _WORD.findall(text)))


def keyed_hash(key: str, text: str, size: int = 12) -> str:
    return blake2b(text.encode(errors="replace"), key=bytes.fromhex(key), digest_size=size).hexdigest()


def make_phrase(key: str, text: str) -> Phrase:
    words = vocabulary(text)
    longest = max(words, key=len)
    return Phrase(len(words), words.index(longest), keyed_hash(key, longest, 2), keyed_hash(key, " ".join(words)))


def blank(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Cover the spans. The length stays, since evidence points into messages by offset."""
    for start, end in spans:
        parts = _STRUCTURE.split(text[start:end])
        covered = "".join(part if n % 2 else FILLER * len(part) for n, part in enumerate(parts))
        text = text[:start] + covered + text[end:]
    return text


class PhraseFinder:
    def __init__(self, key: str, phrases: Iterable[Phrase]) -> None:
        self._key = key
        self._digests: set[str] = set()
        self._shapes: defaultdict[str, set[tuple[int, int]]] = defaultdict(set)
        for phrase in phrases:
            self._digests.add(phrase.digest)
            self._shapes[phrase.anchor].add((phrase.anchor_at, phrase.length))
        self._shapes_at = lru_cache(1 << 18)(lambda word: self._shapes.get(keyed_hash(key, word, 2), ()))

    def may_be_in(self, text: str) -> bool:
        """Whether it has the longest word of some phrase."""
        return any(map(self._shapes_at, vocabulary(text)))

    def spans(self, text: str) -> list[tuple[int, int]]:
        words = vocabulary(text)
        if not any(map(self._shapes_at, words)) or not (runs := list(self._runs(words))):
            return []
        placed = words_of(text)
        return [(placed[first].start, placed[last - 1].end) for first, last in runs]

    def _runs(self, words: list[str]) -> Iterator[tuple[int, int]]:
        for at, word in enumerate(words):
            for anchor_at, length in self._shapes_at(word):
                first, last = at - anchor_at, at - anchor_at + length
                fits = first >= 0 and last <= len(words)
                if fits and keyed_hash(self._key, " ".join(words[first:last])) in self._digests:
                    yield first, last


@lru_cache(1 << 16)
def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else " "


def _unescaped(text: str) -> tuple[str, list[int]]:
    """The text with its escapes read, and where each of its characters began."""
    offsets: list[int] = []
    cursor = 0
    for escape in _ESCAPE.finditer(text):
        offsets += range(cursor, escape.start() + 1)
        cursor = escape.end()
    offsets += range(cursor, len(text) + 1)
    return _ESCAPE.sub(_character, text), offsets
