"""The entities that memories name, and the relations that they state."""

import pandera.pyarrow as pa
import pyarrow

from trident.schemas.columns import FILLED, TEXT


def _name(description: str) -> pa.Column:
    return pa.Column(TEXT, FILLED, description=description)


_MEMORY = "The version that says it. Its audience, dates and status apply."

ENTITIES = pa.DataFrameSchema(
    {
        "memory_id": _name(_MEMORY),
        "name": _name("The entity's name, as said."),
        "type": pa.Column(
            TEXT,
            pa.Check.isin(["person", "organisation", "project", "tool", "place", "other"]),
            description="What sort of entity it is.",
        ),
        "aliases": pa.Column(pyarrow.list_(TEXT), description="Other names that this memory gives it."),
    },
    name="entities",
)

RELATIONS = pa.DataFrameSchema(
    {
        "memory_id": _name(_MEMORY),
        "subject": _name("The entity that the relation starts from."),
        "predicate": _name("The relation, such as `responsible_for`."),
        "object": _name("The entity that it leads to."),
    },
    name="relations",
)
