"""Finds the words in which a memory was said and repeated, so that they are erased with it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from math import ceil

from trident.erasure.phrases import Word, vocabulary, words_of
from trident.items import FILLER
from trident.settings.kinds import LOG_KIND
from trident.stop_words import STOP_WORDS
from trident.store.database import Database, Row
from trident.store.memories import MemoryRecord

RESTATED_SHARE = 0.75  # of a memory's content words, in one sentence
CONTEXT_WORDS = 2  # a bare name or number as a tombstone would be covered in every later conversation

# Unlike the classifier's splitter, this leaves nothing out: code, logs and quotations repeat things too.
_SENTENCE_END = re.compile(r"[\n。！？]|\\{1,4}n|[.!?](?!\S)")
_CHUNK = re.compile(r"[A-Za-z0-9][\w.+@/-]*\w", re.ASCII)
_DATE_OR_VERSION = re.compile(r"v?\d{1,4}([-./]\d{1,4}){1,2}(T[\d:]+Z?)?")


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if has_words(sentence)]


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def content_words(text: str) -> set[str]:
    words = {word for word in vocabulary(text) if word not in STOP_WORDS and FILLER not in word}
    return {word for word in words if len(word) > 1 or not word.isascii() or word.isdigit()}


def phrases_of(db: Database, versions: list[MemoryRecord]) -> set[str]:
    """The versions' texts, the spans that state them, and what repeats them in replies, tool output and notes."""
    ids = [version.id for version in versions]
    links = db.rows(
        """
        SELECT memory_id, message_id, span_start, span_end, echo, conversation, time, position, text,
               EXISTS (FROM evidence other JOIN memory_states ON memory_states.id = other.memory_id
                       WHERE other.message_id = evidence.message_id AND status != 'withdrawn'
                         AND other.memory_id NOT IN (SELECT unnest($ids))
                         AND other.span_start < evidence.span_end AND evidence.span_start < other.span_end) AS shared
        FROM evidence JOIN messages ON messages.id = message_id WHERE memory_id IN (SELECT unnest($ids))
        """,
        {"ids": ids},
    )
    phrases = {version.text for version in versions}
    for version in versions:
        own_links = [link for link in links if link["memory_id"] == version.id]
        phrases.update(phrase for link in own_links for phrase in _stated(link, content_words(version.text)))
    stated = frozenset(phrases)
    for version in versions:
        phrases.update(_Echoes(db, version, ids, links, stated).phrases())
    return phrases


def _stated(link: Row, words: set[str]) -> list[str]:
    """The span, cut down to this memory's words where it holds more than this memory."""
    span = link["text"][link["span_start"] : link["span_end"]]
    about = [sentence for sentence in sentences(span) if words & content_words(sentence)]
    if link["shared"]:
        return [_between(sentence, words) for sentence in about if len(words & content_words(sentence)) > 1]
    # A bare "yes" that confirmed a memory gives nothing away, and would be covered wherever it is said.
    return about or ([span] if len(content_words(span)) > 1 else [])


def _between(sentence: str, words: set[str], context: int = 0) -> str:
    """From the first of these words in the sentence to the last."""
    placed = words_of(sentence)
    hits = [at for at, word in enumerate(placed) if word.text in words]
    first, last = placed[max(hits[0] - context, 0)], placed[min(hits[-1] + context, len(placed) - 1)]
    return sentence[first.start : last.end]


@dataclass
class _Echoes:
    db: Database
    memory: MemoryRecord
    erased_ids: list[str]
    links: list[Row]
    stated: frozenset[str]

    def phrases(self) -> Iterator[str]:
        words = content_words(self.memory.text)
        if len(words) > 1:
            yield from self._restatements(words)
        private = {word for word in words if self._is_private(word)}
        yield from (chunk for chunk in _codes(self.memory.text) if self._is_private(chunk.lower()))
        values = private & {word.text for word in words_of(self.memory.text) if _is_value(self.memory.text, word)}
        yield from _mentions(self._next_replies(), {word for word in private if len(word) > 3} | values)
        for value in values - set(vocabulary(self.memory.topic)):  # a project's name is used for much else
            yield from _mentions(self._later_output(value), {value})

    def _restatements(self, words: set[str]) -> Iterator[str]:
        """Another number makes it another fact. People's own words must match in full."""
        needed = max(2, ceil(RESTATED_SHARE * len(words)))
        numbers = set(filter(str.isdigit, words))
        for row in self.db.rows(
            """
            SELECT text, strict FROM (
                SELECT unnest([text, raw]) AS text, role = 'user' AS strict FROM messages
                UNION ALL SELECT text, true FROM notes
                UNION ALL SELECT text, true FROM memories WHERE kind = $log
            ) WHERE len(list_filter($words, lambda word: contains(lower(text), word))) >= $needed
            """,
            {"words": sorted(words), "needed": needed, "log": LOG_KIND},
        ):
            for sentence in sentences(row["text"]):
                found = words.intersection(vocabulary(sentence))
                if len(found) >= (len(words) if row["strict"] else needed) and numbers <= found:
                    yield _between(sentence, words)

    def _is_private(self, word: str) -> bool:
        """Whether people said it nowhere but in this memory, so that whoever uses it learnt it here."""
        said = self.db.column(
            """
            SELECT text FROM (SELECT text FROM messages WHERE role = 'user'
                              UNION ALL SELECT text FROM memories WHERE id NOT IN (SELECT unnest($ids)))
            WHERE contains(lower(text), $word) LIMIT 200
            """,
            {"ids": self.erased_ids, "word": word},
        )
        wanted = _spaced(word)
        for text in map(_spaced, said):
            for phrase in sorted(map(_spaced, self.stated), key=len, reverse=True):
                text = text.replace(phrase, " ")
            if wanted in text:
                return False
        return True

    def _next_replies(self) -> Iterator[str]:
        """What the assistant said after each source, until somebody spoke again."""
        for link in self.links:
            following = self.db.rows(
                "SELECT role, text, raw FROM messages WHERE conversation = $conversation AND time >= $time "
                "AND (time > $time OR position > $position) ORDER BY time, position LIMIT 50",
                {name: link[name] for name in ("conversation", "time", "position")},
            )
            for row in takewhile(lambda row: row["role"] != "user", following):
                if row["role"] == "assistant":
                    yield from (row["text"], row["raw"])

    def _later_output(self, word: str) -> list[str]:
        return self.db.column(
            """
            SELECT unnest([text, raw]) FROM messages
            WHERE role IN ('assistant', 'tool', 'summary') AND agent = $agent AND time >= $since
              AND contains(lower(raw), $word)
              AND (role != 'tool' OR conversation IN (SELECT unnest($conversations::VARCHAR[])))
            """,
            {
                "agent": self.memory.agent,
                "since": min([self.memory.valid_from, *(link["time"] for link in self.links)]),
                "word": word,
                "conversations": [link["conversation"] for link in self.links],
            },
        )


def _mentions(texts: Iterable[str], words: set[str]) -> Iterator[str]:
    for text in set(texts):
        for sentence in sentences(text):
            if not words.isdisjoint(vocabulary(sentence)):
                yield _between(sentence, words, CONTEXT_WORDS)


def _is_value(text: str, word: Word) -> bool:
    """A number, or a name: a capital that does not open the sentence."""
    if word.text.isdigit():
        return len(word.text) > 2 and not re.fullmatch(r"(19|20)\d\d", word.text)
    return word.start > 0 and text[word.start].isupper() and len(word.text) > 2


def _codes(text: str) -> Iterator[str]:
    """Addresses, account numbers and the like, which mean the same thing wherever they turn up."""
    for chunk in _CHUNK.findall(text):
        digits, length = sum(map(str.isdigit, chunk)), sum(map(str.isalnum, chunk))
        is_round = chunk.isdigit() and chunk.endswith("000")
        if "@" in chunk or (digits >= 2 and length >= 7 and not is_round and not _DATE_OR_VERSION.fullmatch(chunk)):
            yield chunk


def _spaced(text: str) -> str:
    return f" {' '.join(vocabulary(text))} "
