"""The index's rows, one a passage, and the way from an item to them and back."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from trident.audience import NOBODY, OWNER, Caller
from trident.ids import make_id
from trident.index.encoding import Stored
from trident.index.passages import passages_of
from trident.index.slots import passage_key
from trident.index.terms import terms_of
from trident.index.traits import TRAITS, traits_of
from trident.items import Item

Row = dict[str, Any]

SUPERSEDED = "superseded"

_TIME = pa.timestamp("us", "UTC")
# schemas/index.py says what each column means.
_PLAIN = pa.schema(
    {
        "key": pa.int64(),
        "slot": pa.int64(),
        "id": pa.string(),
        "digest": pa.string(),
        "readers": pa.list_(pa.string()),
        "type": pa.string(),
        "kind": pa.string(),
        "state": pa.string(),
        "tier": pa.string(),
        "time": _TIME,
        "outdated_at": _TIME,
        "speaker": pa.string(),
        "text": pa.string(),
        "terms": pa.string(),
        "traits": pa.list_(pa.float32(), len(TRAITS)),
        "item": pa.binary(),
    }
)
_ITEM_FIELDS = [name for name in Item.__dataclass_fields__ if name != "text"]


def arrow_schema(dimensions: int) -> pa.Schema:
    """Vectors of half precision would save a fifth of the disk, but LanceDB trains on them 14 times slower."""
    return _PLAIN.append(pa.field("tokens", pa.binary())).append(pa.field("vector", pa.list_(pa.float32(), dimensions)))


def reader_of(caller: Caller) -> str:
    return make_id(caller.agent, caller.audience)


def rows_of(item: Item, slot: int) -> list[Row]:
    """The item's rows, still without vectors. `embedded` says which should get one."""
    passages = passages_of(item)
    details = orjson.dumps({name: getattr(item, name) for name in _ITEM_FIELDS} | {"parts": len(passages)})
    shared = {name: getattr(item, name) for name in ("id", "type", "kind", "state", "tier", "time", "outdated_at")}
    shared |= {"slot": slot, "readers": _readers(item), "speaker": item.speaker, "item": details}
    if item.type == "memory" and item.state == "current" and item.outdated_at:
        shared["state"] = SUPERSEDED  # so that the usual filter is answered from indexes alone
    shared["digest"] = make_id(slot, details, item.text)
    return [
        shared | {"key": passage_key(slot, part), "text": passage.text, "embedded": passage.embedded}
        for part, passage in enumerate(passages)
    ]


def _readers(item: Item) -> list[str]:
    agents = (item.agent, *item.shared_with)
    readers = {make_id(agent, OWNER) for agent in agents}
    if item.audience != NOBODY:
        readers.add(make_id(item.agent, item.audience))
    return sorted(readers)


def to_arrow(rows: Sequence[Row], stored: Mapping[str, Stored], dimensions: int) -> pa.Table:
    analysed = [
        row | {"terms": " ".join(terms_of(f"{row['speaker']} {row['text']}")), "traits": traits_of(row["text"])}
        for row in rows
    ]
    found = [stored.get(row["text"]) if row["embedded"] else None for row in rows]
    return with_vectors(pa.Table.from_pylist(analysed, _PLAIN), found, dimensions)


def with_vectors(table: pa.Table, found: Sequence[Stored | None], dimensions: int) -> pa.Table:
    blank = np.zeros(dimensions, dtype=np.float32)
    values = np.array([each.vector if each else blank for each in found], dtype=np.float32).ravel()
    missing = pa.array([each is None for each in found], pa.bool_())
    tokens = pa.array([each.tokens if each else None for each in found], pa.binary())
    vectors = pa.FixedSizeListArray.from_arrays(pa.array(values), dimensions, mask=missing)
    return pa.table([*table.select(_PLAIN.names).columns, tokens, vectors], schema=arrow_schema(dimensions))


def matrix_of(column: pa.ChunkedArray) -> np.ndarray[Any, Any]:
    """A column of fixed-size lists as a matrix. A null row holds arbitrary values."""
    lists, width = column.combine_chunks(), column.type.list_size
    flat = lists.values.slice(lists.offset * width, len(lists) * width).to_numpy(zero_copy_only=False)
    return np.asarray(flat).reshape(len(lists), width)


def keys_of(slot: int, details: bytes) -> list[int]:
    """The keys of all of an item's passages, in order."""
    return [passage_key(slot, part) for part in range(orjson.loads(details)["parts"])]


def item_from(details: bytes, passages: Iterable[str]) -> Item:
    fields = orjson.loads(details)
    del fields["parts"]
    for name in ("time", "outdated_at", "last_used_at"):
        fields[name] = fields[name] and datetime.fromisoformat(fields[name])
    tuples = {name: tuple(fields[name]) for name in ("sources", "shared_with")}
    return Item(**fields | tuples, text="".join(passages))
