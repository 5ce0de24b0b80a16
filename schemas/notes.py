"""Notes: markdown that somebody else wrote, one row for each version of a section."""

import pandera.pyarrow as pa
import pyarrow

_TEXT, _TIME = pyarrow.string(), pyarrow.timestamp("us", "UTC")
_FILLED = pa.Check.str_length(min_value=1)

NOTES = pa.DataFrameSchema(
    {
        "id": pa.Column(_TEXT, unique=True, description="Made from the file, the section, its text and its version."),
        "agent": pa.Column(_TEXT, _FILLED, description="The agent whose workspace holds the file."),
        "folder": pa.Column(_TEXT, description="The workspace. Empty for the agent's folder inside the home."),
        "path": pa.Column(_TEXT, _FILLED, description="The file, relative to the workspace."),
        "section": pa.Column(_TEXT, description="The headings above the text, numbered where they repeat."),
        "text": pa.Column(_TEXT, _FILLED, description="The headings and the text, with credentials masked."),
        "time": pa.Column(_TIME, description="The date in the file's name, or else when the file was saved."),
        "ingested_at": pa.Column(_TIME, description="When Trident read this version."),
        "valid_until": pa.Column(_TIME, nullable=True, description="When it was found changed or removed."),
    },
    name="notes",
    strict=True,
)

_ARROW = pyarrow.schema(
    {name: _TIME if name in ("time", "ingested_at", "valid_until") else _TEXT for name in NOTES.columns}
)


def checked_notes(rows: list[dict[str, object]]) -> pyarrow.Table:
    table = pyarrow.Table.from_pylist(rows, _ARROW)
    NOTES.validate(table)
    return table
