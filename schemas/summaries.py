"""Summaries: a graph from messages up to conversations, days and weeks."""

import pandera.pyarrow as pa
import pyarrow

from trident.schemas.columns import FILLED, TEXT, TIME

_LEVELS = ["part", "compaction", "conversation", "day", "week", "imported"]
_COLUMNS = {
    "id": (TEXT, FILLED, "Made from what it covers, so it stays the same when it is written again."),
    "agent": (TEXT, FILLED, "The agent whose messages it covers."),
    "audience": (TEXT, FILLED, "The one audience of all that it covers."),
    "level": (TEXT, pa.Check.isin(_LEVELS), "What it covers. A compaction is a summary by the agent itself."),
    "conversation": (TEXT, None, "Its conversation. Empty for a day or a week."),
    "day": (pyarrow.date32(), None, "Its day in the user's time zone; for a week, the Monday."),
    "text": (TEXT, FILLED, "The summary. A forget empties it until it is built again."),
    "writer": (TEXT, FILLED, "`extract`, `agent`, `lossless-claw` or the model's name."),
    "children": (pyarrow.list_(TEXT), None, "The ids of the messages or summaries below it, in order."),
    "time": (TIME, None, "When the last of its messages was said."),
    "ingested_at": (TIME, None, "When it was written."),
    "digest": (TEXT, FILLED, "A hash of its input. While that is the same, it is not written again."),
    "model_due": (TIME, None, "When the model is to replace this extract, if it is to."),
}

SUMMARIES = pa.DataFrameSchema(
    {
        name: pa.Column(dtype, check, description=description, unique=name == "id", nullable=name == "model_due")
        for name, (dtype, check, description) in _COLUMNS.items()
    },
    name="summaries",
    strict=True,
)
