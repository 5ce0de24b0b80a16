"""The sessions in OpenClaw's SQLite store, read while OpenClaw writes and never changed."""

import io
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import zstandard

from trident.sources.formats.reader import Session
from trident.sources.records import MAX_RECORD_BYTES, Record, UnreadableError, decompressed, json_lines, parse_record
from trident.sources.transcripts import Place, Transcript, printable

PAGE_EVENTS = 200  # a short read never keeps OpenClaw from checkpointing
MAX_LINEAGE = 50

_WINDOWS = """
    SELECT session_id, session_key, previous_session_id, channel, spawned_by, created_at, generation,
           (SELECT max(seq) FROM transcript_events AS event WHERE event.session_id = win.session_id) AS last_seq
    FROM session_windows AS win LEFT JOIN transcript_rewrite_watermarks USING (session_id)
    WHERE :key IS NULL OR session_key = :key ORDER BY created_at, win.rowid
"""


@dataclass(kw_only=True)
class StoredSession(Transcript):
    database: Path
    generation: str

    def continues(self, place: Place) -> bool:
        return bool(place["generation"] == self.generation)

    def records(self, place: Place) -> Iterator[Record]:
        after = place.get("seq", -1)
        while rows := self._page(after):
            for row in rows:
                yield _event(row)
            after = rows[-1]["seq"]

    def place_after(self, record: Record) -> Place:
        return {"generation": self.generation, "seq": record.line}

    def _page(self, after: int) -> list[sqlite3.Row]:
        """Nothing once the session is renumbered: the next read sees the new generation, and starts again."""
        with open_store(self.database) as connection:
            return connection.execute(
                """
                SELECT * FROM transcript_events WHERE session_id = :id AND seq > :after AND :generation = coalesce(
                    (SELECT generation FROM transcript_rewrite_watermarks WHERE session_id = :id), '')
                ORDER BY seq LIMIT :limit
                """,
                {"id": self.session.id, "after": after, "generation": self.generation, "limit": PAGE_EVENTS},
            ).fetchall()


@dataclass(kw_only=True)
class StoredArchive(Transcript):
    database: Path
    table: str
    archive_name: str

    def continues(self, place: Place) -> bool:
        return False

    def records(self, place: Place) -> Iterator[Record]:
        with open_store(self.database) as connection:
            query = f"SELECT * FROM {self.table} WHERE archive_name = ?"
            rows = connection.execute(query, [self.archive_name]).fetchall()
        for row in map(dict, rows):
            cold_file = self.database.parent.parent / "sessions" / "cold" / Path(self.archive_name).name
            with cold_file.open("rb") if row.get("storage") == "file" else io.BytesIO(row["archive_blob"]) as stream:
                lines = json_lines(stream if row.get("encoding") == "identity" else decompressed(stream))
                yield from _cold_events(lines) if "storage" in row else lines

    def place_after(self, record: Record) -> Place:
        return {}


def stored_transcripts(database: Path, agent: str, only_key: str | None = None) -> list[Transcript]:
    with open_store(database) as connection:
        tables = {row["name"] for row in connection.execute("SELECT name FROM sqlite_master")}
        if "transcript_events" not in tables:
            raise UnreadableError("It is not OpenClaw's transcript store. `trident migrate` imports other databases.")
        windows = {row["session_id"]: row for row in connection.execute(_WINDOWS, {"key": only_key})}
        archives = [
            (table, dict(row))
            for table, columns in (
                ("session_transcript_cold_archives", "archived_at AS created_at"),
                ("session_transcript_archives", "created_at, session_key, reason"),
            )
            if table in tables and not only_key
            for row in connection.execute(f"SELECT session_id, archive_name, {columns} FROM {table} ORDER BY rowid")
        ]
    name = printable(database)
    live = [
        StoredSession(
            name=f"{name}, session {session_id}",
            signature=f"{row['generation']} {row['last_seq']}",
            session=_session(agent, session_id, windows),
            saved_at=_time(row["created_at"]),
            format="openclaw",
            database=database,
            generation=row["generation"] or "",
        )
        for session_id, row in windows.items()
        if row["last_seq"] is not None
    ]
    archived = [
        StoredArchive(
            name=f"{name}, archive {row['archive_name']}",
            signature="archived",
            session=_archived(agent, row) if "reason" in row else _session(agent, row["session_id"], windows),
            saved_at=_time(row["created_at"]),
            format="openclaw",
            database=database,
            table=table,
            archive_name=row["archive_name"],
        )
        for table, row in archives
        if "reason" in row or row["session_id"] in windows
    ]
    return [*archived, *live]


def _archived(agent: str, row: dict[str, str]) -> Session:
    return Session(agent=agent, id=row["session_id"], key=row["session_key"], deleted=row["reason"] == "deleted")


def _session(agent: str, session_id: str, windows: dict[str, sqlite3.Row]) -> Session:
    row = windows[session_id]
    earlier: list[str] = []
    previous = row["previous_session_id"]
    while previous and len(earlier) < MAX_LINEAGE:
        earlier.insert(0, previous)
        previous = windows[previous]["previous_session_id"] if previous in windows else None
    return Session(
        agent=agent,
        id=session_id,
        key=row["session_key"],
        channel=row["channel"] or "",
        parent_key=row["spawned_by"] or "",
        earlier=tuple(earlier),
        created_at=_time(row["created_at"]),
    )


def _time(milliseconds: int | None) -> datetime:
    return datetime.fromtimestamp((milliseconds or 0) / 1000, UTC)


def _event(row: sqlite3.Row) -> Record:
    if row["event_json"] is not None:
        return parse_record(row["seq"], row["event_json"])
    try:
        with zstandard.ZstdDecompressor().stream_reader(row["event_zstd"]) as reader:
            return parse_record(row["seq"], reader.read(MAX_RECORD_BYTES + 1))
    except zstandard.ZstdError:
        return Record(row["seq"], "", None, "The compressed event is damaged.")


def _cold_events(lines: Iterator[Record]) -> Iterator[Record]:
    """Cold storage holds the rows of several tables, each wrapped in a line."""
    for record in lines:
        if record.value is None:
            yield record
        elif record.value.get("kind") == "event":
            row = record.value.get("row") or {}
            yield parse_record(record.line, row.get("event_json") or json.dumps(row))


@contextmanager
def open_store(database: Path) -> Iterator[sqlite3.Connection]:
    # With no write-ahead log there is no writer, and the file is whole. Any other way of opening it would
    # create the log, which fails in a read-only folder and litters a writable one.
    before = _stamp(database)
    is_at_rest = not any(Path(f"{database}-{companion}").exists() for companion in ("wal", "journal"))
    address = f"{database.as_uri()}?mode=ro{'&immutable=1' if is_at_rest else ''}"
    with closing(sqlite3.connect(address, uri=True, timeout=10)) as connection:
        connection.row_factory = sqlite3.Row
        yield connection
    if is_at_rest and _stamp(database) != before:
        raise UnreadableError("OpenClaw started to write it during the read. The next sync goes on.")


def _stamp(database: Path) -> tuple[int, int]:
    status = database.stat()
    return status.st_size, status.st_mtime_ns
