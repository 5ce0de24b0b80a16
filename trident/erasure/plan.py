"""Works out what an erasure will take, and which copies it cannot reach. It changes nothing."""

import re
import secrets
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from trident.audience import MAIN_AGENT, Caller
from trident.erasure.damaged import damaged_files
from trident.erasure.echoes import content_words, has_words, phrases_of, sentences
from trident.erasure.files import text_files
from trident.erasure.phrases import make_phrase, vocabulary, words_of
from trident.erasure.tombstones import Tombstone, Tombstones
from trident.errors import NotFoundError, TridentError
from trident.home import Home
from trident.lifecycle.manage import find_memory
from trident.markdown.disk import MISSING, signature
from trident.markdown.location import agents, folder_of
from trident.snapshots import history, tables
from trident.snapshots.documents import decoded
from trident.sources.cursors import load_cursors
from trident.sources.identity import storable
from trident.store.database import Database, Row, reading
from trident.store.memories import get_memories, get_versions
from trident.summaries.records import summaries_above

SHORTEST_MATCH = 3  # characters; two in a script such as Chinese
INSIDE_WORDS_FROM = 6  # "Ann" must not take "planning" with it, but "zanzibar" takes "zanzibars"
SHORTEST_SESSION_SENTENCE = 4  # words; a shorter one would be covered in other conversations from then on
_PHRASES_SHOWN = 20

_SCANNED = {
    "messages": "id, session, conversation, text, raw",
    "memories": "id, text, topic, source",
    "notes": "id, agent, folder, path, section, text",
    "summaries": "id, text",
}


@dataclass(frozen=True, kw_only=True)
class Plan:
    phrases: list[str]  # covered wherever they stand, now and in later input
    memories: list[str]  # ids, as in the next four
    edited_memories: list[str]
    whole_messages: list[str]
    conversations: list[str]
    summaries: list[str]
    messages: int  # that go, or lose some words
    notes: int
    files: list[str]
    deleted_files: list[str]  # whether they hold the text or not
    snapshots: int
    out_of_reach: list[str]

    def describe(self) -> str:
        shown: list[str] = []
        for phrase in sorted(self.phrases, key=len, reverse=True):
            if len(shown) <= _PHRASES_SHOWN and not any(phrase in longer for longer in shown):
                shown.append(phrase)
        return "\n".join(
            [
                f"Memory versions: {len(self.memories)}. Messages: {self.messages} ({len(self.whole_messages)} whole). "
                f"Notes: {self.notes}. Summaries: {len(self.summaries)}. Snapshots to rewrite: {self.snapshots}.",
                *(f"Text: {phrase[:160]!r}" for phrase in shown[:_PHRASES_SHOWN]),
                *(["Text: and more, which --json lists"] if len(shown) > _PHRASES_SHOWN else []),
                *(f"File: {path}" for path in self.files),
                *self.caveats(),
            ]
        )

    def caveats(self) -> list[str]:
        return [
            *(f"{path} goes whole: in damaged/, only markdown can be cleaned and kept." for path in self.deleted_files),
            *(f"Out of reach: {copy}" for copy in self.out_of_reach),
        ]


class _Target(NamedTuple):
    phrases: set[str]
    memories: set[str]
    whole: list[Row]  # messages


def plan_erasure(
    home: Home,
    *,
    memory_id: str | None = None,
    matching: str | None = None,
    session: str | None = None,
    agent: str = MAIN_AGENT,
) -> Plan:
    """The agent says where to look for the id or session. The text goes from every agent's memory."""
    if [memory_id, matching, session].count(None) != 2:
        raise TridentError("Say what to erase in one way: a memory's id, --matching TEXT or --session ID.")
    if memory_id is not None:
        target = _memory_target(home, memory_id, agent)
    else:
        target = _text_target(home, matching) if matching is not None else _session_target(home, str(session), agent)
    finder = _finder(target.phrases)
    found = {table: _rows_with(home, table, finder) for table in _SCANNED}
    # A memory that says nothing else goes whole. With --matching, so does any that holds the text.
    memories = target.memories | {
        row["id"] for row in found["memories"] if matching or not content_words(finder.scrub(row["text"]))
    }
    messages = {row["id"]: row for row in [*found["messages"], *target.whole]}
    with reading(home) as db:
        summaries = summaries_above(db, [*messages, *(row["id"] for row in found["summaries"])])
        unreachable = _out_of_reach(db, messages.values(), found["notes"], finder)
        everyone = agents(db)
    files, unsearched = _files_with(home, everyone, finder)
    damaged = damaged_files(home)
    return Plan(
        phrases=sorted({tuple(vocabulary(phrase)): phrase for phrase in sorted(target.phrases)}.values()),
        memories=sorted(memories),
        edited_memories=sorted({row["id"] for row in found["memories"]} - memories),
        whole_messages=sorted(row["id"] for row in target.whole),
        conversations=sorted({row["conversation"] for row in target.whole}),
        summaries=sorted(summaries | {row["id"] for row in found["summaries"]}),
        messages=len(messages),
        notes=len(found["notes"]),
        files=files + [str(path) for path, text in damaged.items() if text and finder.spans(text)],
        deleted_files=[str(path) for path, text in damaged.items() if text is None],
        snapshots=len(history.list_snapshots(home)),
        out_of_reach=unreachable + unsearched,
    )


def _memory_target(home: Home, memory_id: str, agent: str) -> _Target:
    with reading(home) as db:
        versions = get_versions(db, [find_memory(db, Caller(agent), memory_id).thread])
        phrases = phrases_of(db, versions)
    return _Target(set(filter(has_words, phrases)), {version.id for version in versions}, [])


def _text_target(home: Home, text: str) -> _Target:
    length = sum(map(str.isalnum, text))
    if length < (SHORTEST_MATCH if text.isascii() else SHORTEST_MATCH - 1):
        raise TridentError(f"--matching needs at least {SHORTEST_MATCH} letters or digits, or it would erase too much.")
    phrases = {text.strip()}
    if length >= INSIDE_WORDS_FROM:
        phrases |= _as_whole_words(home, text.strip())
    # Erasing a forgotten memory would uncover the rest of its source, so that goes too.
    ids = [row["id"] for row in _rows_with(home, "memories", _finder(phrases))]
    with reading(home) as db:
        for memory in get_memories(db, ids):
            phrases |= phrases_of(db, [memory]) if memory.status == "forgotten" else set()
    return _Target(set(filter(has_words, phrases)), set(), [])


def _as_whole_words(home: Home, text: str) -> set[str]:
    """Where the text begins or ends inside a word, the phrase with that word in full."""
    with reading(home) as db:
        holders = db.column(
            """
            SELECT DISTINCT text FROM (SELECT unnest([text, raw]) AS text FROM messages UNION ALL
                SELECT text FROM memories UNION ALL SELECT text FROM notes UNION ALL SELECT raw FROM bad_lines)
            WHERE contains(lower(text), lower(?))
            """,
            [text],
        )
    phrases = {}
    for holder in holders:
        words = words_of(holder)
        for found in re.finditer(re.escape(text), holder, re.IGNORECASE):
            if inside := [word for word in words if word.start < found.end() and found.start() < word.end]:
                phrases[tuple(word.text for word in inside)] = holder[inside[0].start : inside[-1].end]
    phrases.pop(tuple(vocabulary(text)), None)
    return set(phrases.values())


def _session_target(home: Home, session: str, agent: str) -> _Target:
    with reading(home) as db:
        whole = db.rows(
            "SELECT id, session, conversation, role, text FROM messages WHERE agent = $agent AND conversation IN "
            "(SELECT conversation FROM messages WHERE $session IN (session, session_key, conversation))",
            {"agent": agent, "session": session.strip()},
        )
        if not whole or not session.strip():
            raise NotFoundError(f"Agent {agent} has no session {session!r}. Give its id or key as the transcript does.")
        memories = db.rows(
            """
            SELECT id, text FROM memories WHERE id IN (
                SELECT memory_id FROM evidence WHERE NOT echo GROUP BY 1
                HAVING bool_and(message_id IN (SELECT unnest(?))))
            """,
            [[row["id"] for row in whole]],
        )
    said = {part for row in whole for part in ([row["text"]] if row["role"] == "tool" else sentences(row["text"]))}
    phrases = {part for part in said if len(vocabulary(part)) >= SHORTEST_SESSION_SENTENCE}
    phrases |= {row["text"] for row in memories if len(content_words(row["text"])) > 1}
    going = {row["id"] for row in [*whole, *memories]}
    return _Target(_said_nowhere_else(home, phrases, going), {row["id"] for row in memories}, whole)


def _said_nowhere_else(home: Home, phrases: set[str], going: set[str]) -> set[str]:
    """What was also said in a conversation that stays is not this session's to take."""
    finder = _finder(phrases)
    elsewhere = {
        tuple(vocabulary(row["text"][start:end]))
        for table in ("messages", "memories")
        for row in _rows_with(home, table, finder)
        if row["id"] not in going
        for start, end in finder.spans(row["text"])
    }
    return {phrase for phrase in phrases if tuple(vocabulary(phrase)) not in elsewhere}


def _finder(phrases: Iterable[str]) -> Tombstones:
    key = secrets.token_hex(16)
    return Tombstones([Tombstone(key, phrases=[make_phrase(key, phrase) for phrase in phrases])])


def _rows_with(home: Home, table: str, finder: Tombstones) -> list[Row]:
    found = []
    for rows in _batches(home, table):
        names = [name for name in ("text", "raw", "section", "path") if name in rows.column_names]
        if suspects := sorted({at for name in names for at in finder.suspects(rows[name])}):
            found += [row for row in rows.take(suspects).to_pylist() if any(finder.spans(row[name]) for name in names)]
    return found


def _batches(home: Home, table: str) -> Iterator[pa.Table]:
    """In short visits, so that writers can go on."""
    with reading(home) as db:
        end = db.value(f"SELECT coalesce(max(rowid) + 1, 0) FROM {table}")
    for start in range(0, end, tables.ROWS_A_VISIT):
        with reading(home) as db:
            span = f"rowid >= {start} AND rowid < {start + tables.ROWS_A_VISIT}"
            rows = db.arrow(f"SELECT {_SCANNED[table]} FROM {table} WHERE {span}")
        yield rows


def _files_with(home: Home, everyone: list[str], finder: Tombstones) -> tuple[list[str], list[str]]:
    """The files that hold the text, and those in which it could go unseen."""
    holding, unsearched = [], []
    for path in text_files(home, everyone):
        text = decoded(path.read_bytes())
        if finder.spans(text):
            holding.append(str(path))
        if storable(text) != text and not path.is_relative_to(home.logs):
            unsearched.append(f"any in {path}, which is not in UTF-8. Save it as UTF-8, and erase again")
    return holding, unsearched


def _out_of_reach(db: Database, messages: Collection[Row], notes: list[Row], finder: Tombstones) -> list[str]:
    home = db.home
    sessions = {row["session"] for row in messages}
    cursors = [cursor for cursor in load_cursors(db).values() if cursor.session in sessions]
    copies = sorted(f"the transcript {cursor.source}" for cursor in cursors)
    # A file of many sessions has one cursor, which names none of them.
    copies += sorted(f"the transcript of session {name!r}" for name in sessions - {each.session for each in cursors})
    notes = [row for row in notes if signature(folder_of(home, row["agent"], row["folder"]) / row["path"]) != MISSING]
    written_to = {str(home.workspace(agent)) for agent in agents(db)} | {""}
    copies += sorted({f"the note {row['folder']}/{row['path']}" for row in notes if row["folder"] not in written_to})
    copies += sorted({f"the name of your note {row['path']}" for row in notes if finder.spans(row["path"])})
    if home.settings.prefect.api_url:
        copies.append("any file name in the errors that your Prefect server keeps")
    if home.settings.snapshots.dvc_remote or (home.snapshots / ".dvc" / "config.local").exists():
        copies.append("the snapshots that were pushed to your DVC remote")
    if messages and home.settings.llm.model:
        copies.append(f"whatever the provider of {home.settings.llm.model} kept")
    return copies
