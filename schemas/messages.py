"""Messages, as ingest writes them."""

import pandera.pyarrow as pa
import pyarrow

from trident.schemas.checking import arrow_schema
from trident.schemas.columns import AUDIENCE, FILLED, TEXT, TIME

_COLUMNS = {
    "id": (TEXT, "Trident's id. The same message gets the same one on every machine."),
    "agent": (TEXT, "The agent whose memory it belongs to."),
    "audience": (TEXT, "Who may see it beside the owner: `owner`, `group:<id>`, `sender:<id>` or `none`."),
    "conversation": (TEXT, "Trident's id for its line of conversations, which a rewind continues."),
    "conversation_kind": (TEXT, "`main`, `cron`, `subagent`, `heartbeat` or `group`."),
    "position": (pyarrow.int32(), "Its number in the conversation, by arrival. Order is by time, then by this."),
    "source_id": (TEXT, "Its id in the transcript, or else Trident's."),
    "parent_source_id": (TEXT, "The transcript's id of the event before it."),
    "role": (TEXT, "`user`, `assistant`, `tool`, `system`, or `summary` for a compaction's summary."),
    "speaker": (TEXT, "The sender's name, where the transcript has one."),
    "by_owner": (pyarrow.bool_(), "Whether these are the owner's own words."),
    "tool": (TEXT, "For a tool's result, the tool."),
    "time": (TIME, "When it was said, or else when its file was last saved before it was read."),
    "raw": (TEXT, "All of its text, with thinking and tool calls. Credentials are masked."),
    "text": (TEXT, "The cleaned text, which is indexed and classified. Empty for noise."),
    "ingested_at": (TIME, "When it was stored."),
    "visibility": (TEXT, "`current`, `retracted` by a rewind, or `deleted` with its conversation."),
    "session": (TEXT, "Its session's id in the transcript, or else the file's path."),
    "session_key": (TEXT, "OpenClaw's key for the session, such as `agent:main:main`."),
    "fingerprint": (pyarrow.int64(), "A hash of its role, speaker and words, which finds it under another id."),
}
_CHECKS = {
    "agent": FILLED,
    "audience": AUDIENCE,
    "conversation_kind": pa.Check.isin(["main", "cron", "subagent", "heartbeat", "group"]),
    "role": pa.Check.isin(["user", "assistant", "tool", "system", "summary"]),
    "visibility": pa.Check.isin(["current", "retracted", "deleted"]),
}

MESSAGES = pa.DataFrameSchema(
    {
        name: pa.Column(
            kind,
            _CHECKS.get(name),
            nullable=name in ("parent_source_id", "tool"),
            description=description,
        )
        for name, (kind, description) in _COLUMNS.items()
    },
    name="messages",
)
ARROW_SCHEMA = arrow_schema(MESSAGES)
# A column costs pandera 3 ms, which live capture pays on every turn. So a batch is checked for what
# building it with ARROW_SCHEMA, and the table's NOT NULL, do not already guarantee.
VALUES = pa.DataFrameSchema({name: pa.Column(checks=check) for name, check in _CHECKS.items()}, name="messages")
