"""Applies a schema at a stage boundary."""

from collections.abc import Mapping, Sequence

import narwhals
import pandera.pyarrow as pa
import pyarrow
from pandera.errors import SchemaError, SchemaErrors

from trident.errors import TridentError


def checked(schema: pa.DataFrameSchema, table: pyarrow.Table) -> pyarrow.Table:
    try:
        schema.validate(table)
    except (SchemaError, SchemaErrors) as error:  # its own message quotes the values, which are users' text
        column = getattr(error.schema, "name", "unknown")
        raise TridentError(
            f"A batch of {schema.name} failed a check on `{column}`, and was not written. Please report this."
        ) from None
    return table


def checked_rows(schema: pa.DataFrameSchema, rows: Sequence[Mapping[str, object]]) -> pyarrow.Table:
    """The rows as a table of the schema's columns."""
    return checked(schema, pyarrow.Table.from_pylist(rows, arrow_schema(schema)))


def arrow_schema(schema: pa.DataFrameSchema) -> pyarrow.Schema:
    return narwhals.Schema({name: column.dtype.type for name, column in schema.columns.items()}).to_arrow()
