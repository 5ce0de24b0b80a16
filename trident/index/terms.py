"""Turn text into keyword terms, the same way for the index and for queries."""

import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
import Stemmer

from trident.stop_words import STOP_WORDS

MAX_TERM_CHARS = 128
SHORT_HASH_CHARS = 7
CACHED_WORD_CHARS = 32  # longer ones seldom repeat, and base64 would fill the memory

# The stemmer handles endings only.
_IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat became:become began:begin bought:buy broke:break broken:break
    brought:bring built:build came:come caught:catch children:child chose:choose chosen:choose
    drew:draw drawn:draw drove:drive felt:feel flew:fly forgot:forget found:find gave:give
    given:give gone:go got:get grew:grow heard:hear held:hold kept:keep knew:know lost:lose
    made:make met:meet paid:pay ran:run said:say sang:sing saw:see seen:see sent:send sold:sell
    spent:spend spoke:speak taken:take taught:teach thought:think told:tell took:take went:go
    won:win wore:wear written:write wrote:write""".split()  # noqa: SIM905
)

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTERS = rf"[\w--[{_UNSPACED}]]+"
_WORD = regex.compile(
    rf"(?P<run>[{_UNSPACED}]+)"
    rf"|(?P<word>{_LETTERS}(?:[-./:@]{_LETTERS})*(?:\+\+|#)?)(?:['’](?:s|t|d|m|re|ve|ll)\b)?",
    regex.V1,
)
_PART_BREAK = regex.compile(r"[-./:@_]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})", regex.V1)
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")
_VERSION = regex.compile(r"(?<!\d)\d+(?:\.\d+)+")
_HASH = regex.compile(r"[0-9a-f]{12,}")
_HAN = regex.compile(r"\p{Han}")
_VERSION_MARK = regex.compile(r"^[vV](?=\d+\.\d)")

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def terms_of(text: str) -> list[str]:
    """Return the text's terms in order, repeats included."""
    return list(each_term(text))


def each_term(text: str) -> Iterator[str]:
    return (term for _, _, terms in words_of(unicodedata.normalize("NFKC", text)) for term in terms)


def words_of(text: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """Yield each word's start, end and terms. A stop word has no terms. The text is in form NFKC."""
    for match in _WORD.finditer(text):
        if match["word"]:
            analyse = _cached_word_terms if len(match["word"]) <= CACHED_WORD_CHARS else _word_terms
            yield match.start(), match.end(), analyse(match["word"])
        else:
            yield from _characters_of(match["run"], match.start())


def _characters_of(run: str, start: int) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """Scripts written without spaces are matched by characters and by pairs of them."""
    for at, char in enumerate(run):
        terms = [char] if _HAN.match(char) or len(run) == 1 else []
        terms += [run[at : at + 2]] if at + 1 < len(run) else []
        yield start + at, start + at + 1, tuple(term for term in terms if term not in STOP_WORDS)


def _word_terms(word: str) -> tuple[str, ...]:
    """An identifier such as `src/my-app.config.ts` is found whole, by file name and by part."""
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))
    word = _VERSION_MARK.sub("", word)
    parts = [part for part in _PART_BREAK.split(word) if part]
    terms = [term for part in parts for term in _part_terms(part)]
    if len(parts) > 1:
        known = set(parts)
        wholes = [word, *word.split("/"), *_VERSION.findall(word)]
        terms += [whole.casefold() for whole in wholes if whole not in known]
    return tuple(dict.fromkeys(term[:MAX_TERM_CHARS] for term in terms if term))


_cached_word_terms = lru_cache(maxsize=50_000)(_word_terms)


def _part_terms(part: str) -> tuple[str, ...]:
    folded = part.casefold()
    is_acronym = len(part) > 1 and part.isupper()  # "IT" and "WHO" are not stop words.
    if folded in STOP_WORDS and not is_acronym:
        return ()
    if _HASH.fullmatch(folded):
        return folded, folded[:SHORT_HASH_CHARS]
    with _stemmer_lock:
        return (_stemmer.stemWord(_IRREGULAR.get(folded, folded)),)


def stems_of(words: list[str]) -> list[str]:
    with _stemmer_lock:
        return list(_stemmer.stemWords(words))
