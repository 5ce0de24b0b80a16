"""Hides the sentences of log entries that retell a forgotten memory.

A stored text never changes. So the entry is withdrawn for that time, and a copy without those sentences stands in.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from trident.ids import make_id
from trident.lifecycle.forgotten import WORDS_HELD, Forgotten, any_of
from trident.settings.kinds import LOG_KIND
from trident.store.database import Database
from trident.store.items import hide_spans
from trident.store.memories import STATE_FIELDS, MemoryRecord, add_memories, get_versions, select_memories, set_state
from trident.store.retelling import content_words, fewest_shared, memory_words, retelling_spans

_IS_LOG = f"kind = '{LOG_KIND}'"


def cover_entries_retelling(db: Database, memories: Sequence[MemoryRecord]) -> list[str]:
    """After these were forgotten or restored. Returns the ids of the entries that went out of sight."""
    threads = set()
    for memory in memories:
        if memory.kind != LOG_KIND:  # an entry records one moment, and others like it record theirs
            words = memory_words(memory.text)
            entries = select_memories(
                db,
                f"{_IS_LOG} AND agent = $agent AND audience = $audience AND {WORDS_HELD} >= {fewest_shared(words)}",
                {"agent": memory.agent, "audience": memory.audience, "words": any_of(words)},
            )
            threads |= {entry.thread for entry in entries if retelling_spans(entry.text, [words], wholly=True)}
    return _cover(db, threads, Forgotten.stored(db, f"NOT {_IS_LOG}")) if threads else []


def cover_new_entries(db: Database) -> list[str]:
    """Those that this transaction wrote. Returns the ids of the entries that went out of sight."""
    if (ids := db.changed.get("memory")) and (forgotten := Forgotten.stored(db, f"NOT {_IS_LOG}")):
        sql = f"SELECT thread FROM memories WHERE {_IS_LOG} AND id IN (SELECT unnest(?::VARCHAR[]))"
        return _cover(db, db.column(sql, [list(ids)]), forgotten)
    return []


def _cover(db: Database, threads: Collection[str], forgotten: Forgotten) -> list[str]:
    gone = []
    for forms in _forms(get_versions(db, threads)):
        text = _shown_text(forms[0], forgotten)
        shown = next((form for form in forms if form.status != "withdrawn"), None)
        # One that was itself forgotten keeps a form, by which it can be restored.
        if (shown.text if shown else "") == text or (shown and shown.status == "forgotten" and not text):
            continue
        if shown:
            set_state(db, [shown.id], status="withdrawn")
            gone.append(shown.id)
        if text:
            _show(db, forms, text, shown or replace(forms[0], status="active"))
    return gone


def _forms(versions: list[MemoryRecord]) -> Iterator[list[MemoryRecord]]:
    """Each entry as it was written, followed by the copies that have stood in for it."""
    by_id = {version.id: version for version in versions}
    copies = {_copy_id(version) for version in versions}
    for entry in (version for version in versions if version.id not in copies):
        forms = [entry]
        while copy := by_id.get(_copy_id(forms[-1])):
            forms.append(copy)
        yield forms


def _copy_id(form: MemoryRecord) -> str:
    return make_id("covered", form.id)


def _shown_text(entry: MemoryRecord, forgotten: Forgotten) -> str:
    spans = [
        span
        for memory, words in forgotten.sharing(content_words(entry.text), entry.agent, entry.audience)
        for span in retelling_spans(entry.text, [words], wholly=True)
        if forgotten.hides(memory, entry.valid_from)
    ]
    return hide_spans(entry.text, spans) if spans else entry.text


def _show(db: Database, forms: list[MemoryRecord], text: str, before: MemoryRecord) -> None:
    """The form with this text takes over the pin, the uses and the rest of the state."""
    if form := next((form for form in forms if form.text == text), None):
        set_state(db, [form.id], **{name: getattr(before, name) for name in STATE_FIELDS})
    else:
        add_memories(db, [replace(before, id=_copy_id(forms[-1]), text=text, ingested_at=db.home.now())])
