"""Gives each message its id, its masked raw text and its cleaned text, and counts repeats within a transcript."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from trident.ids import make_id
from trident.sources.cleaning import clean
from trident.sources.masking import mask
from trident.sources.messages import Message
from trident.store.database import Row

MAX_COUNTED = 200_000  # past it, counts of earlier times are dropped to bound memory


@dataclass(slots=True)
class Candidate:
    row: Row
    has_id: bool
    has_time: bool
    read: "Numbering"
    at_this_time: int  # earlier messages in this read with the same words and time
    in_this_read: int | None  # earlier ones with the same words; None unless the read could be a retelling


class Numbering:
    """One read of one transcript. `state` carries its counts over a cursor."""

    def __init__(self, state: Row, file_time: datetime, *, is_rewritten: bool = False) -> None:
        self.is_rewritten = is_rewritten
        self.retold: dict[str, bool] = {}  # by conversation: whether this read tells it again under new ids
        self._state = state
        self._file_time = file_time
        self.is_resumed = bool(state)
        self._by_time: Counter[str] = Counter(state.get("latest", {}))
        self._by_words: Counter[str] = Counter()

    @property
    def can_resume(self) -> bool:
        """Counts by words alone are not saved, so a read that uses them must reach the end."""
        return not self._by_words

    def candidate(self, message: Message) -> Candidate:
        row = _row(message, self._file_time)
        scope = row["conversation"] if message.scope is None else storable(message.scope)
        words = f"{row['conversation']} {row['audience']} {row['fingerprint']}"
        self._state["count"] = self._state.get("count", 0) + 1
        repeat, occurrence = 0, None
        if not self.is_resumed and (self.is_rewritten or not message.time):
            occurrence = self._by_words[words]
            self._by_words[words] += 1
        if message.time:
            repeat = self._count_at(message.time.timestamp(), words)
            place = f"{message.time.timestamp()} {repeat}"
        else:
            place = f"{self._file_time} {self._state['count']}" if self.is_resumed else str(occurrence)
        row["id"] = make_id(row["agent"], scope, row["fingerprint"], row["source_id"] or f"\n{place}")
        row["source_id"] = row["source_id"] or row["id"]
        return Candidate(row, bool(message.source_id), bool(message.time), self, repeat, occurrence)

    def _count_at(self, time: float, words: str) -> int:
        if self._state.get("time") != time:
            self._state.update(time=time, latest={})
            if len(self._by_time) > MAX_COUNTED:
                self._by_time.clear()
        key = make_id(words, time)
        self._by_time[key] = self._state["latest"][key] = self._by_time[key] + 1
        return self._by_time[key] - 1


def conversation_id(agent: str, session: str) -> str:
    return make_id("conversation", storable(agent), storable(session))


def fingerprint(role: str, speaker: str, text: str, raw: str) -> int:
    # A tool's result is told by its raw text, because whether it is noise depends on having seen the call.
    return int(make_id(role, speaker, raw if role == "tool" else text or raw), 16) >> 1


def storable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _row(message: Message, file_time: datetime) -> Row:
    said = mask(storable(message.text))
    text = clean(said if message.cleaned in (None, message.text) else mask(storable(message.cleaned or "")))
    raw = "\n".join(filter(None, (said, mask(storable(message.detail))))) if message.detail else said
    speaker = storable(message.speaker)
    return {
        "agent": storable(message.agent),
        "audience": storable(message.audience),
        "conversation": conversation_id(message.agent, message.first_session or message.session),
        "conversation_kind": message.conversation_kind,
        "source_id": message.source_id and storable(message.source_id),
        "parent_source_id": message.parent_source_id and storable(message.parent_source_id),
        "role": message.role,
        "speaker": speaker,
        "by_owner": message.by_owner,
        "tool": message.tool and storable(message.tool),
        "time": message.time or file_time,
        "raw": raw,
        "text": text,
        "visibility": message.visibility,
        "session": storable(message.session),
        "session_key": storable(message.session_key),
        "fingerprint": fingerprint(message.role, speaker, text, raw),
    }
