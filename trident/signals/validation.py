"""Checks a batch against the stage's schemas before it is stored."""

import pyarrow as pa

from trident.entities.records import graph_rows
from trident.errors import TridentError
from trident.signals.change.commit import described
from trident.signals.change.ledger import Ledger


def validate(ledger: Ledger) -> None:
    if not ledger.outcome.added:
        return
    import narwhals  # pandera's column types are its
    from pandera.errors import SchemaError

    from trident.schemas.entities import ENTITIES, RELATIONS
    from trident.schemas.memories import EVIDENCE, MEMORIES

    entities, relations = graph_rows(described(ledger))
    memories = [{name: getattr(memory, name) for name in MEMORIES.columns} for memory in ledger.new_versions()]
    evidence = [link._asdict() for link in ledger.outcome.evidence]
    for schema, rows in ((MEMORIES, memories), (EVIDENCE, evidence), (ENTITIES, entities), (RELATIONS, relations)):
        if not rows:
            continue
        types = narwhals.Schema({name: column.dtype.type for name, column in schema.columns.items()}).to_arrow()
        try:
            schema.validate(pa.Table.from_pylist(rows, types))
        except SchemaError as error:  # its own message may quote the text
            raise TridentError(
                f"A batch of {schema.name} failed the check {error.check}. Nothing was stored."
            ) from None
