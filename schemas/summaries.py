"""Summaries: a graph from messages up to conversations, days and weeks."""

import pandera.pyarrow as pa
import pyarrow

_TEXT, _TIME = pyarrow.string(), pyarrow.timestamp("us", "UTC")
_FILLED = pa.Check.str_length(min_value=1)
_LEVELS = ["part", "compaction", "conversation", "day", "week", "imported"]
_COLUMNS = {
    "id": (_TEXT, _FILLED, "Made from what it covers, so it stays the same when it is written again."),
    "agent": (_TEXT, _FILLED, "The agent whose messages it covers."),
    "audience": (_TEXT, _FILLED, "The one audience of all that it covers."),
    "level": (_TEXT, pa.Check.isin(_LEVELS), "What it covers. A compaction is a summary by the agent itself."),
    "conversation": (_TEXT, None, "Its conversation. Empty for a day or a week."),
    "day": (pyarrow.date32(), None, "Its day in the user's time zone; for a week, the Monday."),
    "text": (_TEXT, _FILLED, "The summary. A forget empties it until it is built again."),
    "writer": (_TEXT, _FILLED, "`extract`, `agent`, `lossless-claw` or the model's name."),
    "children": (pyarrow.list_(_TEXT), None, "The ids of the messages or summaries below it, in order."),
    "time": (_TIME, None, "When the last of its messages was said."),
    "ingested_at": (_TIME, None, "When it was written."),
    "digest": (_TEXT, _FILLED, "A hash of its input. While that is the same, it is not written again."),
    "model_due": (_TIME, None, "When the model is to replace this extract, if it is to."),
}

SUMMARIES = pa.DataFrameSchema(
    {
        name: pa.Column(dtype, check, description=description, unique=name == "id", nullable=name == "model_due")
        for name, (dtype, check, description) in _COLUMNS.items()
    },
    name="summaries",
    strict=True,
)


def checked_summaries(rows: list[dict[str, object]]) -> pyarrow.Table:
    table = pyarrow.Table.from_pylist(rows, pyarrow.schema({name: column[0] for name, column in _COLUMNS.items()}))
    SUMMARIES.validate(table)
    return table
