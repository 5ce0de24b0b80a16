"""Whether a sentence says a forgotten memory again, so that it must be hidden with it."""

import re
from functools import lru_cache

from trident.stop_words import STOP_WORDS

RETOLD_SHARE = 0.75
SHORT_SENTENCE_WORDS = 2

Words = frozenset[str]

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af"  # these count by character
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])+")
_ADDED_DATE = re.compile(r"\(\d{4}-\d\d-\d\d\)")


@lru_cache(4096)
def memory_words(text: str) -> Words:
    return _content_words(_ADDED_DATE.sub("", text))


def fewest_shared(memory: Words) -> int:
    return 1 if len(memory) == 1 else 2


def retells(sentence: str, memories: list[Words]) -> bool:
    """It holds most of a memory's words, or little else. One word alone counts only in a very short sentence."""
    said = _content_words(sentence)
    return any(
        len(words & said) >= max(fewest_shared(words), RETOLD_SHARE * min(len(words), len(said)))
        for words in memories
        if len(words) > 1 or len(said) <= SHORT_SENTENCE_WORDS
    )


def _content_words(text: str) -> Words:
    words = set(_WORD.findall(text.lower())) - STOP_WORDS
    return frozenset(word for word in words if len(word) > 1 or not word.isascii() or word.isdigit())
