"""Builds transcripts, and reads back what ingest stored."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import NAMESPACE_OID, uuid5

from trident.store.database import reading

OPENCLAW_SAMPLES = Path(__file__).parents[1] / "fixtures" / "openclaw"
START = datetime(2027, 1, 3, 9, tzinfo=UTC)


def stored(home, columns="text", where="true"):
    """One value a message, or a tuple for several columns, in order."""
    with reading(home) as db:
        query = f"SELECT {columns} FROM messages WHERE {where} ORDER BY time, position, id"
        rows = db.connection.execute(query).fetchall()
    return [row if len(row) > 1 else row[0] for row in rows]


def write_lines(path, records, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode, encoding="utf-8") as file:
        file.writelines((record if isinstance(record, str) else json.dumps(record)) + "\n" for record in records)
    return path


def at(second):
    return (START + timedelta(seconds=second)).isoformat()


def uuid(name):
    return str(uuid5(NAMESPACE_OID, str(name)))


def events(*messages, first=0):
    """OpenClaw's events, each the child of the one before. A plain string is a local user's turn."""
    return [
        {"type": "message", "id": uuid(n), "parentId": uuid(n - 1) if n else None, "timestamp": at(n)}
        | ({"message": said("user", each)} if isinstance(each, str) else each if "type" in each else {"message": each})
        for n, each in enumerate(messages, first)
    ]


def said(role, text, **fields):
    return {"role": role, "content": [{"type": "text", "text": text}]} | fields


def from_channel(text, sender=None, **metadata):
    metadata |= {"transport": {"channel": "telegram"}} | ({"senderId": sender} if sender else {})
    return said("user", text, __openclaw=metadata)


class OpenClawState:
    """A copy of the state folder that OpenClaw wrote, which a test goes on writing."""

    def __init__(self, path, *, empty=False):
        self.path = shutil.copytree(OPENCLAW_SAMPLES / "current", path)
        self.sessions = path / "agents/main/sessions"
        self.database = path / "agents/main/agent/openclaw-agent.sqlite"
        if empty:
            shutil.rmtree(self.sessions)
            for table in ("transcript_events", "session_windows", "session_transcript_archives"):
                self.execute(f"DELETE FROM {table}")

    def connect(self):
        connection = sqlite3.connect(self.database, isolation_level=None)
        connection.execute("PRAGMA ignore_check_constraints = ON")
        connection.create_function("octet_length", 1, lambda value: len(value or ""))
        return closing(connection)

    def execute(self, sql, *parameters):
        with self.connect() as connection:
            return connection.execute(sql, parameters).fetchall()

    def add_session(self, session, key, records, second=0, **columns):
        created = (START.timestamp() + second) * 1000
        columns |= {"session_id": session, "session_key": key, "created_at": int(created), "updated_at": int(created)}
        marks = ", ".join("?" * len(columns))
        self.execute(f"INSERT INTO session_windows ({', '.join(columns)}) VALUES ({marks})", *columns.values())
        self.execute("INSERT INTO transcript_rewrite_watermarks VALUES (?, 'first', 0)", session)
        self.append(session, [{"type": "session", "version": 4, "id": session}, *records])

    def append(self, session, records):
        with self.connect() as connection:
            connection.execute("BEGIN")
            connection.executemany(
                "INSERT INTO transcript_events (session_id, seq, event_json, created_at) "
                "SELECT ?1, coalesce(max(seq) + 1, 0), ?2, 0 FROM transcript_events WHERE session_id = ?1",
                [(session, json.dumps(record)) for record in records],
            )
            connection.execute("COMMIT")
