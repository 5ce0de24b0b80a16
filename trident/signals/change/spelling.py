"""What terms leave out of a statement, though its meaning may hang on it: signs, symbols, case and exact names."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

_QUOTED = re.compile(r'`([^`]+)`|(?<!\w)"([^"]+)"')
_EMPHASIS = re.compile(r"(?<!\S)(\*{1,3})(\w(?:[^*]*[^*\s])?)\1(?![\w*])")
# With its neighbour, a sign says what it applies to.
_LOOSE_SIGN = re.compile(r"(?<!\S)([<>=≤≥≠≈~+±$€£¥]+|!=) |(?<=\d) (?=[%°])")
_BREAK = re.compile(r"^[-*•] |\s[—–-]+\s|(?<=[^\W\d])[—–](?=[^\W\d])|[\s，。！？、；：“”…\u3040-\u30ff\u3400-\u9fff]+")
_PUNCTUATION = re.compile(r"^[(']+|(?:'s)?[.,;:!?)]*+(?:(?<!\d)')?[.,;:!?)]*+$")
_PLAIN = re.compile(r"[^\W_]+(?:['-][^\W_]+)*|\d[\d.:]*")


class Spelling(NamedTuple):
    words: tuple[str, ...]  # as written, but for the capital that opens a plain word
    literals: frozenset[str]  # those that mean something else if one character differs: A+, $900, ~/Notes, userId
    names: frozenset[str]  # which a stem would confuse: Michel and Michele

    def differs_from(self, other: "Spelling") -> bool:
        literals = self.literals | other.literals
        own, others = ([word for word in each.words if word in literals] for each in (self, other))
        return own != others or not self.names <= {*other.words} or not other.names <= {*self.words}


def spelling_of(text: str) -> Spelling:
    words: list[str] = []
    literals, names = set(), set()
    for word, quoted in _written(text):
        if quoted or not _PLAIN.fullmatch(word) or word[1:] != word[1:].lower() or (word == "A" and words):
            literals.add(word)
        else:
            is_name = word[0].isupper() and bool(words) and word != "I"
            word = word.lower()
            names.update([word] if is_name else [])
        words.append(word)
    return Spelling(tuple(words), frozenset(literals), frozenset(names))


def _written(text: str) -> Iterator[tuple[str, bool]]:
    """Each word without the sentence's punctuation, and whether it stands in quotes."""
    text = _EMPHASIS.sub(r"\2", unicodedata.normalize("NFC", text).replace("\ufe0f", ""))
    for place, part in enumerate(_QUOTED.split(text)):
        if place % 3:
            yield from ((word, True) for word in (part or "").split())
        else:
            chunks = _BREAK.split(_LOOSE_SIGN.sub(r"\1", part))
            yield from ((word, False) for chunk in chunks if (word := _PUNCTUATION.sub("", chunk)))
