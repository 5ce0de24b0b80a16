"""What may be written into a workspace."""

from collections.abc import Sequence

import pandera.pyarrow as pa
import pyarrow

ENTRIES = pa.DataFrameSchema(
    {
        "id": pa.Column(
            pyarrow.string(), unique=True, description="The memory's version, named in the entry's comment."
        ),
        "audience": pa.Column(pyarrow.string(), pa.Check.eq("owner"), description="Only the owner's are rendered."),
        "status": pa.Column(pyarrow.string(), pa.Check.eq("active"), description="A forgotten memory is in no file."),
    },
    name="bucket entries",
)


def check_entries(memories: Sequence[object]) -> None:
    columns = {name: [getattr(memory, name) for memory in memories] for name in ENTRIES.columns}
    ENTRIES.validate(pyarrow.table(columns, pyarrow.schema(dict.fromkeys(columns, pyarrow.string()))))
