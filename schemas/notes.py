"""Notes: markdown that somebody else wrote, one row for each version of a section."""

import pandera.pyarrow as pa

from trident.schemas.columns import FILLED, TEXT, TIME

NOTES = pa.DataFrameSchema(
    {
        "id": pa.Column(TEXT, unique=True, description="Made from the file, the section, its text and its version."),
        "agent": pa.Column(TEXT, FILLED, description="The agent whose workspace holds the file."),
        "folder": pa.Column(TEXT, description="The workspace. Empty for the agent's folder inside the home."),
        "path": pa.Column(TEXT, FILLED, description="The file, relative to the workspace."),
        "section": pa.Column(TEXT, description="The headings above the text, numbered where they repeat."),
        "text": pa.Column(TEXT, FILLED, description="The headings and the text, with credentials masked."),
        "time": pa.Column(TIME, description="The date in the file's name, or else when the file was saved."),
        "ingested_at": pa.Column(TIME, description="When Trident read this version."),
        "valid_until": pa.Column(TIME, nullable=True, description="When it was found changed or removed."),
    },
    name="notes",
    strict=True,
)
