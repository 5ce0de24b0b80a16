"""What an erasure does to a table's rows. The live store and the snapshots follow the same rules."""

from functools import cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from trident.erasure.tombstones import Tombstones
from trident.sources.identity import fingerprint
from trident.summaries.records import LEVELS

_REFERENCES = ("id", "memory_id", "message_id")
_DERIVED_FROM_MEMORIES = ("entities", "relations", "memory_keys")
# Covering one of these would break a link or mix up audiences. Every other string counts as text,
# so a new column is erased without being listed anywhere.
_IDENTIFIERS = frozenset(
    """id memory_id message_id source_id parent_source_id thread children agent audience conversation
    conversation_kind session session_key role kind origin memory_type classifier level writer digest
    type event folder reader visibility classification""".split()  # noqa: SIM905
)
_WITHOUT_TEXT = ("audit", "cursors", "marks", "memory_states", "model_calls", "shares")


class ErasedRows(NamedTuple):
    removed: list[int]  # row numbers
    covered: dict[str, dict[int, object]]  # new values, by column and row number

    def __bool__(self) -> bool:
        return bool(self.removed or self.covered)

    def applied_to(self, rows: pa.Table) -> pa.Table:
        for name, values in self.covered.items():
            column = [values.get(at, value) for at, value in enumerate(rows[name].to_pylist())]
            rows = rows.set_column(rows.column_names.index(name), name, pa.array(column, rows[name].type))
        removed = set(self.removed)
        return rows.filter(pa.array([at not in removed for at in range(len(rows))], pa.bool_()))


def erased_rows(table: str, rows: pa.Table, tombstones: Tombstones) -> ErasedRows:
    removed = _referring(rows, _REFERENCES, tombstones)
    if table in _DERIVED_FROM_MEMORIES:
        removed |= _stale(rows, "memory_id", tombstones)
    covered = {name: _covered(rows[name], tombstones) for name in _text_columns(table, rows)}
    if table == "summaries":  # one may paraphrase, so it is emptied
        rebuilt = {at for at in covered["text"] if rows["level"][at].as_py() in LEVELS}
        emptied = {at: "" for at in rebuilt | _stale(rows, "id", tombstones) if rows["text"][at].as_py()}
        covered |= {"text": covered["text"] | emptied, "digest": dict(emptied)}
    if table == "messages":
        covered["fingerprint"] = _fingerprints(rows, covered)
    kept = {name: {at: new for at, new in values.items() if at not in removed} for name, values in covered.items()}
    return ErasedRows(sorted(removed), {name: values for name, values in kept.items() if values})


def _text_columns(table: str, rows: pa.Table) -> list[str]:
    if table in _WITHOUT_TEXT:
        return []
    return [field.name for field in rows.schema if field.name not in _IDENTIFIERS and _holds_strings(field.type)]


def _holds_strings(kind: pa.DataType) -> bool:
    return _holds_strings(kind.value_type) if pa.types.is_list(kind) else bool(pa.types.is_string(kind))


def _referring(rows: pa.Table, columns: tuple[str, ...], tombstones: Tombstones) -> set[int]:
    named = (rows[name].to_pylist() for name in columns if name in rows.column_names and tombstones.ids)
    return {at for values in named for at, value in enumerate(values) if value in tombstones.ids}


def _stale(rows: pa.Table, column: str, tombstones: Tombstones) -> set[int]:
    until = tombstones.stale_until
    return {
        at
        for at, value in enumerate(rows[column].to_pylist())
        if value in until and rows["ingested_at"][at].as_py().timestamp() <= until[value]
    }


def _covered(column: pa.ChunkedArray, tombstones: Tombstones) -> dict[int, object]:
    scrub = cache(tombstones.scrub)
    texts = pc.binary_join(column, " ") if pa.types.is_list(column.type) else column
    suspects = {at: column[at].as_py() for at in tombstones.suspects(texts)}
    scrubbed = {at: scrub(old) if isinstance(old, str) else list(map(scrub, old)) for at, old in suspects.items()}
    return {at: new for at, new in scrubbed.items() if new != suspects[at]}


def _fingerprints(rows: pa.Table, covered: dict[str, dict[int, object]]) -> dict[int, object]:
    """Ingest covers a message before it looks for a stored twin, so the twin needs the hash of its covered text."""
    columns = ("role", "speaker", "text", "raw")
    return {
        at: fingerprint(*(str(covered.get(name, {}).get(at, rows[name][at].as_py())) for name in columns))
        for at in {at for values in covered.values() for at in values}
    }
