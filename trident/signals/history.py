"""Reads messages for a classifier, with the turns that came before them."""

from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta

from trident.signals.statements import Message
from trident.store.database import Database, Parameters

CONTEXT_TURNS = 3
CONTEXT_AGE = timedelta(hours=24)
SPOKEN = "role IN ('user', 'assistant') AND text != '' AND visibility = 'current'"


def select_messages(db: Database, condition: str, parameters: Parameters = ()) -> list[Message]:
    """In the order in which they were said."""
    table = db.arrow(f"SELECT {', '.join(Message._fields)} FROM messages WHERE {condition}", parameters)
    return in_order(list(map(Message, *(column.to_pylist() for column in table.columns))))


def get_messages(db: Database, ids: Collection[str]) -> list[Message]:
    if not ids:
        return []
    with db.registered("chosen", [{"id": message_id} for message_id in ids]):
        return select_messages(db, f"id IN (SELECT id FROM chosen) AND {SPOKEN}")


def in_order(messages: Sequence[Message]) -> list[Message]:
    return sorted(messages, key=lambda message: (message.time, message.conversation, message.position))


def previous_texts(messages: Sequence[Message]) -> dict[str, str]:
    """By message, what the turn before it said."""
    return {message.id: before.text if before else "" for message, before in _with_previous(messages)}


def following_their_own(messages: Sequence[Message]) -> set[str]:
    """The messages whose speaker also had the turn before."""
    pairs = _with_previous(messages)
    return {each.id for each, before in pairs if before and (before.role, before.speaker) == (each.role, each.speaker)}


def _with_previous(messages: Sequence[Message]) -> Iterator[tuple[Message, Message | None]]:
    last: dict[tuple[str, str], Message] = {}
    for message in in_order(messages):
        yield message, last.get((message.conversation, message.audience))
        last[message.conversation, message.audience] = message


def turns_before(db: Database, messages: Sequence[Message]) -> list[Message]:
    """The last few turns before the first of these in each conversation, where they had the same audience."""
    firsts = {(message.conversation, message.audience): message for message in reversed(messages)}
    rows = [
        {"conversation": first.conversation, "audience": first.audience, "said": first.time, "place": first.position}
        for first in firsts.values()
        if first.position > 0
    ]
    if not rows:
        return []
    with db.registered("firsts", rows):
        return select_messages(
            db,
            f"""
            time BETWEEN $earliest AND $latest AND rowid IN (
                SELECT messages.rowid FROM messages JOIN firsts USING (conversation, audience)
                WHERE time BETWEEN $earliest AND $latest AND time >= said - $age AND (time, position) < (said, place)
                  AND {SPOKEN}
                QUALIFY row_number() OVER (PARTITION BY conversation, audience ORDER BY time DESC, position DESC)
                    <= {CONTEXT_TURNS})
            """,
            {"earliest": messages[0].time - CONTEXT_AGE, "latest": messages[-1].time, "age": CONTEXT_AGE},
        )
