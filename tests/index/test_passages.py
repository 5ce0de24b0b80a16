from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from trident.index.passages import MAX_EMBEDDED_PASSAGES, passages_of
from trident.index.rows import item_from, rows_of
from trident.items import Item


def message(text):
    time = datetime(2026, 3, 10, tzinfo=UTC)
    return Item(id="a", type="message", kind="user", text=text, time=time, sources=("s",), agent="m", audience="owner")


@given(st.text(min_size=1), st.integers(1, 900))
def test_rows_give_back_the_item(text, repeats):
    item = message(text * repeats)
    rows = rows_of(item, slot=7)
    assert item_from(rows[0]["item"], [row["text"] for row in rows]) == item
    assert len({row["key"] for row in rows}) == len(rows)


def test_a_huge_text_is_cut_at_sentences_and_embedded_only_in_part():
    passages = passages_of(message("This sentence is one of many. " * 30_000))
    assert sum(passage.embedded for passage in passages) == MAX_EMBEDDED_PASSAGES
    assert all(passage.text.endswith("many. ") for passage in passages)
