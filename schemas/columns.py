"""The types and checks that several schemas share."""

import pandera.pyarrow as pa
import pyarrow

TEXT = pyarrow.string()
TIME = pyarrow.timestamp("us", "UTC")
FILLED = pa.Check.str_length(min_value=1)
AUDIENCE = pa.Check.str_matches(r"(?s)^(?:owner|none|(?:group|sender):.+)$")
