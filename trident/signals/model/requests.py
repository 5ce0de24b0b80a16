"""Writes a batch as the JSON that the model reads."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest

import orjson

from trident.audience import NOBODY, OWNER, Caller
from trident.erasure.tombstones import load_tombstones
from trident.home import Home
from trident.index.table import DamagedIndexError
from trident.index.terms import terms_of
from trident.llm.endpoint import count_tokens
from trident.markdown.priorities import priorities
from trident.recall.search import Query, search
from trident.settings.kinds import LOG_KIND
from trident.signals.history import get_messages, in_order, select_messages, turns_before
from trident.signals.model.batches import FRAME_TOKENS, Batch
from trident.signals.model.reader import Reader, Request
from trident.signals.statements import Message
from trident.store.database import Database, Row, reading
from trident.store.items import HIDDEN, load_items
from trident.store.memories import MemoryRecord, get_memories

NEAREST_PER_MESSAGE = 3
QUERY_CHARS = 1000
CONTEXT_CHARS = 400
PAGE_OVERLAP_CHARS = 200


def build_request(home: Home, reader: Reader, batch: Batch) -> Request | None:
    """None if its messages have gone since it was planned."""
    with reading(home) as db:
        messages = _as_shown(db, get_messages(db, batch.ids))
        context = _as_shown(db, turns_before(db, messages) + _tool_results(db, messages))
    if not messages:
        return None
    spare = reader.room - min(batch.tokens, reader.message_room)
    known = _nearest_memories(home, messages)
    known = known[: _how_many_fit((memory.text for memory in known), spare // 2)]
    context = [_shortened(message) for message in reversed(context)]
    context = context[: _how_many_fit((message.text for message in context), spare // 4)]
    shared = {
        "priorities": _priorities(home, batch, spare // 4),
        "known": [_known_entry(home, n, memory) for n, memory in enumerate(known, start=1)],
    }
    numbers = {message.id: n for n, message in enumerate(messages, start=1)}
    pages = [_page(home, shared, context + page, numbers) for page in _pages(messages, reader.message_room)]
    return Request(reader, tuple(pages), tuple(numbers), tuple(memory.id for memory in known))


def _page(home: Home, shared: Row, messages: list[Message], numbers: dict[str, int]) -> str:
    """Messages without a number are context."""
    return orjson.dumps(shared | {"conversations": _conversations(home, messages, numbers)}).decode()


def _as_shown(db: Database, messages: Sequence[Message]) -> list[Message]:
    """Without what was forgotten."""
    texts = {item.id: item.text for item in load_items(db, "message", [message.id for message in messages])}
    return [message._replace(text=texts[message.id]) for message in messages if message.id in texts]


def _tool_results(db: Database, messages: Sequence[Message]) -> list[Message]:
    if not messages or not db.home.settings.llm.send_tool_results:
        return []
    return select_messages(
        db,
        "role = 'tool' AND visibility = 'current' AND audience = ? AND time BETWEEN ? AND ? "
        "AND conversation IN (SELECT unnest(?)) ORDER BY time LIMIT 100",
        [messages[0].audience, messages[0].time, messages[-1].time, [message.conversation for message in messages]],
    )


def _nearest_memories(home: Home, messages: Sequence[Message]) -> list[MemoryRecord]:
    """Each message's best match comes before any message's second best."""
    agent, audience = messages[0].agent, messages[0].audience
    if audience == NOBODY:
        return []
    queries = [
        Query(message.text[:QUERY_CHARS], scope="memories", limit=2 * NEAREST_PER_MESSAGE)
        for message in messages
        if message.role == "user" and len(terms_of(message.text[:QUERY_CHARS])) > 1
    ]
    try:
        hits = [[hit.item.id for hit in search(home, Caller(agent, audience), query).hits] for query in queries]
    except DamagedIndexError:  # the index stage rebuilds it, and the rules still find clear repeats
        return []
    ranked = list(dict.fromkeys(each for rank in zip_longest(*hits) for each in rank if each))
    with reading(home) as db:
        memories = {memory.id: memory for memory in get_memories(db, ranked)}
        # What was first found in these very messages is up for a better reading, and is not "known".
        own = db.column(
            "SELECT memory_id FROM evidence JOIN memories ON id = memory_id "
            "WHERE message_id IN (SELECT unnest(?)) AND NOT echo AND valid_from >= ?",
            [[message.id for message in messages], messages[0].said_at],
        )
    found = (memories[each] for each in ranked if each in memories and each not in own)
    return [
        memory
        for memory in found
        if memory.current and (memory.agent, memory.audience) == (agent, audience) and memory.kind != LOG_KIND
    ][: NEAREST_PER_MESSAGE * len(queries)]


def _priorities(home: Home, batch: Batch, tokens: int) -> str:
    if batch.audience != OWNER:
        return ""
    lines = load_tombstones(home).scrub(priorities(home, batch.agent)).splitlines()
    fitting = _how_many_fit(lines, tokens, frame_tokens=1)
    return "\n".join(lines[:fitting] + [HIDDEN] * (fitting < len(lines)))


def _how_many_fit(texts: Iterable[str], tokens: int, frame_tokens: int = FRAME_TOKENS) -> int:
    count = 0
    for text in texts:
        tokens -= count_tokens(text) + frame_tokens
        if tokens < 0:
            break
        count += 1
    return count


def _shortened(message: Message) -> Message:
    """A turn's end leads into the next, and a tool result's start says what it is."""
    text = message.text
    if len(text) > CONTEXT_CHARS:
        text = text[:CONTEXT_CHARS] + HIDDEN if message.role == "tool" else HIDDEN + text[-CONTEXT_CHARS:]
    return message._replace(text=text)


def _pages(messages: list[Message], room: int) -> Iterator[list[Message]]:
    """A message that is too long for one call is read in overlapping parts."""
    text = messages[0].text
    if len(messages) > 1 or count_tokens(text) <= room:
        yield messages
        return
    start = 0
    while start + PAGE_OVERLAP_CHARS < len(text):
        part = text[start : start + 3 * room].encode()[: 3 * room].decode(errors="ignore")
        yield [messages[0]._replace(text=part)]
        start += max(len(part) - PAGE_OVERLAP_CHARS, 1)


def _conversations(home: Home, messages: list[Message], numbers: dict[str, int]) -> list[list[Row]]:
    ordered = in_order(messages)
    starts = {message.conversation: n for n, message in reversed(list(enumerate(ordered)))}
    ordered.sort(key=lambda message: starts[message.conversation])
    return [
        [_turn_entry(home, numbers.get(message.id), message) for message in turns]
        for _, turns in groupby(ordered, key=lambda message: message.conversation)
    ]


def _turn_entry(home: Home, number: int | None, message: Message) -> Row:
    entry = {
        "n": number,
        "from": "tool" if message.role == "tool" else message.origin,
        "name": message.speaker,
        "date": f"{home.day_of(message.said_at):%a %Y-%m-%d}",
        "text": message.text,
    }
    return {field: value for field, value in entry.items() if value}


def _known_entry(home: Home, number: int, memory: MemoryRecord) -> Row:
    entry = {"n": number, "from": memory.origin, "name": memory.speaker, "date": home.day_of(memory.valid_from)}
    return {field: value for field, value in entry.items() if value} | {"text": memory.text}
