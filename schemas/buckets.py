"""What may be written into a workspace."""

import pandera.pyarrow as pa

from trident.schemas.columns import TEXT

ENTRIES = pa.DataFrameSchema(
    {
        "id": pa.Column(TEXT, unique=True, description="The memory's version, named in the entry's comment."),
        "audience": pa.Column(TEXT, pa.Check.eq("owner"), description="Only the owner's are rendered."),
        "status": pa.Column(TEXT, pa.Check.eq("active"), description="A forgotten memory is in no file."),
    },
    name="bucket entries",
)
