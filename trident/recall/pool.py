"""The passages that one search ranks, as arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trident.index.embedder import DIMENSIONS, Floats
from trident.index.rows import matrix_of
from trident.index.traits import TRAITS
from trident.recall.chatter import is_chatter

Array = NDArray[Any]

COLUMNS = ("key", "slot", "type", "kind", "time", "outdated_at", "speaker", "text", "terms", "traits", "item")
COLUMNS_WITH_VECTORS = (*COLUMNS, "tokens", "vector")
WORDS_PER_TOKEN = DIMENSIONS // 64
SECONDS_PER_DAY = 86_400


class Terms:
    """Which rows hold which terms."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        lists = pc.ascii_split_whitespace(column.combine_chunks())
        coded = lists.flatten().dictionary_encode()
        self.rows = len(lists)
        self.lengths: Array = lists.value_lengths().to_numpy()
        self.codes = {term: code for code, term in enumerate(coded.dictionary.to_pylist())}
        self._flat: Array = coded.indices.to_numpy()
        self._ends = np.cumsum(self.lengths)
        self._row_of = np.repeat(np.arange(self.rows), self.lengths)

    def of_row(self, row: int) -> set[int]:
        return set(self._flat[self._ends[row] - self.lengths[row] : self._ends[row]].tolist())

    def counts(self, terms: Sequence[str]) -> Floats:
        """How often each row holds each term."""
        column_of = np.full(len(self.codes) + 1, -1)
        column_of[[self.codes.get(term, -1) for term in terms]] = np.arange(len(terms))
        columns = column_of[self._flat]
        cells = (self._row_of * len(terms) + columns)[columns >= 0]
        return np.bincount(cells, minlength=self.rows * len(terms)).reshape(self.rows, len(terms)).astype(np.float32)

    @cached_property
    def _pairs(self) -> Array:
        return np.unique(self._row_of * len(self.codes) + self._flat)

    @cached_property
    def _rows_with(self) -> Array:
        return np.bincount(self._pairs % len(self.codes), minlength=len(self.codes))

    def rows_with(self, term: str) -> int:
        return int(self._rows_with[self.codes[term]]) if term in self.codes else 0

    def not_in(self, *earlier: Array) -> Array:
        """For each row, the number of its terms that are in none of the rows which `earlier` pairs it with."""
        rows, codes = np.divmod(self._pairs, len(self.codes))
        new = np.ones(len(rows), dtype=bool)
        for other in earlier:
            wanted = other[rows] * len(self.codes) + codes
            new &= self._pairs[np.searchsorted(self._pairs, wanted) % len(rows)] != wanted
        return np.bincount(rows[new], minlength=self.rows)


class Pool:
    """It never changes once built, so threads can share it."""

    def __init__(self, rows: pa.Table) -> None:
        self.rows = rows = rows.sort_by([("slot", "ascending"), ("key", "ascending")]).combine_chunks()
        self.size = len(rows)
        self.key: Array = rows["key"].to_numpy()
        self.slot: Array = rows["slot"].to_numpy()
        self.type, self.kind, self.speaker = (rows[name].to_numpy() for name in ("type", "kind", "speaker"))
        self.time = _seconds(rows["time"])
        self.outdated_at = _seconds(rows["outdated_at"])
        self.traits = dict(zip(TRAITS, matrix_of(rows["traits"]).T, strict=True))
        self.terms = Terms(rows["terms"])
        self.item_slots, self.item_starts, self.item_of = np.unique(self.slot, return_index=True, return_inverse=True)
        self._turns: dict[int, Array] = {}

    def turn(self, offset: int) -> Array:
        """For each item, the item that is `offset` turns away, or -1."""
        if offset not in self._turns:
            wanted = self.item_slots + offset
            found = np.searchsorted(self.item_slots, wanted) % len(wanted)
            self._turns[offset] = np.where(self.item_slots[found] == wanted, found, -1)
        return self._turns[offset]

    def best_of_item(self, values: Array) -> Array:
        if len(self.item_starts) == self.size:
            return values
        return np.asarray(np.maximum.reduceat(values, self.item_starts))

    def best_among(self, by_item: Array, offsets: Sequence[int]) -> Array:
        """For each item and column, the highest value of the item and of the turns at those offsets."""
        own = np.arange(len(by_item))
        turns = [np.where(self.turn(offset) >= 0, self.turn(offset), own) for offset in offsets]
        return np.asarray(by_item[np.array([own, *turns])].max(axis=0))

    def fields(self, row: int) -> dict[str, Any]:
        """The fields of the row's item, but for its text."""
        return dict(orjson.loads(self.rows["item"][row].as_py()))

    @cached_property
    def memories(self) -> dict[int, dict[str, Any]]:
        return {row: self.fields(row) for row in np.flatnonzero(self.type == "memory").tolist()}

    @cached_property
    def was_asked(self) -> Array:
        """Whether the turn before holds a question."""
        return np.asarray(np.append(self.best_of_item(self.traits["asks"]), 0)[self.turn(-1)][self.item_of] > 0)

    @cached_property
    def only_asks(self) -> Array:
        text = self.rows["text"]
        states = pc.match_substring_regex(text, r"[.!:]\s|[。！\n]")
        return np.asarray(pc.and_not(pc.match_substring_regex(text, r"[?？]\s*$"), states).to_numpy())

    @cached_property
    def is_chatter(self) -> Array:
        return np.array([is_chatter(text) for text in self.rows["text"].to_pylist()], dtype=bool)

    @cached_property
    def has_vector(self) -> Array:
        return np.asarray(self.rows["tokens"].is_valid().to_numpy())

    @cached_property
    def vectors(self) -> Floats:
        return np.where(self.has_vector[:, None], matrix_of(self.rows["vector"]), 0).astype(np.float32)

    @cached_property
    def tokens(self) -> tuple[Array, Array]:
        """Every token's bits, a column each, and the number of tokens in each row."""
        blobs = [blob or b"" for blob in self.rows["tokens"].to_pylist()]
        bits = np.frombuffer(b"".join(blobs), dtype=np.uint64).reshape(-1, WORDS_PER_TOKEN)
        return np.ascontiguousarray(bits.T), np.array([len(blob) for blob in blobs]) // (8 * WORDS_PER_TOKEN)

    @cached_property
    def new_terms(self) -> Array:
        """The number of each row's terms that the two turns before it did not use."""
        first_row = np.append(self.item_starts, -1)
        return self.terms.not_in(*(first_row[self.turn(offset)][self.item_of] for offset in (-1, -2)))


def _seconds(column: pa.ChunkedArray) -> Array:
    """Null is never."""
    return np.asarray(column.cast(pa.int64()).cast(pa.float64(), safe=False).fill_null(np.inf).to_numpy() / 1e6)
