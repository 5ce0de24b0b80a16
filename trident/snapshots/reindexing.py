"""Tells a restored store's layers what to look at. The queue of changes is in no snapshot."""

from contextlib import suppress
from dataclasses import replace

import pyarrow as pa

from trident.errors import TridentError
from trident.home import Home
from trident.items import ItemType
from trident.store.changes import LAYERS, announce
from trident.store.database import Database, reading
from trident.store.items import TABLES, all_ids

# Each item's id, and a hash of all that its rows in the index are made from. An item with no hash is always compared.
# A message's number there counts the turns before it, so its hash takes in theirs.
_MADE_FROM: dict[ItemType, str] = {
    "message": """
        SELECT id, hash(sum(own) OVER (PARTITION BY conversation ORDER BY time, position, id), cited) AS made_from
        FROM (SELECT id, conversation, time, position,
                     hash(*COLUMNS(* EXCLUDE (raw, ingested_at, classification, owed_to_model))) AS own FROM messages)
        LEFT JOIN (SELECT message_id AS id, sum(hash(span_start, span_end, echo, status, valid_from, valid_until)) cited
                   FROM evidence JOIN memory_versions ON id = memory_id GROUP BY 1) USING (id)
        """,
    "memory": """
        SELECT id, hash(own, sources, readers) AS made_from
        FROM (SELECT id, thread, hash(*COLUMNS(*)) AS own FROM memory_versions)
        LEFT JOIN (SELECT memory_id AS id, sum(hash(source_id, time, position, echo)) AS sources
                   FROM evidence JOIN messages ON id = message_id GROUP BY 1) USING (id)
        LEFT JOIN (SELECT thread, sum(hash(agent)) AS readers FROM shares GROUP BY 1) USING (thread)
        """,
    "note": "SELECT id, NULL::UBIGINT AS made_from FROM notes",  # any forgotten memory may hide a line of one
    "summary": "SELECT id, hash(*COLUMNS(*)) AS made_from FROM summaries",
}
_QUEUED = "SELECT id FROM changes WHERE layer = 'index'"


def announce_to_other_layers(restored: Database) -> None:
    for item_type, layers in LAYERS.items():
        for layer in (layer for layer in layers if layer != "index"):
            announce(restored, item_type, all_ids(restored, item_type), only=layer)


def prepare_index(home: Home) -> pa.Table:
    """Returns the ids that it holds. Its place in the queue is dropped, since the new queue is numbered afresh."""
    from trident.index.state import LOCK, read_state, save_state
    from trident.index.update import indexed_ids

    with home.lock(LOCK):
        if state := read_state(home):
            save_state(home, replace(state, keywords_through=0))
    held: set[str] = set()
    with suppress(TridentError):  # an index that cannot be read is made anew
        held = indexed_ids(home)
    return pa.table({"id": pa.array(held, pa.string())})


def announce_to_index(restored: Database, replaced: Home | None, held: pa.Table) -> None:
    """Queue every item, but for those that the index took from `replaced` just as they are now.

    Hold that store's lock until it is swapped. None stands for one that was lost, which vouches for nothing.
    """
    known = [held]
    for item_type, made_from in _MADE_FROM.items():
        earlier = restored.arrow(f"{made_from} LIMIT 0")
        if replaced:
            with reading(replaced) as db:
                earlier = db.arrow(f"FROM ({made_from}) ANTI JOIN ({_QUEUED}) USING (id)")
                known += [earlier.select(["id"]), db.arrow(_QUEUED)]
        with restored.registered("earlier", earlier), restored.registered("held", held):
            differing = restored.column(
                f"""
                SELECT id FROM {TABLES[item_type]} SEMI JOIN (
                    FROM ({made_from}) ANTI JOIN (FROM earlier SEMI JOIN held USING (id)) USING (id, made_from)
                ) USING (id) WHERE text != '' OR id IN (FROM held) ORDER BY rowid
                """
            )
        announce(restored, item_type, differing, only="index")
    stored = " UNION ALL ".join(f"SELECT id FROM {table}" for table in TABLES.values())
    with restored.registered("known", pa.concat_tables(known)):
        gone = restored.column(f"SELECT DISTINCT id FROM known ANTI JOIN ({stored}) USING (id) ORDER BY id")
    announce(restored, "message", gone, only="index")  # the index drops an id whatever its type
