"""Which sentences of a text say a forgotten memory again, so that they must be hidden with it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from trident.stop_words import STOP_WORDS

RETOLD_SHARE = 0.75
SHORT_SENTENCE_WORDS = 2
LONG_SENTENCE_CHARS = 600

Words = frozenset[str]
Span = tuple[int, int]

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af"  # these count by character
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])+")
_ADDED_DATE = re.compile(r"\(\d{4}-\d\d-\d\d\)")
# They frame a retelling, as in "User said" and "I've forgotten that", and are no part of what it tells.
_FRAMING = frozenset(
    """user owner said says asked please forget forgot forgotten remember memory noted ve ll re""".split()  # noqa: SIM905
)
_NO_CONTENT = STOP_WORDS | _FRAMING
# Unlike the classifier's splitter, this leaves nothing out: code, logs and quotations repeat things too.
_SENTENCE_END = re.compile(
    r"\n|\\{1,4}n|(?P<stop>[。！？]|[!?](?!\S)|\.(?<!\b[A-Z]\.)(?<!\b(?:[DdMm]r|[Mm]s|St)\.)(?<!\b[Mm]rs\.)(?<!\bProf\.)(?!\S))"
)
_FIELD_END = re.compile(r'["}\]],(?= ?["{\[])')


@lru_cache(4096)
def memory_words(text: str) -> Words:
    return content_words(_ADDED_DATE.sub("", text))


def content_words(text: str) -> Words:
    return frozenset(words_in_order(text))


def words_in_order(text: str) -> list[str]:
    words = (word for word in _WORD.findall(text.lower()) if word not in _NO_CONTENT)
    return [word for word in words if len(word) > 1 or not word.isascii() or word.isdigit()]


def fewest_shared(memory: Words) -> int:
    return 1 if len(memory) == 1 else 2


def retells(sentence: Sequence[str], memory: Words, *, wholly: bool = False) -> bool:
    """It holds most of the memory's words, or little else, and no other number in place of one of the memory's."""
    said = frozenset(sentence)
    if len(memory & said) < max(fewest_shared(memory), RETOLD_SHARE * min(len(memory), len(said))):
        return False
    if any(map(str.isdigit, memory - said)) and any(map(str.isdigit, said - memory)):
        return False
    if len(memory) == 1:
        return len(said) <= SHORT_SENTENCE_WORDS
    return _holds_together(sentence, memory) if wholly or len(memory) == 2 else True


def _holds_together(sentence: Sequence[str], memory: Words) -> bool:
    """As "you live in Porto" does with its two words, and "live jazz in Porto" does not."""
    width = len(memory) + (len(memory) - 1) // 2
    return any(memory.issubset(sentence[at : at + width]) for at, word in enumerate(sentence) if word in memory)


def retelling_spans(text: str, memories: Sequence[Words], *, wholly: bool = False) -> list[Span]:
    """The sentences that retell one of the memories."""
    if not memories:
        return []
    sentences = ((span, words_in_order(text[slice(*span)])) for span in every_sentence(text))
    return [span for span, said in sentences if any(retells(said, memory, wholly=wholly) for memory in memories)]


def every_sentence(text: str) -> Iterator[Span]:
    """A tool's result may be one long line of JSON, in which each field counts as a sentence."""
    start = 0
    for end, following in [*map(_edges, _SENTENCE_END.finditer(text)), (len(text), len(text))]:
        fields = _FIELD_END.finditer(text, start, end) if end - start > LONG_SENTENCE_CHARS else ()
        for stop in [*(field.end() for field in fields), end]:
            if (sentence := text[start:stop]).strip():
                yield stop - len(sentence.lstrip()), start + len(sentence.rstrip())
            start = stop
        start = following


def _edges(end: re.Match[str]) -> Span:
    """Where a sentence ends, and where the next may start."""
    return end.end() if end["stop"] else end.start(), end.end()
