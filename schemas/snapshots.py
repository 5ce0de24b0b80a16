"""The list of a snapshot's files."""

import pandera.pyarrow as pa
import pyarrow

_STAYS_INSIDE = r"^(?:(?:[^/\\.]|\.[^/\\.]|\.\.[^/\\])[^/\\]*(?:/|$))+$"

FILES = pa.DataFrameSchema(
    {
        "relpath": pa.Column(
            pyarrow.string(),
            pa.Check.str_matches(_STAYS_INSIDE),
            unique=True,
            description="The file's place in the export. It never leads outside.",
        ),
        "md5": pa.Column(
            pyarrow.string(),
            pa.Check.str_matches(r"^[0-9a-f]{32}$"),
            description="The checksum of its content, which is also its address in DVC's cache and remote.",
        ),
    },
    name="snapshot files",
)
