"""The search index, and the way from a message to its recall."""

from dataclasses import replace
from typing import get_args

from trident.audience import OWNER, Caller
from trident.errors import TridentError
from trident.health.checks.definition import NotApplicable, check, fail_on
from trident.home import Home
from trident.index import upkeep
from trident.index.batch import Difference, Ids, load_batch
from trident.index.encoding import model_name
from trident.index.state import LOCK, IndexState, looks_sound, read_state
from trident.index.table import close_tables, explained, open_table
from trident.index.update import indexed_ids, update_index
from trident.items import ItemType
from trident.markdown.render import render
from trident.recall import pack
from trident.recall.search import Query, search
from trident.settings import Settings
from trident.signals.classify import classify
from trident.snapshots import repository
from trident.snapshots.loading import draft_home
from trident.sources.ingest import store_messages
from trident.sources.messages import Message
from trident.store.database import Database, Row, reading
from trident.store.items import all_ids, load_items

REBUILD = "Run `trident rebuild`. The store has all that the index held."
BATCH_ITEMS = 1000
NEWEST_COMPARED = 5000
STRANGER = "sender:trident-doctor"

_SETTLED = "id NOT IN (SELECT id FROM changes WHERE layer = 'index')"
_SAMPLES = {
    "memory": "current_memories WHERE confident AND tier != 'archive' AND done_at IS NULL AND kind != 'log'",
    "message": "messages WHERE by_owner AND visibility = 'current' AND id NOT IN (SELECT message_id FROM evidence)",
}


@check(REBUILD, needs="store", of_data=True)
def index(home: Home) -> str:
    with home.lock(LOCK):
        state = _state(home)
        with explained():
            if not looks_sound(home):
                upkeep.read_everything(home, state)
            return f"The index can be read. Passages: {open_table(home, state).count_rows():,}."


@check(REBUILD, needs="index", of_data=True)
def index_agreement(home: Home) -> str:
    with home.lock(LOCK):
        held = indexed_ids(home)
        with reading(home) as db:
            stored = {item_type: all_ids(db, item_type) for item_type in get_args(ItemType)}
            queued = _queued(db)
    strays = held.difference(queued, *stored.values())
    # What the index lacks may be noise. The newest memories are compared field by field, and so are all forgotten.
    doubtful = {item_type: [each for each in ids if each not in held] for item_type, ids in stored.items()}
    with reading(home) as db:
        forgotten = db.column("SELECT id FROM memory_states WHERE status != 'active'")
        noise = set(db.column("SELECT id FROM messages WHERE text = ''"))
    doubtful["message"] = [each for each in doubtful["message"] if each not in noise]
    doubtful["memory"] = list({*doubtful["memory"], *forgotten, *stored["memory"][-NEWEST_COMPARED:]})
    wrong = sum(
        _count_wrong(home, {item_type: ids[start : start + BATCH_ITEMS]})
        for item_type, ids in doubtful.items()
        for start in range(0, len(ids), BATCH_ITEMS)
    )
    faults = {"Items that the index lacks, or has out of date": wrong, "Items that only the index has": len(strays)}
    fail_on([f"{fault}: {count:,}." for fault, count in faults.items() if count])
    return f"The index agrees with the store. Items: {len(held):,}."


@check(REBUILD + " Then check [search] and [recall].", needs="index", of_data=True)
def recall(home: Home) -> str:
    for sample in _samples(home):
        caller, text = Caller(sample["agent"]), sample["text"]
        is_found = any(hit.item.text == text for hit in search(home, caller, Query(text, limit=50)).hits)
        if is_found and pack.recall(home, caller, text).lines:
            return f"Asking for {sample['type']} {sample['id']} finds it, and gives a recall block."
    raise TridentError("The newest memories and messages are not recalled, even by their own words.")


@check(REBUILD, needs="index", of_data=True)
def privacy(home: Home) -> str:
    for sample in _samples(home):
        if search(home, Caller(sample["agent"], STRANGER), Query(sample["text"], deep=True)).hits:
            raise TridentError("A stranger's search finds what is not theirs.")
    return "A stranger's search for the owner's words finds nothing."


@check("Install Trident again. If the disk is at fault, mend that first.", needs="embedder")
def round_trip(home: Home) -> str:
    """In a scratch home on the same disk, with the default settings, so that it touches no workspace and no model."""
    plain = Settings.model_construct(timezone="UTC", kinds=home.settings.kinds, embedding=home.settings.embedding)
    said = Message(
        session="doctor", role="user", text="From now on, always give distances in kilometres.", by_owner=True
    )
    with home.lock(repository.LOCK), draft_home(replace(home, settings=plain)) as scratch:
        try:
            store_messages(scratch, [said])
            fail_on([problem for stage in (classify, render, update_index) for problem in stage(scratch).problems])
            hits = search(scratch, Caller(), Query("distances in kilometres", scope="memories")).hits
        finally:
            close_tables()
    if not hits:
        raise TridentError("A preference that was said in a scratch home did not become a memory that search finds.")
    return "In a scratch home, a message became a memory that search finds."


def _state(home: Home) -> IndexState:
    state = read_state(home)
    if state and state.model == model_name(home.settings.embedding):
        return state
    if state or (home.index / "state.json").exists():
        raise NotApplicable("The next sync makes the index anew, for another model or release.")
    with reading(home) as db:
        queued = _queued(db)
        for item_type in get_args(ItemType):
            if load_items(
                db, item_type, [each for each in all_ids(db, item_type) if each not in queued][-BATCH_ITEMS:]
            ):
                raise TridentError("The index is gone.")
    raise NotApplicable("Nothing is indexed yet.")


def _queued(db: Database) -> set[str]:
    return set(db.column("SELECT id FROM changes WHERE layer = 'index'"))


def _count_wrong(home: Home, ids: Ids) -> int:
    with home.lock(LOCK):
        with reading(home) as db:
            queued = _queued(db)
            ids = {item_type: set(some) - queued for item_type, some in ids.items()}
            rows = load_batch(db, ids).rows
        with explained():
            held = Difference.find(open_table(home, _state(home)), ids, rows).held
    wanted, found = ({(row["id"], row["digest"], row["text"]) for row in side} for side in (rows, held))
    return len({item_id for item_id, _, _ in wanted ^ found})


def _samples(home: Home) -> list[Row]:
    """The owner's newest memories and messages that the index has taken in."""
    with reading(home) as db:
        samples = [
            sample | {"type": item_type}
            for item_type, source in _SAMPLES.items()
            for sample in db.rows(
                f"SELECT id, agent, text FROM {source} AND audience = ? AND length(text) BETWEEN 20 AND 400 "
                f"AND {_SETTLED} ORDER BY ingested_at DESC, id LIMIT 3",
                [OWNER],
            )
        ]
    if not samples:
        raise NotApplicable("Nothing of the owner's has been synced yet.")
    return samples
