"""Imports lossless-claw's database: the messages that Trident lacks, and the summaries above them."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from trident.connect.openclaw_config import accounts, named_owners, only_owner_can_write
from trident.erasure.tombstones import load_tombstones
from trident.errors import TridentError
from trident.home import Home
from trident.migrate.summaries import SummaryGraph, store_summaries
from trident.sources.audiences import conversation_kind_of
from trident.sources.formats.openclaw import OpenClawReader
from trident.sources.formats.reader import Context, Json, Session
from trident.sources.identity import Numbering
from trident.sources.ingest import store_messages
from trident.sources.messages import Message
from trident.sources.openclaw_state import configured
from trident.sources.openclaw_store import open_store
from trident.sources.records import UnreadableError
from trident.stages import Report
from trident.store.database import Row, reading

CLOCK_SLACK = timedelta(minutes=10)

_AGENT = re.compile(r"agent:([^:]+):")
# One key, such as that of the main chat, may span the whole store, so only what could be a twin is fetched.
_STORED = """
    SELECT id, source_id, role, text, time, audience FROM messages
    WHERE agent = $agent AND (session = $session OR (session_key = $key AND $key != ''))
"""
_HAS_ID = "source_id IN (SELECT unnest($ids::VARCHAR[]))"
_ORDER = "ORDER BY session != $session, time, position"
_BY_ID = f"{_STORED} AND {_HAS_ID} {_ORDER}"
_BY_WORDS = f"""
    {_STORED} AND NOT {_HAS_ID} AND source_id NOT LIKE 'lcm-%' AND text IN (SELECT unnest($texts::VARCHAR[]))
    QUALIFY row_number() OVER (PARTITION BY role, text, session = $session {_ORDER}) <= len($texts) {_ORDER}
"""


class _Said(NamedTuple):
    id: str
    role: str
    text: str  # as the store would hold it
    time: datetime


def count_rows(path: Path) -> dict[str, int]:
    with _opened(path) as lcm:
        tables = ("conversations", "messages", "summaries")
        return {table: lcm.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables}


def import_database(home: Home, path: Path, agent: str) -> Report:
    """`agent` is for conversations with no session key."""
    report, config = Report(), configured()
    owners = [*home.settings.owner.ids, *named_owners(config)]
    is_open = any(accounts(config)) and not only_owner_can_write(config, owners)
    stored_as: dict[int, str] = {}
    with _opened(path) as lcm:
        for conversation in _rows(lcm, "SELECT * FROM conversations ORDER BY conversation_id"):
            session = _session(home, conversation, agent, is_open)
            events = _events(lcm, conversation["conversation_id"])
            stored_as |= _import_conversation(home, session, events, report)
        graph = SummaryGraph(
            summaries=_rows(lcm, "SELECT summary_id, content FROM summaries"),
            messages=_rows(lcm, "SELECT summary_id, message_id AS child FROM summary_messages ORDER BY ordinal"),
            # Its "parent" is the lower summary, which this one was made from.
            lower=_rows(lcm, "SELECT summary_id, parent_summary_id AS child FROM summary_parents ORDER BY ordinal"),
        )
    return report.add(store_summaries(home, graph, stored_as))


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with open_store(path) as lcm:
            yield lcm
    except (sqlite3.Error, UnreadableError) as error:
        raise TridentError(f"Cannot read {path} as lossless-claw's database: {str(error).rstrip('.')}.") from None


def _rows(lcm: sqlite3.Connection, query: str, *parameters: object) -> list[Row]:
    return [dict(row) for row in lcm.execute(query, parameters)]


def _session(home: Home, conversation: Row, agent: str, is_open: bool) -> Session:
    session_id = str(conversation["session_id"])
    with reading(home) as db:
        known = "SELECT session_key FROM cursors WHERE session = ? AND session_key != ''"
        key = conversation.get("session_key") or db.value(known, [session_id]) or ""
        agent = named[1] if (named := _AGENT.match(key)) else agent
        has_visitors = bool(
            db.value("SELECT true FROM messages WHERE session_key = ? AND audience LIKE 'sender:%' LIMIT 1", [key])
        )
    # It keeps no sender. Where others can write to the agent, a turn that names none is not taken for the owner's.
    is_doubtful = conversation_kind_of(key) == "main" and (has_visitors or is_open)
    return Session(agent=agent, id=session_id, key=key, channel="unknown" if is_doubtful else "")


def _events(lcm: sqlite3.Connection, conversation_id: int) -> dict[int, Json]:
    """Its messages as the OpenClaw events that they were, by its own ids."""
    calls = defaultdict(list)
    for part in _rows(
        lcm,
        "SELECT message_parts.* FROM message_parts JOIN messages USING (message_id) "
        "WHERE conversation_id = ? AND tool_name IS NOT NULL ORDER BY ordinal",
        conversation_id,
    ):
        calls[part["message_id"]].append(part)
    return {
        row["message_id"]: {
            "type": "message",
            "id": row.get("transcript_entry_id") or f"lcm-{conversation_id}-{row['message_id']}",
            "timestamp": row["created_at"],
            "message": _body(row, calls[row["message_id"]]),
        }
        for row in _rows(lcm, "SELECT * FROM messages WHERE conversation_id = ? ORDER BY seq", conversation_id)
    }


def _body(row: Row, calls: list[Row]) -> Json:
    content: list[Json] = [{"type": "text", "text": row["content"] or ""}]
    body = {"role": row["role"], "content": content}
    for call in calls:
        if row["role"] == "tool":
            return body | {"toolCallId": call.get("tool_call_id"), "toolName": call["tool_name"]}
        arguments = call.get("tool_input")
        with suppress(ValueError, TypeError):
            arguments = json.loads(arguments or "")
        content.append(
            {"type": "toolCall", "id": call.get("tool_call_id"), "name": call["tool_name"], "arguments": arguments}
        )
    return body


def _import_conversation(home: Home, session: Session, events: dict[int, Json], report: Report) -> dict[int, str]:
    """Store the messages that the store lacks. Returns the store's id for each message, by lossless-claw's."""
    numbering, tombstones = Numbering({}, home.now()), load_tombstones(home)
    said = {}
    for number, message in _messages(home, session, events, {}):
        row = numbering.candidate(message).row
        said[number] = _Said(events[number]["id"], row["role"], tombstones.scrub(row["text"]), row["time"])
    twins = _twins(home, session, said)
    if len(twins) < len(said):
        new = [message for number, message in _messages(home, session, events, twins) if number not in twins]
        report.add(store_messages(home, new))
        twins = _twins(home, session, said)
    return {number: twin["id"] for number, twin in twins.items()}


def _messages(
    home: Home, session: Session, events: dict[int, Json], twins: dict[int, Row]
) -> Iterator[tuple[int, Message]]:
    reader = OpenClawReader(Context(session, UTC, home.settings.owner.ids, lambda session, began: None), {})
    for number, event in events.items():
        [message] = [entry for entry in reader.read(event) if isinstance(entry, Message)]
        yield number, message
        if number in twins:  # the transcript knew the sender, and the replies follow it
            reader.state["audience"] = twins[number]["audience"]


def _twins(home: Home, session: Session, said: dict[int, _Said]) -> dict[int, Row]:
    """Its times are those of its own writes, so a message with no transcript id is paired by its words, in order."""
    place = {"agent": session.agent, "session": session.id, "key": session.key}
    place_and_ids = place | {"ids": [each.id for each in said.values()]}
    with reading(home) as db:
        by_id = {row["source_id"]: row for row in reversed(db.rows(_BY_ID, place_and_ids))}
        texts = [each.text for each in said.values() if each.id not in by_id]
        alike = db.rows(_BY_WORDS, place_and_ids | {"texts": texts}) if texts else []
    by_words = defaultdict(list)
    for row in alike:
        by_words[row["role"], row["text"]].append(row)
    twins = {}
    for number, each in said.items():
        rows = by_words[each.role, each.text]
        if each.id in by_id:
            twins[number] = by_id[each.id]
        elif twin := next((row for row in rows if row["time"] <= each.time + CLOCK_SLACK), None):
            twins[number] = twin
            rows.remove(twin)
    return twins
