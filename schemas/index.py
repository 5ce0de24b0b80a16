"""The rows of the search index: one for each passage of a message, memory, note or summary."""

from typing import get_args

import pandera.pyarrow as pandera
import pyarrow as pa

from trident.items import ItemType, State

_STATES = (*get_args(State), "superseded")


def _column(dtype: object, description: str, *checks: pandera.Check, **options: bool) -> pandera.Column:
    return pandera.Column(dtype, list(checks), description=description, **options)


PASSAGES = pandera.DataFrameSchema(
    {
        "key": _column(pa.int64(), "Identifies the passage. A first passage's key is its slot.", unique=True),
        "slot": _column(pa.int64(), "Identifies the item. Consecutive turns of talk have consecutive slots."),
        "id": _column(pa.string(), "The item's id in the store."),
        "digest": _column(pa.string(), "A hash of the whole item, which tells whether it has changed."),
        "readers": _column(None, "Hashes of each agent and audience that may see the item."),
        "type": _column(pa.string(), "What the item is.", pandera.Check.isin(get_args(ItemType))),
        "kind": _column(pa.string(), "A memory's kind, a message's role, a summary's level, or `note`."),
        "state": _column(pa.string(), "Whether it is current, or why not.", pandera.Check.isin(_STATES)),
        "tier": _column(pa.string(), "A memory's tier. Empty for other items."),
        "time": _column(None, "When it was said or written."),
        "outdated_at": _column(None, "When a newer statement replaced it.", nullable=True),
        "speaker": _column(pa.string(), "Who said it, if known."),
        "text": _column(pa.string(), "The passage. An item's passages, joined, are its text."),
        "terms": _column(pa.string(), "The keywords of the speaker and the passage, stemmed and spaced."),
        "traits": _column(None, "Whether it asks, tells a time, and holds names or numbers."),
        "item": _column(None, "The item's other fields, as JSON."),
        "tokens": _column(None, "One bit for each dimension of each token's vector.", nullable=True),
        "vector": _column(None, "The passage's unit vector. Null where only keywords find it.", nullable=True),
    },
    strict=True,
    name="passages",
)
